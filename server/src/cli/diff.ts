import { posix } from 'node:path';
import { Option, type Command } from 'commander';
import { isUnchanged } from '../features/diff/compare';
import { formatDiffMarkdown, formatDiffText } from '../features/diff/print';
import { toDiffJson, type DiffReport } from '../features/diff/report';
import { toVisibleSpan, type Span } from '../manifests/source-file';
import { findKind } from '../sources/disk';
import { copyRevision } from '../sources/git';
import { toRelativePath } from '../sources/paths';
import { unique } from '../util/collections';
import { isWithin, toWorkspacePath } from '../util/paths';
import { formatList } from '../util/words';
import { addClusterOptions, joinCluster } from './cluster';
import { compareVersions, type ComparedVersion } from './diff-versions';
import { makeFormatOption, type InputOptions } from './input';
import { EXIT, printJson, printLines, printWarning, toPrintedPlace } from './output';
import { analyseWorkspace, readFiles, renderWorkspace } from './stages';

/** The test for each value of `--fail-on`. Each includes the one before it. */
const FAILS = {
  breaks: ({ sections, alerts = [] }: DiffReport): boolean =>
    sections.some(({ broken, unreadable }) => broken.length + unreadable.length > 0) ||
    alerts.some(({ kind }) => kind === 'broken-promise'),
  opens: (report: DiffReport): boolean =>
    FAILS.breaks(report) || !!report.alerts?.length || report.sections.some(({ opened }) => opened.length > 0),
  change: (report: DiffReport): boolean => FAILS.opens(report) || !report.sections.every(isUnchanged),
};

interface DiffOptions extends InputOptions {
  readonly format: 'text' | 'json' | 'markdown';
  readonly failOn?: keyof typeof FAILS;
}

export function addDiffCommand(program: Command): void {
  addClusterOptions(program.command('diff'))
    .description('print the connections that a change opens and closes, and the flows that it breaks')
    .argument('<old>', 'a folder, a file, a git revision, or REVISION:PATH')
    .argument('<new>', 'as old')
    .option('--environment <name>', 'cover only this environment')
    .addOption(makeFormatOption(['text', 'json', 'markdown']))
    .addOption(
      new Option(
        '--fail-on <what>',
        'exit with 1 if it breaks a flow; also if it opens a connection; or on any change',
      ).choices(Object.keys(FAILS)),
    )
    .action(async (older: string, newer: string, options: DiffOptions) => {
      const [before, after] = [await readVersion(older), await readVersion(newer)];
      await joinCluster([before.workspace, after.workspace], options);
      runDiff(before, after, options);
    });
}

function runDiff(before: ComparedVersion, after: ComparedVersion, options: DiffOptions): void {
  const { format, failOn } = options;
  const report: DiffReport = {
    ...compareVersions(before, after, options),
    ...noteUnread(before, after),
    describePlace: (span) => getPlaceIn(holds(after, span) || !holds(before, span) ? after : before, span),
  };
  if (format === 'json') printJson(toDiffJson(report));
  else printLines(format === 'text' ? formatDiffText(report) : formatDiffMarkdown(report));
  if (failOn && FAILS[failOn](report)) process.exitCode = EXIT.findings;
  for (const { name, workspace } of [before, after]) {
    for (const { message } of workspace.listFailures()) {
      printWarning(`${name}: internal error: ${message}`);
      process.exitCode = EXIT.failure;
    }
  }
}

/** Reads a file, a folder or a git revision. What is on disk wins over a revision of the same name. */
async function readVersion(name: string): Promise<ComparedVersion> {
  const here = toWorkspacePath('.');
  if (findKind(name) !== undefined) return loadRevision(name, toWorkspacePath(name), here);
  const [, revision = name, inner] = /^((?:[^:{]|\{[^}]*\})+):(.*)$/s.exec(name) ?? [];
  const copy = copyRevision(revision, here);
  if (!copy) throw new Error(`${name}: no such file, folder or git revision`);
  try {
    const { top, home } = copy;
    // As in git, a path starts at the top of the repository unless it begins with a dot.
    const path = inner === undefined ? home : posix.join(/^\.\.?(\/|$)/.test(inner) ? home : top, inner, '.');
    if (!isWithin(top, `${path}/`) || findKind(path) === undefined)
      throw new Error(`${name}: the revision has no such path`);
    return await loadRevision(name, path, home);
  } finally {
    copy.remove();
  }
}

async function loadRevision(name: string, path: string, home: string): Promise<ComparedVersion> {
  const workspace = readFiles([path], home);
  await renderWorkspace(workspace);
  analyseWorkspace(workspace);
  return { name, workspace, path, home };
}

/** Notes on what could not be read, since an unread object looks like one that was removed. */
function noteUnread(before: ComparedVersion, after: ComparedVersion): Pick<DiffReport, 'notes' | 'briefNotes'> {
  const [was = [], is = []] = [before, after].map((version) =>
    version.workspace
      .listFindings()
      .filter(({ rule }) => ['yaml-syntax', 'input-skipped', 'invalid-config'].includes(rule))
      .map(({ rule, at, message }) => ({
        key: JSON.stringify([rule, toRelativePath(version.path, at.file.path), at.file.text.slice(at.start, at.end)]),
        place: getPlaceIn(version, at),
        note: `In ${version.name}, ${getPlaceIn(version, at)} was not read in full. ${message}`,
      })),
  );
  const old = new Set(was.map(({ key }) => key));
  const lasting = is.filter(({ key }) => old.has(key));
  const isLasting = new Set(lasting.map(({ key }) => key));
  const places = formatList(unique(lasting.map(({ place }) => place)));
  return {
    notes: [...was, ...is].map(({ note }) => note),
    briefNotes: [
      ...[...was, ...is].filter(({ key }) => !isLasting.has(key)).map(({ note }) => note),
      ...(lasting.length > 0 ? [`Neither version was read in full at ${places}. "jobnet check" says why.`] : []),
    ],
  };
}

function holds({ workspace }: ComparedVersion, span: Span): boolean {
  return workspace.file(toVisibleSpan(span).file.path) !== undefined;
}

function getPlaceIn({ home }: ComparedVersion, span: Span): string {
  return `${toRelativePath(home, toVisibleSpan(span).file.path)}:${toPrintedPlace(span).line}`;
}

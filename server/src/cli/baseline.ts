/** `check --baseline` and `check --write-baseline`. */
import { posix } from 'node:path';
import { findBaselinePath, type Baseline } from '../analysis/baseline/baseline';
import { EntryMaker, type BaselineEntry } from '../analysis/baseline/entry';
import { findRefusalToReplace, printBaseline } from '../analysis/baseline/format';
import type { Finding } from '../analysis/findings/finding';
import { readBaseline } from '../sources/baseline';
import { findKind, readRegularFile } from '../sources/disk';
import { writeTogether } from '../sources/write';
import { unique } from '../util/collections';
import { isWithin, toWorkspacePath } from '../util/paths';
import { formatList, pluralise } from '../util/words';
import type { StaleEntry } from './formats/format';
import type { Input } from './input';
import { formatPath, printWarning } from './output';

export interface BaselineSplit {
  readonly reported: readonly Finding[];
  readonly accepted: readonly Finding[];
  /** The entries whose findings are gone. Undefined without a baseline. */
  readonly stale: readonly StaleEntry[] | undefined;
}

/** @param named The flag's value: a file, false for none, or undefined for those that the settings name. */
export function applyBaselines(input: Input, findings: readonly Finding[], named?: string | false): BaselineSplit {
  const { workspace } = input;
  const paths = named === undefined ? listConfiguredBaselines(input) : named === false ? [] : [toWorkspacePath(named)];
  if (paths.length === 0) return { reported: findings, accepted: [], stale: undefined };
  const accepted = new Set<Finding>();
  const growth = new Map<Finding, string>();
  const stale = paths.map(openBaseline).flatMap((baseline) => {
    // The findings of other environments count too, or their entries would seem stale.
    const own = workspace
      .listFindings()
      .filter(({ at }) => named !== undefined || findBaselinePath(workspace.getRoot(at.file.path)) === baseline.path);
    const match = baseline.compare(own, workspace);
    const maker = new EntryMaker(workspace, baseline.folder);
    for (const finding of match.accepted.keys()) accepted.add(finding);
    for (const [finding, entry] of match.outgrown) growth.set(finding, describeGrowth(entry, maker.describe(finding)));
    const used = new Set([...match.accepted.values(), ...match.outgrown.values()]);
    return baseline.entries
      .filter((entry) => !used.has(entry) && isCovered(baseline.getPath(entry), input))
      .map((entry) => ({ file: formatPath(baseline.getPath(entry)), rule: entry.rule, object: entry.object }));
  });
  const reported = findings
    .filter((finding) => !accepted.has(finding))
    .map((finding) => {
      const news = growth.get(finding);
      return news === undefined ? finding : { ...finding, message: `${finding.message} ${news}` };
    });
  return { reported, accepted: findings.filter((finding) => accepted.has(finding)), stale };
}

export function writeBaseline(input: Input, findings: readonly Finding[], name: string): void {
  const path = toWorkspacePath(name);
  const before = findKind(path) === undefined ? '' : readRegularFile(path);
  const refusal = before === undefined ? 'is no file that can be read.' : before && findRefusalToReplace(before);
  if (refusal) throw new Error(`${name} was left alone, as it ${refusal}`);
  const maker = new EntryMaker(input.workspace, posix.dirname(path));
  const after = printBaseline(findings.map((finding) => maker.describe(finding)));
  const failure = after === before ? undefined : writeTogether([{ path, before: before ?? '', after }]);
  if (failure) throw new Error(`${name}: ${failure.cause}, so no baseline was written`);
  const setting = `baseline: ${input.workspace.getRoot(path).toRelative(path)}`;
  const advice = listConfiguredBaselines(input).includes(path)
    ? ''
    : ` To use it in every check and in the editor, add "${setting}" to .jobnet.yaml.`;
  printWarning(`recorded ${pluralise(findings.length, 'finding')} in ${name}.${advice}`);
}

function listConfiguredBaselines({ workspace, paths }: Input): string[] {
  const roots = [toWorkspacePath('.'), ...paths].map((path) => workspace.getRoot(`${path}/`));
  return unique(roots.flatMap((root) => findBaselinePath(root) ?? []));
}

function openBaseline(path: string): Baseline {
  const baseline = readBaseline(path);
  if (typeof baseline === 'string') throw new Error(`the baseline ${formatPath(path)} ${baseline}`);
  return baseline;
}

/** Whether a run covered a path. One over some folders says nothing about the entries of others. */
function isCovered(path: string, { paths, workspace }: Input): boolean {
  return workspace.file(path) !== undefined || paths.some((named) => isWithin(named, path));
}

/** Says how a finding has grown since the baseline, as its own message may lead with an old case. */
function describeGrowth(recorded: BaselineEntry, found: BaselineEntry): string {
  const added = (['flows', 'about', 'environments'] as const)
    .map((key) => found[key].filter((text) => !recorded[key].includes(text)))
    .find(({ length }) => length > 0);
  return added
    ? `New since the baseline: ${formatList(added, 'and', 3)}.`
    : `The baseline has this at the severity ${recorded.severity}.`;
}

/** Nobody edits the cache, so what is found in a fetched file is shown where the workspace brings that file in. */
import { posix } from 'node:path';
import type { Severity } from '../../config/severity';
import { isLivePath, toPosition, toVisibleSpan, type Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import type { Inputs } from '../../rendering/inputs';
import { findFetchedFolder, isFetchedPath } from '../../rendering/remote';
import type { Environment, RuleReport } from '../environment';

interface ReportSources {
  /** The reports in a file, as the rules placed them. */
  listReportsIn(path: string): RuleReport[];
  /** The inputs of one environment's builds, or of all. */
  listInputs(environment: Environment | undefined): readonly Inputs[];
  /** Is called with the path of each file whose reports may have changed. */
  onChange(path: string): void;
}

/** The lower severity of a fault that lies wholly in fetched files, so that it fails no run. */
const THIRD_PARTY: Record<Severity, Severity> = { error: 'warning', warning: 'info', info: 'info', hint: 'hint' };

export class FetchedReports {
  /** For a file of the workspace, the fetched files whose reports it has shown since it was last asked about. */
  private readonly sources = new Map<string, Set<string>>();

  constructor(private readonly host: ReportSources) {}

  listReportsIn(path: string): RuleReport[] {
    if (isFetchedPath(path)) {
      for (const [home, sources] of this.sources) if (sources.has(path)) this.host.onChange(home);
      return this.moveReports(path, path);
    }
    const [own, sources] = [this.host.listReportsIn(path), this.sources.get(path)];
    if (!sources) return own;
    this.sources.delete(path);
    // Move the reports anew, because an edit shifts the reference and leaves the fetched objects as they are.
    return [...own, ...[...sources].flatMap((source) => this.moveReports(source, path))];
  }

  /** Returns the reports of a fetched file that belong in `wanted`, and announces any other file that gains some. */
  private moveReports(source: string, wanted: string): RuleReport[] {
    const moved = this.host.listReportsIn(source).map((each) => {
      const inputs = this.host.listInputs(each.environment);
      return moveReport(each, findReference(source, inputs));
    });
    for (const home of new Set(moved.map(getVisiblePath))) {
      const sources = this.sources.get(home) ?? new Set();
      if (home === source || sources.has(source)) continue;
      this.sources.set(home, sources.add(source));
      if (home !== wanted) this.host.onChange(home);
    }
    return moved.filter((each) => getVisiblePath(each) === wanted);
  }
}

/** The user's own text that brings in a fetched file, directly or through other fetched files. */
export function findReference(path: string, inputs: readonly Inputs[]): Span | undefined {
  const folders = new Set([findFetchedFolder(path)]);
  for (const folder of folders) {
    for (const { fetchedAt } of inputs) {
      const written = folder === undefined ? undefined : fetchedAt.get(folder);
      const at = written && toVisibleSpan(written);
      if (at && !isFetchedPath(at.file.path)) return at;
      if (at) folders.add(findFetchedFolder(at.file.path));
    }
  }
  return undefined;
}

function moveReport(each: RuleReport, reference: Span | undefined): RuleReport {
  if (!reference) return each;
  const { report } = each;
  const at = toVisibleSpan(report.at);
  const name = posix.relative(posix.dirname(findFetchedFolder(at.file.path) ?? ''), at.file.path);
  const place = `${name}:${toPosition(at.file, at.start).line + 1}`;
  return {
    ...each,
    report: {
      ...report,
      at: reference,
      severity: involvesWorkspace(each) ? report.severity : THIRD_PARTY[report.severity],
      message: `In the fetched ${place}: ${report.message}`,
      // One reference stands for many places, and no edit moves any of those.
      about: `${name} ${at.start} ${report.about ?? ''}`,
      related: [{ at, message: 'The cause is here, in a fetched file.' }, ...(report.related ?? [])],
    },
  };
}

/** Whether an object of the user's has a part in a report, such as a job that a fetched policy blocks. */
function involvesWorkspace(each: RuleReport): boolean {
  const { blockades = [], related = [] } = each.report;
  const ends = blockades.flatMap(({ flow }) => [flow.from, flow.to].filter(isPodGroup));
  const files = [
    ...(each.resource ? [each.resource.file] : []),
    ...ends.map(({ resource }) => resource.file),
    ...[...related.map(({ at }) => at), ...blockades.map(({ flow }) => flow.evidence)].map(({ file }) => file),
  ];
  return files.some(({ path }) => !isFetchedPath(path) && !isLivePath(path));
}

function getVisiblePath({ report }: RuleReport): string {
  return toVisibleSpan(report.at).file.path;
}

import type { SourceFile } from '../../manifests/source-file';
import type { Inputs } from '../../rendering/inputs';
import { compareText } from '../../util/collections';
import type { Environment, RuleReport } from '../environment';
import type { Root } from '../files/root';
import { FetchedReports } from './fetched-reports';
import type { SuppressedFinding } from './finding';
import { mergeReports, type LooseSharing } from './merge-reports';
import { doubtUnreadFiles } from './partial-view';
import { FindingStore } from './store';

interface MergerSources {
  readonly sharing: LooseSharing;
  /** The reports in a file from every source, as they were placed. */
  listReportsIn(path: string): RuleReport[];
  listInputs(environment: Environment | undefined): readonly Inputs[];
  getRoot(path: string): Root;
  file(path: string): SourceFile | undefined;
}

/** Keeps the findings of each file in step with the reports on it. */
export class FindingMerger {
  readonly findings = new FindingStore();
  /** Files whose findings have to be merged again. */
  readonly stale = new Set<string>();
  /** While some files are unread, nothing is reported as absent, and most other findings are only notes. */
  isPartial = false;
  private readonly suppressedByPath = new Map<string, SuppressedFinding[]>();
  private readonly fetchedReports: FetchedReports;

  constructor(private readonly sources: MergerSources) {
    this.fetchedReports = new FetchedReports({
      listReportsIn: (path) => this.listReportsIn(path),
      listInputs: (environment) => sources.listInputs(environment),
      onChange: (path) => this.stale.add(path),
    });
  }

  /** Merges the stale files, unless told to pause. Returns whether none is left. */
  settle(shouldPause?: () => boolean): boolean {
    for (const path of this.stale) {
      if (shouldPause?.()) return false;
      this.merge(path);
    }
    return true;
  }

  merge(path: string): void {
    const [root, file, reports] = [
      this.sources.getRoot(path),
      this.sources.file(path),
      this.fetchedReports.listReportsIn(path),
    ];
    const suppressed: SuppressedFinding[] = [];
    const shown = root.excludes(path) ? [] : reports;
    const findings = mergeReports(shown, root.config, this.sources.sharing, (each) => suppressed.push(each));
    // The last good objects of a broken file point into text that is gone.
    this.findings.set(
      path,
      findings.filter(({ at }) => !file || at.file.text === file.text),
    );
    if (suppressed.length > 0) this.suppressedByPath.set(path, suppressed);
    else this.suppressedByPath.delete(path);
    this.stale.delete(path);
  }

  listSuppressed(): SuppressedFinding[] {
    return [...this.suppressedByPath].sort(([a], [b]) => compareText(a, b)).flatMap(([, all]) => all);
  }

  private listReportsIn(path: string): RuleReport[] {
    const reports = this.sources.listReportsIn(path);
    return this.isPartial ? reports.filter(({ report }) => !report.restsOnAbsence).map(doubtUnreadFiles) : reports;
  }
}

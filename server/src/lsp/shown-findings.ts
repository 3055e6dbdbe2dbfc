import type { Finding } from '../analysis/findings/finding';
import { makeSignature } from '../analysis/fixes/proof';
import type { Workspace } from '../analysis/workspace';
import { unique } from '../util/collections';
import { Baselines } from './baselines';
import type { Origin } from './half-typed';
import { HeldFindings } from './held-findings';
import type { Session } from './session';

/** The findings to show: those on finished lines that no baseline accepts. */
export class ShownFindings {
  private readonly baselines: Baselines;
  /** The findings of the text as it was, finished or not, when the analysis last caught up. */
  private readonly latest = new Map<string, readonly Finding[]>();
  private analysed: { readonly workspace: Workspace; readonly revision: number } | undefined;
  private held: HeldFindings | undefined;
  /** The file that is being written, with the signatures of the findings that it had before. */
  private draft: { readonly path: string; readonly known: ReadonlySet<string> } | undefined;

  constructor(private readonly session: Session) {
    this.baselines = new Baselines(session);
  }

  /** Call it when the analysis has caught up. Returns the files whose findings may have changed. */
  update(): string[] {
    const { workspace, background, typing } = this.session;
    const { line } = typing;
    // A new workspace knows nothing of what the old one had found.
    const leftOver = workspace === this.analysed?.workspace ? [] : [...this.latest.keys()];
    const changed = [...leftOver, ...workspace.takeChangedPaths(), ...this.baselines.takeChangedPaths()];
    const current = changed.map((path) => [path, workspace.listFindingsIn(path)] as const);
    if (line?.origin !== this.held?.origin) {
      for (const path of this.held?.paths ?? []) changed.push(path);
      this.held = line && this.hold(line.origin, current);
    }
    changed.push(...this.followDraft(typing.pathInProgress));
    for (const [path, findings] of current) {
      if (findings.length > 0) this.latest.set(path, findings);
      else this.latest.delete(path);
    }
    this.analysed = { workspace, revision: background.revision };
    if (line) this.held?.update(line, this.latest, changed);
    return unique([...changed, ...(this.held?.paths ?? [])]);
  }

  listFindingsIn(path: string): readonly Finding[] {
    const { held } = this;
    const all = this.sift(path, held ? held.listFindingsIn(path) : (this.latest.get(path) ?? []));
    const due = all.filter((finding) => !this.isPremature(finding));
    return held ? due.map((finding) => held.relocate(finding)) : due;
  }

  /** Drops what a baseline accepts from findings that come ahead of the analysis. */
  sift(path: string, findings: readonly Finding[]): readonly Finding[] {
    return this.baselines.sift(path, findings);
  }

  /** Returns the file that is no longer being written, if any. */
  private followDraft(path: string | undefined): string[] {
    const earlier = this.draft?.path;
    if (path === earlier) return [];
    this.draft = path === undefined ? undefined : { path, known: new Set(this.latest.get(path)?.map(makeSignature)) };
    return earlier === undefined ? [] : [earlier];
  }

  /** Whether a finding asks for a field that the author has yet to come to, such as the `operator` below a `key`. */
  private isPremature(finding: Finding): boolean {
    const { draft } = this;
    if (draft?.path !== finding.at.file.path || !finding.reports[0].report.isOmission) return false;
    return !draft.known.has(makeSignature(finding));
  }

  /** @param changed The findings that differ from the latest ones. */
  private hold(origin: Origin, changed: readonly (readonly [string, readonly Finding[]])[]): HeldFindings {
    const { workspace } = this.session;
    const { path, text } = origin.file;
    // A trial of other settings would analyse the whole workspace without a pause.
    const willLatestDo =
      workspace === this.analysed?.workspace &&
      (origin.revision === this.analysed.revision || path === workspace.getRoot(path).configPath);
    if (willLatestDo) return new HeldFindings(origin, new Map(this.latest));
    // The first key came before the line above it was analysed, whose findings are due all the same.
    const tried = workspace.trial((trial) => {
      trial.setText(path, text, { typing: true });
      const { before, after } = trial.compare();
      const paths = unique([...before, ...after].map(({ at }) => at.file.path));
      return paths.map((each) => [each, workspace.listFindingsIn(each)] as const);
    });
    const held = new HeldFindings(origin, new Map([...this.latest, ...changed, ...tried]));
    for (const [each] of tried) held.paths.add(each);
    return held;
  }
}

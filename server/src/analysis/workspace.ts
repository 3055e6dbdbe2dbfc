import type { SourceFile } from '../manifests/source-file';
import { RULES } from '../rules';
import type { Rule } from '../rules/support/rule';
import { compareText, uniqueBy } from '../util/collections';
import { Environment, type Failure } from './environment';
import { isWithin, problemReports, readFileState, Root, withLastGood, type FileState } from './files';
import { LOOSE_ENVIRONMENT, mergeReports, type Finding } from './findings';

export interface WorkspaceOptions {
  /** Absolute, with forward slashes. The first also serves files that lie in none. */
  readonly roots: readonly [string, ...string[]];
  readonly rules?: readonly Rule[];
}

/** Changes that are taken back afterwards. */
export interface Trial {
  setText(path: string, text: string): void;
  /** The findings of the files whose findings changed, before the trial and now. */
  compare(): { readonly before: readonly Finding[]; readonly after: readonly Finding[] };
}

/**
 * The analysis behind both front ends. It holds text in memory and touches nothing outside: files are handed in, and
 * findings come out. Changes are cheap, and the work that they cause is done when an answer is asked for.
 */
export class Workspace {
  private roots: [Root, ...Root[]];
  private readonly rules: readonly Rule[];
  private readonly files = new Map<string, FileState>();
  private loose: Environment;
  private readonly merged = new Map<string, readonly Finding[]>();
  /** Files whose findings have to be merged again. */
  private readonly stale = new Set<string>();
  private readonly unreported = new Set<string>();
  /** For each running trial, the findings that files had when it began. */
  private readonly trials: Map<string, readonly Finding[]>[] = [];

  constructor({ roots: [first, ...rest], rules = RULES }: WorkspaceOptions) {
    this.roots = [new Root(first), ...rest.map((folder) => new Root(folder))];
    this.rules = rules;
    this.loose = this.createEnvironment(LOOSE_ENVIRONMENT);
  }

  /** @param typing The text is an editor's buffer, which may be broken for a moment. */
  setFile(path: string, text: string, { typing = false } = {}): void {
    const previous = this.files.get(path);
    if (previous?.file.text === text && previous.unreadable === undefined && typing) return;
    const file = previous?.file.text === text ? previous.file : { path, text };
    const state = readFileState(file, this.rootOf(path));
    this.replace(path, typing ? withLastGood(state, previous) : state);
  }

  /** @param cause A clause, such as "it is larger than 20 MB". */
  setUnreadable(path: string, cause: string): void {
    this.replace(path, readFileState({ path, text: '' }, this.rootOf(path), cause));
  }

  removeFile(path: string): void {
    if (this.files.has(path)) this.replace(path, undefined);
  }

  file(path: string): SourceFile | undefined {
    return this.files.get(path)?.file;
  }

  paths(): string[] {
    return [...this.files.keys()];
  }

  rootOf(path: string): Root {
    const holding = this.roots.filter(({ folder }) => isWithin(folder, path));
    return holding.sort((a, b) => b.folder.length - a.folder.length)[0] ?? this.roots[0];
  }

  /** Does the waiting work, unless told to pause. Returns whether all is done. */
  settle(shouldPause?: () => boolean): boolean {
    if (!this.allEnvironments().every((environment) => environment.settle(shouldPause))) return false;
    for (const path of this.stale) {
      if (shouldPause?.()) return false;
      this.merge(path);
    }
    return true;
  }

  environments(): Environment[] {
    this.settle();
    return this.allEnvironments();
  }

  /** The environment in which to answer questions about a file. */
  environmentOf(path: string): Environment {
    return this.environments().find((environment) => environment.subjectsIn(path).length > 0) ?? this.loose;
  }

  findingsIn(path: string): readonly Finding[] {
    this.settle();
    return this.merged.get(path) ?? [];
  }

  findings(): Finding[] {
    this.settle();
    return [...this.merged].sort(([a], [b]) => compareText(a, b)).flatMap(([, findings]) => findings);
  }

  failures(): Failure[] {
    const all = this.environments().flatMap((environment) => environment.failures());
    return uniqueBy(all, ({ resource, message }) => resource.file.path + message);
  }

  /** The files whose findings may have changed since the last call. */
  takeChangedPaths(): string[] {
    this.settle();
    const paths = [...this.unreported];
    this.unreported.clear();
    return paths;
  }

  /** Lets `work` change files and look at the outcome, then restores them. Trials may be nested. */
  trial<T>(work: (trial: Trial) => T): T {
    this.settle();
    const originals = new Map<string, FileState | undefined>();
    const before = new Map<string, readonly Finding[]>();
    this.trials.push(before);
    try {
      return work({
        setText: (path, text) => {
          if (!originals.has(path)) originals.set(path, this.files.get(path));
          this.setFile(path, text);
        },
        compare: () => {
          this.settle();
          const after = [...before.keys()].flatMap((path) => this.merged.get(path) ?? []);
          return { before: [...before.values()].flat(), after };
        },
      });
    } finally {
      this.trials.pop();
      for (const [path, state] of originals) this.replace(path, state);
    }
  }

  private allEnvironments(): Environment[] {
    return [this.loose];
  }

  private createEnvironment(name: string): Environment {
    // Facts about the cluster are one set, so the first folder that states any decides.
    const root = this.roots.find(({ configPath }) => this.files.has(configPath)) ?? this.roots[0];
    return new Environment(name, root.config, this.rules, (path) => this.stale.add(path));
  }

  private replace(path: string, state: FileState | undefined): void {
    if (state) this.files.set(path, state);
    else this.files.delete(path);
    this.stale.add(path);
    if (this.roots.some(({ configPath }) => configPath === path)) this.reconfigure();
    else this.loose.setResources(path, state?.manifests.resources ?? []);
  }

  /** Settings bear on everything, down to the namespace that an object is read with. */
  private reconfigure(): void {
    const reread = ({ folder, configPath }: Root): Root => new Root(folder, this.file(configPath));
    const [first, ...rest] = this.roots;
    this.roots = [reread(first), ...rest.map(reread)];
    this.loose = this.createEnvironment(LOOSE_ENVIRONMENT);
    for (const [path, { file, unreadable }] of this.files) {
      const state = readFileState(file, this.rootOf(path), unreadable);
      this.files.set(path, state);
      this.loose.setResources(path, state.manifests.resources);
      this.stale.add(path);
    }
  }

  private merge(path: string): void {
    const [root, state, environments] = [this.rootOf(path), this.files.get(path), this.allEnvironments()];
    const reports = [
      ...(path === root.configPath ? root.reports() : problemReports(state?.manifests.problems ?? [])),
      ...environments.flatMap((environment) => environment.reportsIn(path)),
    ];
    // The last good objects of a broken file point into text that is gone.
    const findings = mergeReports(reports, root.config, environments.length).filter(
      ({ at }) => !state || at.file.text === state.file.text,
    );
    const previous = this.merged.get(path) ?? [];
    for (const before of this.trials) if (!before.has(path)) before.set(path, previous);
    if (findings.length > 0) this.merged.set(path, findings);
    else this.merged.delete(path);
    if (findings.length + previous.length > 0) this.unreported.add(path);
    this.stale.delete(path);
  }
}

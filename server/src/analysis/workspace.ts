import type { Rule } from '../checking/rule';
import type { Config } from '../config/schema';
import type { SourceFile } from '../manifests/source-file';
import type { HelmResult, Release } from '../rendering/helm/release';
import { Renderings } from '../rendering/helm/renderings';
import type { Inputs } from '../rendering/inputs';
import type { Remote } from '../rendering/remote';
import { RULES } from '../rules';
import { reportUnknownRules } from '../rules/ignored-rule-unknown';
import { unique, uniqueBy } from '../util/collections';
import type { Steps } from '../util/steps';
import { Environment, type Failure, type RuleReport } from './environment';
import { UNKNOWN_CONTENTS, type Contents } from './files/contents';
import { pickRoot, Root } from './files/root';
import { reportProblems, type FileState } from './files/state';
import { FileStore, NO_DISK, type Disk } from './files/store';
import type { Finding, SuppressedFinding } from './findings/finding';
import type { LooseSharing } from './findings/merge-reports';
import { FindingMerger } from './findings/merger';
import type { FindingChanges } from './findings/store';
import { describeFiles, type GroupedFiles } from './grouping/files';
import type { GroupedEnvironment, PlacedBuildGap } from './grouping/grouped-environment';
import { Grouping } from './grouping/grouping';
import type { PlainFile } from './grouping/plain-files';
import { Journal } from './journal';
import type { LiveCluster } from './live/cluster';
import { PromiseJudge } from './promises/judge';

export interface WorkspaceOptions {
  /** The workspace folders: absolute, with forward slashes. The first also serves files that lie in none. */
  readonly roots: readonly [string, ...string[]];
  readonly rules?: readonly Rule[];
  /** Finds what a build refers to, when that was not handed in. */
  readonly disk?: Partial<Disk>;
}

/** Changes that are taken back afterwards. */
export interface Trial {
  readonly setText: Workspace['setFile'];
  /** What the trial has done to the findings so far. */
  compare(): FindingChanges;
  /** What the trial has done to the predictions, as of the last question that was asked. */
  readonly journals: ReadonlyMap<Environment, Journal>;
}

/**
 * The analysis behind both front ends. It holds text in memory and touches nothing outside: files are handed in, and
 * findings come out. Changes are cheap, and the work that they cause is done when an answer is asked for.
 */
export class Workspace {
  /** The files as builds see them, for a build outside the environments. */
  readonly buildFiles: GroupedFiles;
  private roots: [Root, ...Root[]];
  private readonly rules: readonly Rule[];
  private readonly store: FileStore;
  private readonly files: ReadonlyMap<string, FileState>;
  private readonly renderings = new Renderings((path) => this.store.findSaved(path));
  private grouping: Grouping;
  private promises: PromiseJudge;
  private live: LiveCluster | undefined;
  /** The names of the environments that the user has chosen, the latest first. */
  private preferred: readonly string[] = [];
  /** Files that an environment has ever had a report on. The others need not be asked about in each. */
  private readonly reportedIn = new Set<string>();
  private readonly otherFailures = new Map<string, Failure>();
  private readonly sharing: LooseSharing = {
    listSharers: (resource) => this.grouping.looseManifests.listSharers(resource),
    isKeptApart: (resource) => this.grouping.looseManifests.isKeptApart(resource),
    hasLoosePods: (namespace) => this.grouping.loose.model.listPodNamespaces().includes(namespace),
    doubtAbout: (environment) => this.grouping.doubtDeployment(environment),
  };
  private readonly merger = new FindingMerger({
    sharing: this.sharing,
    listReportsIn: (path) => this.listReportsIn(path),
    listInputs: (environment) => this.listInputs(environment),
    getRoot: (path) => this.getRoot(path),
    file: (path) => this.file(path),
  });

  constructor({ roots: [first, ...rest], rules = RULES, disk }: WorkspaceOptions) {
    this.roots = [new Root(first), ...rest.map((folder) => new Root(folder))];
    this.rules = rules;
    this.store = new FileStore(
      { ...NO_DISK, ...disk },
      (path) => this.getRoot(path),
      (failure) => this.addFailure(failure),
    );
    this.files = this.store.own;
    this.buildFiles = describeFiles(this.store, this.renderings, () => this.roots);
    this.grouping = this.createGrouping();
    this.promises = this.createJudge();
  }

  /** @param typing The text is an editor's buffer, which may be broken for a moment. */
  setFile(path: string, text: string, { typing = false } = {}): void {
    const state = this.store.createStateWith(path, text, typing);
    if (state !== this.files.get(path)) this.replace(path, state);
  }

  /** Parses a file ahead of the analysis. */
  parse(path: string): Iterable<void> {
    return this.files.get(path)?.manifests ?? [];
  }

  /** The limit that a file is past, as a clause. */
  describePastLimit(path: string): string | undefined {
    return this.files.get(path)?.manifests.value.pastLimit;
  }

  /** Records a file whose text could not be had. `cause` is a clause, such as "it is larger than 20 MB". */
  setUnreadable(path: string, cause: string, contents = UNKNOWN_CONTENTS): void {
    this.replace(path, this.store.getState({ path, text: '' }, { cause, contents }));
  }

  /** What was seen of a file whose text could not be had. */
  findUnreadableContents(path: string): Contents | undefined {
    return this.files.get(path)?.unreadable?.contents;
  }

  removeFile(path: string): void {
    if (this.files.has(path)) this.replace(path, undefined);
  }

  file(path: string): SourceFile | undefined {
    return this.store.get(path)?.file;
  }

  /** Whether a file was only read because a kustomization or chart refers to it. */
  isReferenced(path: string): boolean {
    return !this.files.has(path) && this.store.get(path) !== undefined;
  }

  /** Whether a file exists, in memory or on disk. */
  exists(path: string): boolean {
    return this.files.has(path) || this.store.find(path) !== undefined;
  }

  /** A file or folder changed on disk, so whatever was read from it by reference is read again. */
  refresh(path: string): void {
    if (this.store.forgetListings(path)) this.grouping.onFileChanged(path);
    for (const forgotten of this.store.forget(path)) {
      this.grouping.onFileChanged(forgotten);
      this.merger.stale.add(forgotten);
    }
  }

  /** What Helm has to render. Until `setRendering` gives the result, the environments of a release are incomplete. */
  listReleases(): Release[] {
    return this.grouping.listReleases();
  }

  /** The releases of the builds that a file goes into. */
  listReleasesOf(path: string): Release[] {
    return this.grouping.listReleases(path);
  }

  /** Drops the renderings of all other releases. Each edit of inline values makes another, so they would pile up. */
  keepRenderings(releases: readonly Release[]): void {
    this.renderings.keepOnly(releases);
  }

  setRendering(release: Release, result: HelmResult): void {
    this.renderings.set(release, result);
    this.grouping.onRendered(release);
  }

  /** What the builds need from outside the repository, whether it has been fetched or not. */
  listRemotes(): Remote[] {
    return this.grouping.listRemotes();
  }

  /** What the builds of one environment read, or those of all. */
  listInputs(environment: Environment | undefined): Inputs[] {
    const environments = environment ? [environment] : this.grouping.listEnvironments();
    return environments.flatMap(
      (each) => this.grouping.findGrouped(each)?.plan.layers.map(({ part }) => part.inputs) ?? [],
    );
  }

  /** Something has been fetched, so the builds look for their remotes again. */
  refreshRemotes(): void {
    this.grouping.onFetched();
  }

  get cluster(): LiveCluster | undefined {
    return this.live;
  }

  /**
   * Sets the live cluster, whose objects join every environment. They are not among the files, so no edit reaches them.
   */
  setCluster(live: LiveCluster | undefined): void {
    if (live === this.live) return;
    this.live = live;
    this.reconfigure();
  }

  get isPartial(): boolean {
    return this.merger.isPartial;
  }

  /** Says whether some of the workspace's files are unread. */
  setPartial(isPartial: boolean): void {
    if (isPartial === this.merger.isPartial) return;
    this.merger.isPartial = isPartial;
    for (const path of [...this.listPaths(), ...this.merger.findings.listPaths()]) this.merger.stale.add(path);
  }

  listPaths(): string[] {
    return [...this.files.keys()];
  }

  getRoot(path: string): Root {
    return pickRoot(this.roots, path);
  }

  /** The number of files that are known to wait for the analysis. */
  get backlog(): number {
    return this.merger.stale.size;
  }

  /** Does only the waiting builds, unless told to pause, and gives the environments as far as they are known. */
  updateBuilds(shouldPause?: () => boolean): Environment[] {
    this.grouping.update(shouldPause);
    return this.grouping.listEnvironments();
  }

  /** Does the waiting work, unless told to pause. Returns whether all is done. */
  settle(shouldPause?: () => boolean): boolean {
    if (!this.grouping.update(shouldPause)) return false;
    if (!this.grouping.listEnvironments().every((environment) => environment.settle(shouldPause))) return false;
    if (!this.promises.settle(shouldPause)) return false;
    return this.merger.settle(shouldPause);
  }

  /**
   * The findings of some files, ahead of the rest of the analysis, which may add to them. Call it again after a change.
   */
  *findFirstFindingsIn(paths: readonly string[]): Steps<Map<string, readonly Finding[]>> {
    while (this.grouping.step()) yield;
    for (const environment of unique(paths.flatMap((path) => this.grouping.listEnvironmentsOf(path))))
      yield* environment.checkFirst(paths);
    for (const path of paths) this.merger.merge(path);
    return new Map(paths.map((path) => [path, this.merger.findings.get(path)]));
  }

  listEnvironments(): Environment[] {
    this.settle();
    return this.grouping.listEnvironments();
  }

  /** The environments that a file has a bearing on: as a manifest, or as an input of a build or a chart. */
  listEnvironmentsOf(path: string): Environment[] {
    this.settle();
    return this.grouping.listEnvironmentsOf(path);
  }

  /** The environment in which to answer questions about a file. */
  getEnvironment(path: string): Environment {
    this.settle();
    return this.getEnvironmentSoFar(path);
  }

  /** As `getEnvironment`, but it leaves the waiting work undone. */
  getEnvironmentSoFar(path: string): Environment {
    const candidates = this.grouping.listEnvironmentsOf(path);
    const [chosen] = this.preferred.flatMap((name) => candidates.filter((environment) => environment.name === name));
    return chosen ?? candidates[0] ?? this.grouping.loose;
  }

  /** The paths of the kustomizations that an environment is the build of. */
  listRootKustomizations(environment: Environment): readonly string[] {
    const layers = this.grouping.findGrouped(environment)?.plan.layers ?? [];
    return unique(layers.flatMap(({ part }) => part.inputs.kustomizations.flatMap(({ path }) => path ?? [])));
  }

  /** Gives every environment the loose objects of some namespaces, for a question about pods that are not related. */
  joinNamespaces(namespaces: readonly string[]): void {
    this.grouping.want(namespaces);
    this.settle();
  }

  /** The settings file that applies to an environment, or where to create one if there is none. */
  getConfigPath(environment: Environment): string {
    return this.pickConfiguredRoot(this.findGrouped(environment)?.plan.root ?? this.roots[0]).configPath;
  }

  /** What an environment is made of. */
  findGrouped(environment: Environment): GroupedEnvironment | undefined {
    return this.grouping.findGrouped(environment);
  }

  /** The role of a file that no build reads. */
  findPlainFile(path: string): PlainFile | undefined {
    this.settle();
    return this.grouping.findPlainFile(path);
  }

  /** What it costs to try out a change of a file. */
  countWork(path: string): number {
    this.settle();
    return this.grouping.countWork(path);
  }

  /** Makes an environment the answer of `getEnvironment` for every file that is in it. */
  prefer(name: string): void {
    this.preferred = unique([name, ...this.preferred]);
  }

  listFindingsIn(path: string): readonly Finding[] {
    this.settle();
    return this.merger.findings.get(path);
  }

  listFindings(): Finding[] {
    this.settle();
    return this.merger.findings.listAll();
  }

  /** The findings that ignore comments and `rules` hide. */
  listSuppressed(): SuppressedFinding[] {
    this.settle();
    return this.merger.listSuppressed();
  }

  /**
   * A text for each thing that an environment lacks because it could not be built. Equal texts stand for the same gap.
   */
  describeBuildGaps(): string[] {
    this.settle();
    return this.grouping.buildGaps.listDescriptions();
  }

  listBuildGapsIn(environments: readonly Environment[]): PlacedBuildGap[] {
    this.settle();
    return this.grouping.listBuildGapsIn(environments);
  }

  /** The files that were not read whole, other than those that only other environments would hold. */
  listFaultyFilesIn(environments: readonly Environment[]): FileState[] {
    this.settle();
    const bearsOnThem = (path: string): boolean => {
      const own = this.grouping.listEnvironmentsOf(path);
      // A file that no environment claims would be a loose manifest, which any of them may be related to.
      return own.length === 0 || own.some((each) => environments.includes(each));
    };
    return this.store
      .listStates()
      .filter(({ file: { path } }) => !this.grouping.isInChart(path))
      .filter(({ unreadable, manifests: { value } }) => unreadable ?? value.pastLimit ?? value.broken)
      .filter(({ file: { path } }) => bearsOnThem(path));
  }

  listFailures(): Failure[] {
    const all = this.listEnvironments().flatMap((environment) => environment.listFailures());
    return uniqueBy([...all, ...this.otherFailures.values()], ({ path, message }) => path + message);
  }

  /** Records a fault outside the environments, as in reading a file or proving a fix. */
  addFailure(failure: Failure): void {
    this.otherFailures.set(failure.path + failure.message, failure);
  }

  /** The files whose findings may have changed since the last call. */
  takeChangedPaths(): string[] {
    this.settle();
    return this.merger.findings.takeChangedPaths();
  }

  /** Lets `work` change files and look at the outcome, then restores them. Trials may be nested. */
  trial<T>(work: (trial: Trial) => T): T {
    const journals = new Map(this.listEnvironments().map((environment) => [environment, new Journal()]));
    for (const [environment, journal] of journals) environment.journals.add(journal);
    const originals = new Map<string, FileState | undefined>();
    const setText: Trial['setText'] = (path, text, options) => {
      if (!originals.has(path)) originals.set(path, this.files.get(path));
      this.setFile(path, text, options);
    };
    try {
      return this.merger.findings.track((changes) =>
        work({
          setText,
          journals,
          compare: () => {
            this.settle();
            return changes();
          },
        }),
      );
    } finally {
      for (const [environment, journal] of journals) environment.journals.delete(journal);
      for (const [path, state] of originals) this.replace(path, state);
    }
  }

  private createGrouping(): Grouping {
    const onChange = (path: string): void => void this.merger.stale.add(path);
    const onReport = (path: string): void => {
      this.reportedIn.add(path);
      onChange(path);
    };
    const configOf = (root: Root): Config => this.pickConfiguredRoot(root).config;
    return new Grouping({
      files: this.buildFiles,
      config: configOf(this.roots[0]),
      createEnvironment: (name, root) => new Environment(name, configOf(root), this.rules, onReport, this.live),
      onChange,
    });
  }

  /** Facts about a cluster are one set, so a folder that states none takes those of the first that does. */
  private pickConfiguredRoot(own: Root): Root {
    return [own, ...this.roots].find(({ configPath }) => this.files.has(configPath)) ?? own;
  }

  private createJudge(): PromiseJudge {
    return new PromiseJudge(this.grouping, {
      sharing: this.sharing,
      isExcluded: (path) => this.getRoot(path).excludes(path),
      onChange: (path) => this.merger.stale.add(path),
      onFailure: (failure) => this.addFailure(failure),
    });
  }

  private replace(path: string, state: FileState | undefined): void {
    this.store.set(path, state);
    this.merger.stale.add(path);
    if (this.roots.some(({ configPath }) => configPath === path)) this.reconfigure();
    else this.grouping.onFileChanged(path);
  }

  /**
   * Starts over with the current settings, which bear on everything, down to the namespace that an object is read with.
   */
  private reconfigure(): void {
    const reread = ({ folder, configPath }: Root): Root => new Root(folder, this.file(configPath));
    const before = this.roots;
    const [first, ...rest] = before;
    this.roots = [reread(first), ...rest.map(reread)];
    this.grouping = this.createGrouping();
    for (const path of this.promises.listPaths()) this.merger.stale.add(path);
    this.promises = this.createJudge();
    this.store.reconfigure((path) => pickRoot(before, path));
    for (const path of [...this.store.forget(), ...this.listPaths()]) this.merger.stale.add(path);
  }

  private listReportsIn(path: string): RuleReport[] {
    const [root, state] = [this.getRoot(path), this.store.get(path)];
    const environments = this.reportedIn.has(path) ? this.grouping.listEnvironments() : [];
    const problems = this.grouping.isInChart(path) ? [] : (state?.manifests.value.problems ?? []);
    return [
      ...(path === root.configPath ? root.listReports() : reportProblems(problems)),
      ...(state ? reportUnknownRules(state.file) : []).map((report) => ({
        rule: 'ignored-rule-unknown' as const,
        report,
      })),
      ...this.grouping.buildGaps.listReportsIn(path),
      ...this.grouping.looseManifests.listReportsIn(path),
      ...this.promises.listReportsIn(path),
      ...environments.flatMap((environment) => environment.listReportsIn(path)),
    ];
  }
}

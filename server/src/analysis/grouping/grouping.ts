import type { Config } from '../../config/schema';
import { ENTRY_POINT_SIGN, findDeployer } from '../../gitops';
import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { makeReleaseKey, type Release } from '../../rendering/helm/release';
import type { Inputs } from '../../rendering/inputs';
import type { Remote } from '../../rendering/remote';
import { sum, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import { isBuildFile, type Root } from '../files/root';
import { BuildGaps } from './build-gaps';
import type { GroupedFiles } from './files';
import { GroupedEnvironment, type PlacedBuildGap } from './grouped-environment';
import { takeInventory, type Inventory } from './inventory';
import { LooseManifests } from './loose';
import { PartCache, type Part } from './part';
import { PlainFiles, type PlainFile } from './plain-files';
import { planBundles, planEnvironments, planLooseEnvironment, withDistinctNames, type Plan } from './plans';
import { TieFinder } from './ties';

export interface GroupingOptions {
  readonly files: GroupedFiles;
  /** The settings of the first environment, which decide how objects are related. */
  readonly config: Config;
  readonly createEnvironment: (name: string, root: Root) => Environment;
  /** Is called with the path of each file whose reports may have changed. */
  readonly onChange: (path: string) => void;
}

/** The time to build an object, as a share of the time to analyse it. */
const WORK_TO_BUILD = 0.25;

/** Sorts files into environments, and after a change redoes only the builds that read the changed files. */
export class Grouping {
  /** The loose environment. It is there from the start, so that a question never has to wait for the inventory. */
  readonly loose: Environment;
  readonly looseManifests: LooseManifests;
  readonly buildGaps: BuildGaps;
  private inventory: Inventory | undefined;
  /** The environments, the loose one first. */
  private grouped: readonly GroupedEnvironment[];
  private readonly parts: PartCache;
  private readonly entryPoints = new Map<string, readonly Resource[]>();
  private readonly plainFiles: PlainFiles;
  private readonly changedPaths = new Set<string>();
  private readonly otherChanges: ((inputs: Inputs) => boolean)[] = [];
  private running: Steps | undefined;

  constructor(private readonly options: GroupingOptions) {
    this.parts = new PartCache(options.files);
    this.buildGaps = new BuildGaps(options.onChange, (path) => options.files.getRoot(path).excludes(path));
    const plan = planLooseEnvironment(options.files);
    this.loose = options.createEnvironment(plan.name, plan.root);
    const grouped = new GroupedEnvironment(this.loose, plan);
    this.grouped = [grouped];
    const finder = new TieFinder(options.config);
    this.plainFiles = new PlainFiles(options.files, finder);
    this.looseManifests = new LooseManifests(grouped, this.plainFiles, finder, options.onChange);
  }

  onFileChanged(path: string): void {
    this.changedPaths.add(path);
  }

  onRendered(release: Release): void {
    const key = makeReleaseKey(release);
    this.otherChanges.push(({ releases }) => releases.has(key));
  }

  onFetched(): void {
    this.otherChanges.push(({ remotes }) => remotes.size > 0);
  }

  /** Every environment takes the loose objects of these namespaces from now on, related or not. */
  want(namespaces: readonly string[]): void {
    this.update();
    this.looseManifests.want(namespaces);
    this.otherChanges.push(() => false);
  }

  /** Does one piece of the waiting work. Returns whether there was any. */
  step(): boolean {
    if (!this.isBehind) return false;
    this.running ??= this.runRound();
    if (this.running.next().done) this.running = undefined;
    return true;
  }

  /** Does the waiting work, unless told to pause. Returns whether all is done. */
  update(shouldPause?: () => boolean): boolean {
    while (this.isBehind && !shouldPause?.()) this.step();
    return !this.isBehind;
  }

  /** The environments as far as `update` has got, the loose one first. */
  listEnvironments(): Environment[] {
    return this.grouped.map(({ environment }) => environment);
  }

  /** The environments that a file has a bearing on, as far as `update` has got. */
  listEnvironmentsOf(path: string): Environment[] {
    return this.grouped.filter((grouped) => grouped.holds(path)).map(({ environment }) => environment);
  }

  findGrouped(environment: Environment): GroupedEnvironment | undefined {
    this.update();
    return this.grouped.find((grouped) => grouped.environment === environment);
  }

  findPlainFile(path: string): PlainFile | undefined {
    return this.plainFiles.byPath.get(path);
  }

  /** How much has to be done again when a file changes, in the unit of `Environment.countWorkIn`. */
  countWork(path: string): number {
    const rebuilt = this.listAllParts().filter(({ inputs }) => inputs.kustomizations.length > 0 && inputs.reads(path));
    return sum([
      ...this.listEnvironments().map((environment) => environment.countWorkIn(path)),
      ...rebuilt.map(({ resources }) => resources.length * WORK_TO_BUILD),
    ]);
  }

  /** The releases of all builds or, given a path, of those that the file goes into or that its entry points ask for. */
  listReleases(path?: string): Release[] {
    this.update();
    const parts = this.listAllParts().filter(
      ({ inputs, recipe }) =>
        path === undefined || inputs.reads(path) || recipe.basis?.some((each) => each?.file.path === path),
    );
    return [...new Map(parts.flatMap(({ inputs }) => [...inputs.releases])).values()];
  }

  listRemotes(): Remote[] {
    this.update();
    return [...new Map(this.listAllParts().flatMap(({ inputs }) => [...inputs.remotes])).values()];
  }

  /** Why an environment is probably deployed nowhere. */
  doubtDeployment(environment: Environment): Doubt | undefined {
    return this.grouped.find((grouped) => grouped.environment === environment)?.plan.doubt;
  }

  /** Whether a file is content of a chart, whose text is Helm's business and need not be YAML. */
  isInChart(path: string): boolean {
    return this.inventory?.isInChart(path) ?? false;
  }

  listBuildGapsIn(environments: readonly Environment[]): PlacedBuildGap[] {
    const wanted = new Set(environments);
    return this.grouped
      .filter(({ environment }) => wanted.has(environment))
      .flatMap((grouped) => grouped.placeBuildGaps());
  }

  private listAllParts(): Part[] {
    return unique(this.grouped.flatMap(({ parts }) => parts));
  }

  private get isBehind(): boolean {
    return this.running !== undefined || !this.inventory || this.changedPaths.size + this.otherChanges.length > 0;
  }

  /** Takes in the changes so far. Those that come during a pause wait for the next round. */
  private *runRound(): Steps {
    const { files, onChange } = this.options;
    const [changed, others] = [[...this.changedPaths], this.otherChanges.splice(0)];
    this.changedPaths.clear();
    yield* this.parts.outdate(
      (inputs) => changed.some((path) => inputs.dependsOn(path)) || others.some((affects) => affects(inputs)),
    );
    const inventory = this.inventory && !changed.some(isBuildFile) ? this.inventory : yield* takeInventory(files);
    yield* this.noteEntryPoints(this.inventory ? changed : files.paths(), inventory);
    const sources = { inventory, entryPoints: this.entryPoints, parts: this.parts, files };
    const plans = yield* planEnvironments(sources);
    const parts = plans.flatMap(({ layers }) => layers.map(({ part }) => part));
    for (const recipe of inventory.spareComponents) parts.push(yield* this.parts.build(recipe));
    const different = yield* this.plainFiles.update(changed, inventory, parts);
    const bundles = yield* planBundles(this.plainFiles.special, sources);
    this.parts.sweep();

    const isRenamed = yield* this.reshape(withDistinctNames([...plans, ...bundles]));
    // Messages name environments, and what is said of a file depends on whether it lies in a chart.
    if (isRenamed || inventory.chartFolders.join() !== this.inventory?.chartFolders.join())
      files.paths().forEach(onChange);
    this.inventory = inventory;
    yield* this.looseManifests.update(different, this.grouped.slice(1));
    this.buildGaps.update(new Map(this.grouped.map((each) => [each.environment, each.buildGaps])), this.loose);
  }

  private *noteEntryPoints(paths: readonly string[], inventory: Inventory): Steps {
    const { files } = this.options;
    for (const path of paths) {
      yield;
      this.entryPoints.delete(path);
      const file = files.has(path) ? files.file(path) : undefined;
      if (!file || !ENTRY_POINT_SIGN.test(file.text)) continue;
      if (files.getRoot(path).excludes(path) || inventory.isInChart(path)) continue;
      const found = (yield* files.manifests(file)).resources.filter(findDeployer);
      if (found.length > 0) this.entryPoints.set(path, found);
    }
  }

  /** Makes the environments match some plans. Returns whether one came or went. */
  private *reshape(plans: readonly Plan[]): Steps<boolean> {
    const before = new Map(this.grouped.map((grouped) => [grouped.plan.name, grouped]));
    const current: GroupedEnvironment[] = [];
    let isRenamed = false;
    for (const plan of plans) {
      const old = before.get(plan.name);
      before.delete(plan.name);
      const grouped = old ?? new GroupedEnvironment(this.options.createEnvironment(plan.name, plan.root), plan);
      isRenamed ||= !old || old.plan.doubt !== plan.doubt;
      yield* grouped.follow(plan);
      current.push(grouped);
      yield;
    }
    for (const { environment } of before.values()) yield* environment.dispose();
    this.grouped = current;
    return isRenamed || before.size > 0;
  }
}

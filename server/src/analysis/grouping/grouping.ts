import type { Config } from '../../config/schema';
import { deployerOf, ENTRY_POINT_SIGN } from '../../gitops';
import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { releaseKey, type Release } from '../../rendering/helm/release';
import type { Inputs } from '../../rendering/inputs';
import type { Remote } from '../../rendering/remote';
import { sum, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import { isBuildFile, type Root } from '../files/root';
import type { GroupedFiles } from './files';
import { layoutOf, type Layout } from './layout';
import { LooseManifests } from './loose';
import { Member, type PlacedOmission } from './member';
import { Omissions } from './omissions';
import { Parts, type Part } from './part';
import { PlainFiles, type PlainFile } from './plain-files';
import { loosePlan, planBundles, planEnvironments, withDistinctNames, type Plan } from './plans';
import { TieFinder } from './ties';

export interface GroupingOptions {
  readonly files: GroupedFiles;
  /** Those of the first environment, which decide how objects are related. */
  readonly config: Config;
  readonly createEnvironment: (name: string, root: Root) => Environment;
  /** Hears the path of each file whose reports may have changed. */
  readonly onChange: (path: string) => void;
}

/** Building an object takes about so much of the time that analysing it does. */
const WORK_TO_BUILD = 0.25;

/** Sorts files into environments, and after a change redoes only the builds that read the changed files. */
export class Grouping {
  /** It is there from the start, so that a question never has to wait for the layout. */
  readonly loose: Environment;
  readonly looseManifests: LooseManifests;
  readonly omissions: Omissions;
  private layout: Layout | undefined;
  /** The loose one comes first. */
  private members: readonly Member[];
  private readonly parts: Parts;
  private readonly entryPoints = new Map<string, readonly Resource[]>();
  private readonly plainFiles: PlainFiles;
  private readonly changedPaths = new Set<string>();
  private readonly otherChanges: ((inputs: Inputs) => boolean)[] = [];
  private running: Steps | undefined;

  constructor(private readonly options: GroupingOptions) {
    this.parts = new Parts(options.files);
    this.omissions = new Omissions(options.onChange, (path) => options.files.rootOf(path).excludes(path));
    const plan = loosePlan(options.files);
    this.loose = options.createEnvironment(plan.name, plan.root);
    const member = new Member(this.loose, plan);
    this.members = [member];
    const finder = new TieFinder(options.config);
    this.plainFiles = new PlainFiles(options.files, finder);
    this.looseManifests = new LooseManifests(member, this.plainFiles, finder, options.onChange);
  }

  fileChanged(path: string): void {
    this.changedPaths.add(path);
  }

  rendered(release: Release): void {
    const key = releaseKey(release);
    this.otherChanges.push(({ releases }) => releases.has(key));
  }

  fetched(): void {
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
    this.running ??= this.round();
    if (this.running.next().done) this.running = undefined;
    return true;
  }

  /** Does the waiting work, unless told to pause. Returns whether all is done. */
  update(shouldPause?: () => boolean): boolean {
    while (this.isBehind && !shouldPause?.()) this.step();
    return !this.isBehind;
  }

  /** As far as `update` has got. The loose environment comes first. */
  environments(): Environment[] {
    return this.members.map(({ environment }) => environment);
  }

  /** The environments that a file has a bearing on, as far as `update` has got. */
  environmentsOf(path: string): Environment[] {
    return this.members.filter((member) => member.holds(path)).map(({ environment }) => environment);
  }

  memberOf(environment: Environment): Member | undefined {
    this.update();
    return this.members.find((member) => member.environment === environment);
  }

  plainFile(path: string): PlainFile | undefined {
    return this.plainFiles.byPath.get(path);
  }

  /** How much has to be done again when a file changes, in the unit of `Environment.workIn`. */
  workOf(path: string): number {
    const rebuilt = this.allParts().filter(({ inputs }) => inputs.kustomizations.length > 0 && inputs.reads(path));
    return sum([
      ...this.environments().map((environment) => environment.workIn(path)),
      ...rebuilt.map(({ resources }) => resources.length * WORK_TO_BUILD),
    ]);
  }

  /** @param path Only those of the builds that this file goes into, or that its entry points ask for. */
  releases(path?: string): Release[] {
    this.update();
    const parts = this.allParts().filter(
      ({ inputs, recipe }) =>
        path === undefined || inputs.reads(path) || recipe.basis?.some((each) => each?.file.path === path),
    );
    return [...new Map(parts.flatMap(({ inputs }) => [...inputs.releases])).values()];
  }

  remotes(): Remote[] {
    this.update();
    return [...new Map(this.allParts().flatMap(({ inputs }) => [...inputs.remotes])).values()];
  }

  /** Why an environment is probably deployed nowhere. */
  doubtAbout(environment: Environment): Doubt | undefined {
    return this.members.find((member) => member.environment === environment)?.plan.doubt;
  }

  /** Its text is Helm's business, and need not be YAML. */
  isInChart(path: string): boolean {
    return this.layout?.isInChart(path) ?? false;
  }

  omissionsIn(environments: readonly Environment[]): PlacedOmission[] {
    const wanted = new Set(environments);
    return this.members
      .filter(({ environment }) => wanted.has(environment))
      .flatMap((member) => member.placeOmissions());
  }

  private allParts(): Part[] {
    return unique(this.members.flatMap(({ parts }) => parts));
  }

  private get isBehind(): boolean {
    return this.running !== undefined || !this.layout || this.changedPaths.size + this.otherChanges.length > 0;
  }

  /** Takes in the changes so far. Those that come during a pause wait for the next round. */
  private *round(): Steps {
    const { files, onChange } = this.options;
    const [changed, others] = [[...this.changedPaths], this.otherChanges.splice(0)];
    this.changedPaths.clear();
    yield* this.parts.outdate(
      (inputs) => changed.some((path) => inputs.dependsOn(path)) || others.some((affects) => affects(inputs)),
    );
    const layout = this.layout && !changed.some(isBuildFile) ? this.layout : yield* layoutOf(files);
    yield* this.noteEntryPoints(this.layout ? changed : files.paths(), layout);
    const sources = { layout, entryPoints: this.entryPoints, parts: this.parts, files };
    const plans = yield* planEnvironments(sources);
    const parts = plans.flatMap(({ layers }) => layers.map(({ part }) => part));
    for (const recipe of layout.spareComponents) parts.push(yield* this.parts.build(recipe));
    const different = yield* this.plainFiles.update(changed, layout, parts);
    const bundles = yield* planBundles(this.plainFiles.special, sources);
    this.parts.sweep();

    const isRenamed = yield* this.reshape(withDistinctNames([...plans, ...bundles]));
    // Messages name environments, and what is said of a file depends on whether it lies in a chart.
    if (isRenamed || layout.chartFolders.join() !== this.layout?.chartFolders.join()) files.paths().forEach(onChange);
    this.layout = layout;
    yield* this.looseManifests.update(different, this.members.slice(1));
    this.omissions.update(new Map(this.members.map((each) => [each.environment, each.omissions])), this.loose);
  }

  private *noteEntryPoints(paths: readonly string[], layout: Layout): Steps {
    const { files } = this.options;
    for (const path of paths) {
      yield;
      this.entryPoints.delete(path);
      const file = files.has(path) ? files.file(path) : undefined;
      if (!file || !ENTRY_POINT_SIGN.test(file.text)) continue;
      if (files.rootOf(path).excludes(path) || layout.isInChart(path)) continue;
      const found = (yield* files.manifests(file)).resources.filter(deployerOf);
      if (found.length > 0) this.entryPoints.set(path, found);
    }
  }

  /** Returns whether an environment came or went. */
  private *reshape(plans: readonly Plan[]): Steps<boolean> {
    const before = new Map(this.members.map((member) => [member.plan.name, member]));
    const members: Member[] = [];
    let isRenamed = false;
    for (const plan of plans) {
      const old = before.get(plan.name);
      before.delete(plan.name);
      const member = old ?? new Member(this.options.createEnvironment(plan.name, plan.root), plan);
      isRenamed ||= !old || old.plan.doubt !== plan.doubt;
      yield* member.follow(plan);
      members.push(member);
      yield;
    }
    for (const { environment } of before.values()) yield* environment.dispose();
    this.members = members;
    return isRenamed || before.size > 0;
  }
}

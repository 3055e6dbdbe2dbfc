import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { releaseKey, type Release } from '../../rendering/helm/release';
import { compareText, groupBy, sum, unique } from '../../util/collections';
import { stepThrough, type Steps } from '../../util/steps';
import { listed } from '../../util/words';
import type { Environment } from '../environment';
import type { Root } from '../files';
import type { FileReport } from '../findings';
import { ChartPart, isChartContent, type Rendering } from './chart-part';
import { isUnusedInput } from './fragments';
import { KustomizePart } from './kustomize-part';
import type { GroupedFiles, Omission, Part } from './part';
import { layoutOf, loosePlan, shapesLayout, type Layout, type Plan } from './plans';

export interface GroupingOptions {
  readonly files: GroupedFiles;
  /** By the key of their release. */
  readonly renderings: ReadonlyMap<string, Rendering>;
  readonly createEnvironment: (name: string, root: Root) => Environment;
  /** Hears the path of each file whose reports may have changed. */
  readonly onChange: (path: string) => void;
}

/** An omission of one environment. */
export interface PlacedOmission extends Omission {
  /** The paths that the builds of that environment looked up. */
  readonly inputs: Iterable<string>;
}

interface Member {
  readonly environment: Environment;
  readonly plan: Plan;
  readonly parts: readonly Part[];
}

/** The plain manifests of a file, and who has them. Loose ones have no owners, and are in every environment. */
interface Placement {
  readonly resources: readonly Resource[];
  readonly owners: readonly string[];
}

/** It names no omission, so it stays true while they come and go. */
const INCOMPLETE: Doubt = {
  cause: 'Its environment is incomplete, and what is left out may settle this.',
  remedy: 'Mend or render the rest.',
};

/** Building an object takes about so much of the time that analysing it does. */
const WORK_TO_BUILD = 0.25;

/** Sorts files into environments, and after a change redoes only the builds that read the changed files. */
export class Grouping {
  /** It is there from the start, so that a question never has to wait for the layout. */
  readonly loose: Environment;
  private layout: Layout | undefined;
  private members: readonly Member[];
  private builds = new Map<string, KustomizePart>();
  private charts = new Map<string, ChartPart>();
  private readonly placements = new Map<string, Placement>();
  private readonly omitted = new Map<Environment, readonly Omission[]>();
  private readonly changedPaths = new Set<string>();
  private readonly outdated = new Set<Part>();
  private running: Steps | undefined;

  constructor(private readonly options: GroupingOptions) {
    const plan = loosePlan(options.files);
    this.loose = options.createEnvironment(plan.name, plan.root);
    this.members = [{ environment: this.loose, plan, parts: [] }];
  }

  fileChanged(path: string): void {
    this.changedPaths.add(path);
  }

  rendered(release: Release): void {
    const part = this.charts.get(releaseKey(release));
    if (part) this.outdated.add(part);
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
    const placement = this.placements.get(path);
    const holds = ({ plan, parts }: Member): boolean =>
      isSeenBy(plan, placement) || parts.some((part) => part.reads(path));
    return this.members.filter(holds).map(({ environment }) => environment);
  }

  /** The kustomizations that an environment is the build of. */
  rootsOf(environment: Environment): readonly string[] {
    this.update();
    return this.members.find((member) => member.environment === environment)?.plan.kustomizations ?? [];
  }

  /** How much has to be done again when a file changes, in the unit of `Environment.workIn`. */
  workOf(path: string): number {
    const rebuilt = [...this.builds.values()].filter((build) => build.reads(path));
    return sum([
      ...this.environments().map((environment) => environment.workIn(path)),
      ...rebuilt.map(({ resources }) => resources.length * WORK_TO_BUILD),
    ]);
  }

  releases(): Release[] {
    this.update();
    return [...this.charts.values()].map(({ release }) => release);
  }

  isLoose(path: string): boolean {
    return this.placements.get(path)?.owners.length === 0;
  }

  /** Its text is Helm's business, and need not be YAML. */
  isInChart(path: string): boolean {
    return this.layout?.chartFolders.some((chart) => isChartContent(chart, path)) ?? false;
  }

  omissions(): string[] {
    return [...this.omitted].flatMap(([{ name }, own]) =>
      own.map(({ at, cause }) => `${name} ${at.file.path} ${cause}`),
    );
  }

  omissionsIn(environments: readonly Environment[]): PlacedOmission[] {
    const wanted = new Set(environments);
    return this.members.flatMap(({ environment, parts }) => {
      const own = this.omitted.get(environment);
      if (!own || !wanted.has(environment)) return [];
      const builds = parts.filter((part) => part instanceof KustomizePart);
      const inputs = builds.flatMap((build) => [...build.inputs]);
      return own.map((omission) => ({ ...omission, inputs }));
    });
  }

  /** One for each thing that could not be built, however many environments lack it. */
  reportsIn(path: string): FileReport[] {
    if (this.omitted.size === 0) return [];
    const omissions = [...this.omitted].flatMap(([{ name }, own]) =>
      own
        .filter(({ at, kind }) => at.file.path === path && kind !== 'pending' && kind !== 'optional')
        .map((each) => ({ ...each, name })),
    );
    return Array.from(groupBy(omissions, ({ at, cause }) => `${at.start} ${cause}`).values(), (same) => {
      const [{ at, cause }] = same;
      const names = unique(same.map(({ name }) => name)).sort(compareText);
      const subject = names.length > 1 ? `Environments ${listed(names)} are` : `Environment ${listed(names)} is`;
      const message = `${subject} incomplete: ${cause.replace(/\.$/, '')}.`;
      return { rule: 'input-skipped', report: { severity: 'info', at, message, about: cause } };
    });
  }

  private get isBehind(): boolean {
    return this.running !== undefined || !this.layout || this.changedPaths.size + this.outdated.size > 0;
  }

  /** Takes in the changes so far. Those that come during a pause wait for the next round. */
  private *round(): Steps {
    const { files } = this.options;
    const changed = [...this.changedPaths];
    this.changedPaths.clear();
    yield* stepThrough([...this.builds.values(), ...this.charts.values()], (part) => {
      if (changed.some((path) => part.reads(path))) this.outdated.add(part);
    });
    const isReshaped = !this.layout || changed.some(shapesLayout);
    if (isReshaped) yield* this.reshape(yield* layoutOf(files));
    const toPlace = new Set(isReshaped ? [...changed, ...files.paths()] : changed);
    const outdated = new Set(this.outdated);
    this.outdated.clear();
    for (const part of outdated) {
      const noteInputs = (): void => {
        if (part instanceof KustomizePart) for (const path of part.inputs) toPlace.add(path);
      };
      noteInputs();
      yield* part.update();
      noteInputs();
      yield;
    }
    for (const member of this.members) {
      if (isReshaped || member.parts.some((part) => outdated.has(part))) yield* this.supply(member);
    }
    const inputs = new Set([...this.builds.values()].flatMap((build) => [...build.inputs]));
    for (const path of toPlace) {
      yield* this.place(path, inputs.has(path));
      yield;
    }
  }

  private *reshape(layout: Layout): Steps {
    const { files, renderings, onChange } = this.options;
    const [builds, charts] = [new Map<string, KustomizePart>(), new Map<string, ChartPart>()];
    const keep = <T extends Part>(fresh: T, before: ReadonlyMap<string, T>, after: Map<string, T>): T => {
      const part = after.get(fresh.key) ?? before.get(fresh.key) ?? fresh;
      if (part === fresh) this.outdated.add(part);
      after.set(part.key, part);
      return part;
    };
    const build = (path: string): Part => keep(new KustomizePart(path, files), this.builds, builds);
    const chart = (release: Release): Part => keep(new ChartPart(release, files, renderings), this.charts, charts);
    layout.spareComponents.forEach(build);

    const before = new Map(this.members.map((member) => [member.plan.name, member]));
    const members: Member[] = [];
    for (const plan of layout.plans) {
      const parts = [...plan.kustomizations.map(build), ...plan.releases.map(chart)];
      const old = before.get(plan.name);
      before.delete(plan.name);
      const environment = old?.environment ?? (yield* this.open(plan));
      for (const part of old?.parts ?? []) if (!parts.includes(part)) yield* environment.supply(sourceOf(part), []);
      members.push({ plan, parts, environment });
      yield;
    }
    for (const { environment } of before.values()) {
      yield* environment.dispose();
      this.setOmissions(environment, []);
    }
    // Messages name environments, and what is said of a file depends on whether it lies in a chart.
    const isDifferent =
      before.size > 0 ||
      members.length !== this.members.length ||
      layout.chartFolders.join() !== this.layout?.chartFolders.join();
    if (isDifferent) files.paths().forEach(onChange);
    [this.layout, this.members, this.builds, this.charts] = [layout, members, builds, charts];
  }

  private *open(plan: Plan): Steps<Environment> {
    const environment = this.options.createEnvironment(plan.name, plan.root);
    for (const [path, placement] of this.placements) {
      if (isSeenBy(plan, placement)) yield* environment.supply(path, placement.resources);
    }
    return environment;
  }

  private *supply({ environment, plan, parts }: Member): Steps {
    for (const part of parts) yield* environment.supply(sourceOf(part), part.resources);
    this.setOmissions(environment, [...(plan.omissions ?? []), ...parts.flatMap(({ omissions }) => omissions)]);
  }

  private setOmissions(environment: Environment, omissions: readonly Omission[]): void {
    const before = this.omitted.get(environment) ?? [];
    if (omissions.length > 0) this.omitted.set(environment, omissions);
    else this.omitted.delete(environment);
    for (const { at } of [...before, ...omissions]) this.options.onChange(at.file.path);
    // Every finding that rests on absence depends on the gaps, so they change only when the answer does.
    if (before.length > 0 !== omissions.length > 0) {
      environment.setGaps(omissions.slice(0, 1).map(({ at }) => ({ ...INCOMPLETE, at, namespace: undefined })));
    }
  }

  private *place(path: string, isBuildInput: boolean): Steps {
    const before = this.placements.get(path);
    const placement = yield* this.placementOf(path, isBuildInput);
    if (before?.resources === placement?.resources && before?.owners.join() === placement?.owners.join()) return;
    if (placement) this.placements.set(path, placement);
    else this.placements.delete(path);
    for (const { environment, plan } of this.members) {
      yield* environment.supply(path, placement && isSeenBy(plan, placement) ? placement.resources : []);
    }
  }

  private *placementOf(path: string, isBuildInput: boolean): Steps<Placement | undefined> {
    const { files } = this.options;
    const isOwn = files.has(path) && !files.rootOf(path).excludes(path);
    if (!isOwn || !this.layout || isBuildInput || this.isInChart(path)) return undefined;
    const file = files.file(path);
    const written = file ? (yield* files.manifests(file)).resources : [];
    const resources = written.length > 0 ? written : files.standInsFor(path, false);
    if (resources.length === 0) return undefined;
    const owners = this.layout.plans.filter(({ takes }) => takes?.(path)).map(({ name }) => name);
    return file && owners.length === 0 && isUnusedInput(file, this.layout.kustomizations, files)
      ? undefined
      : { resources, owners };
  }
}

function isSeenBy({ name }: Plan, placement: Placement | undefined): boolean {
  return placement !== undefined && (placement.owners.length === 0 || placement.owners.includes(name));
}

/** Differs from the path of any file, which is the source of that file's plain manifests. */
function sourceOf({ key }: Part): string {
  return `part ${key}`;
}

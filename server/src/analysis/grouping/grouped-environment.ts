import type { Resource } from '../../manifests/resource';
import { groupBy, isSameList, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import type { Join, LooseIndex } from './joins';
import type { BuildGap, Part } from './part';
import type { Plan } from './plans';

/** A gap of one environment. */
export interface PlacedBuildGap extends BuildGap {
  /** The paths that the build looked up. */
  readonly inputs: Iterable<string>;
  /** The entry point that deploys the build, if any, such as `the Flux Kustomization "apps"`. */
  readonly entryPoint?: string | undefined;
}

const UNBUILT_STRAY = {
  kind: 'unsupported',
  cause: 'no cluster of this repository deploys it, and it cannot be built whole by itself',
  remedy: 'Have a cluster deploy it',
} as const;

const strays = new WeakMap<BuildGap, BuildGap>();

/** An environment, and what it has been given. */
export class GroupedEnvironment {
  parts: readonly Part[] = [];
  buildGaps: readonly BuildGap[] = [];
  join: Join | undefined;
  /** The environment's objects from each plain file. */
  readonly plain = new Map<string, readonly Resource[]>();
  private owned: readonly Resource[] = [];

  constructor(
    readonly environment: Environment,
    public plan: Plan,
  ) {}

  /** Whether a file has a bearing on the environment. */
  holds(path: string): boolean {
    return this.plain.has(path) || this.parts.some(({ inputs }) => inputs.reads(path));
  }

  *follow(plan: Plan): Steps {
    const [before, parts] = [this.parts, unique(plan.layers.map(({ part }) => part))];
    const isSame = isSameList(before, parts) && plan.policyFolders?.join() === this.plan.policyFolders?.join();
    this.plan = plan;
    this.buildGaps = [...plan.buildGaps, ...parts.flatMap(({ buildGaps }) => buildGaps)];
    if (plan.doubt) this.buildGaps = this.buildGaps.map(asStray);
    if (isSame) return;
    const [supplied, keys] = [new Set(before), new Set(parts.map(getSourceName))];
    for (const part of before)
      if (!keys.has(getSourceName(part))) yield* this.environment.supply(getSourceName(part), []);
    for (const part of parts)
      if (!supplied.has(part)) yield* this.environment.supply(getSourceName(part), part.resources);
    [this.parts, this.join] = [parts, undefined];
  }

  placeBuildGaps(): PlacedBuildGap[] {
    const owners = new Map(this.parts.flatMap((part) => part.buildGaps.map(({ at }) => [at, part])));
    return this.buildGaps.map((buildGap) => {
      const part = owners.get(buildGap.at);
      return {
        ...buildGap,
        inputs: [...(part?.inputs.read.keys() ?? [])],
        entryPoint: part?.recipe.basis && part.recipe.title,
      };
    });
  }

  *setFile(path: string, resources: readonly Resource[]): Steps {
    if (resources.length > 0) this.plain.set(path, resources);
    else this.plain.delete(path);
    yield* this.environment.supply(path, resources);
  }

  /** Whether these are still the objects of the plain files that the configuration gives the environment. */
  owns(resources: readonly Resource[]): boolean {
    return isSameList(resources, this.owned);
  }

  /**
   * Joins the related loose objects again. Returns the files for which it changed whether this environment holds them.
   */
  *rejoin(index: LooseIndex | undefined, owned: readonly Resource[], namespaces: readonly string[]): Steps<string[]> {
    const { isConfigured = false, policyFolders } = this.plan;
    const own = [...this.parts.flatMap(({ resources }) => resources), ...owned];
    const join = index && (yield* index.join({ own, takesAll: isConfigured, policyFolders, namespaces }));
    const files = groupBy([...owned, ...(join?.joined.keys() ?? [])], ({ file }) => file.path);
    const paths = unique([...this.plain.keys(), ...files.keys()]);
    const isDifferent = paths.some((path) => this.plain.get(path)?.length !== files.get(path)?.length);
    for (const path of paths) yield* this.setFile(path, files.get(path) ?? []);
    [this.join, this.owned] = [join, owned];
    return isDifferent ? paths : [];
  }
}

/** The name of a part as a source. It differs from any path, which names the source of that file's plain manifests. */
function getSourceName({ recipe }: Part): string {
  return `part ${recipe.key}`;
}

/** Softens the gap of a stray build. That was written for a cluster to build, so its failure by itself fails no run. */
function asStray(buildGap: BuildGap): BuildGap {
  if (buildGap.kind === 'pending' || buildGap.kind === 'optional' || buildGap.kind === 'secret') return buildGap;
  const stray = strays.get(buildGap) ?? { ...buildGap, ...UNBUILT_STRAY };
  strays.set(buildGap, stray);
  return stray;
}

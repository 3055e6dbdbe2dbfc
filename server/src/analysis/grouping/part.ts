import { findDeployer } from '../../gitops';
import { getIdentity, type Resource } from '../../manifests/resource';
import type { Gap } from '../../model/gaps';
import type { BuildFailure } from '../../rendering/failure';
import { Inputs } from '../../rendering/inputs';
import { isSameNode } from '../../rendering/tree';
import { isSameList, uniqueBy } from '../../util/collections';
import { stepThrough, type Steps } from '../../util/steps';
import type { GroupedFiles } from './files';

/** How to make objects from files: a Kustomize build, a Helm release, or what an entry point deploys. */
export interface Recipe {
  /** Identifies the recipe from one edit to the next. */
  readonly key: string;
  /** The objects that the part is made from, beside the files that it reads. */
  readonly basis?: readonly (Resource | undefined)[];
  /** How messages name the part, such as `the chart in charts/ray`. */
  readonly title: string;
  /** The only namespace in which the part is missed, if its build fails. */
  readonly namespace?: string | undefined;
  /** The remedy for a failure that names none of its own. */
  remedy(inputs: Inputs): string;
  build(inputs: Inputs): Steps<readonly Resource[]>;
}

/** Something that an environment should hold, and does not. */
export type BuildGap = Gap & BuildFailure;

/** The outcome of a recipe. */
export interface Part {
  readonly recipe: Recipe;
  readonly inputs: Inputs;
  /** An object that a rebuild leaves as it was stays the same `Resource`. */
  readonly resources: readonly Resource[];
  readonly entryPoints: readonly Resource[];
  readonly buildGaps: readonly BuildGap[];
}

/** Keeps each part until something that it depends on changes. */
export class PartCache {
  private readonly byKey = new Map<string, Part>();
  private readonly outdated = new Set<string>();
  private readonly used = new Set<string>();

  constructor(private readonly files: GroupedFiles) {}

  *outdate(isAffected: (inputs: Inputs) => boolean): Steps {
    yield* stepThrough(this.byKey, ([key, { inputs }]) => isAffected(inputs) && this.outdated.add(key));
  }

  *build(recipe: Recipe): Steps<Part> {
    const old = this.byKey.get(recipe.key);
    const isCurrent = !this.outdated.delete(recipe.key) && isSameList(old?.recipe.basis ?? [], recipe.basis ?? []);
    const part = old && isCurrent ? old : yield* this.rebuild(recipe, old);
    this.byKey.set(recipe.key, part);
    this.used.add(recipe.key);
    return part;
  }

  /** Forgets the parts that were not asked for since the last call. */
  sweep(): void {
    for (const key of this.byKey.keys()) {
      if (this.used.delete(key)) continue;
      this.byKey.delete(key);
      this.outdated.delete(key);
    }
  }

  private *rebuild(recipe: Recipe, old: Part | undefined): Steps<Part> {
    const inputs = new Inputs(this.files);
    const before = new Map(old?.resources.map((resource) => [getIdentity(resource), resource]));
    const resources: Resource[] = [];
    yield* stepThrough((yield* inputs.run(recipe.build(inputs))) ?? [], (resource) => {
      const [earlier, { node }] = [old && before.get(getIdentity(resource)), resource.root];
      const isKept = earlier && node && isSameNode(node, earlier.root.node) && before.delete(getIdentity(resource));
      resources.push(isKept ? earlier : resource);
    });
    for (const path of inputs.read.keys())
      if (!inputs.rendersFile(path)) resources.push(...this.files.standInsFor(path, true));
    const buildGaps = uniqueBy(inputs.failures, ({ at }) => `${at.start} ${at.file.path}`).map((failure) => ({
      ...failure,
      remedy: failure.remedy ?? recipe.remedy(inputs),
      namespace: recipe.namespace,
    }));
    return { recipe, inputs, resources, entryPoints: resources.filter(findDeployer), buildGaps };
  }
}

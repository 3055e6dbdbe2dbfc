/** Generation for several targets at once, with the choices that each was generated with before. */
import type { Choices } from '../../config/generate';
import { generateForScope, printPolicies, type GeneratedPolicies, type GenerateOptions } from '../../generate/generate';
import { readMarker } from '../../generate/marker';
import { makeFaithfulName } from '../../generate/names';
import { getViews, makeSourceKey, type Scope } from '../../generate/scope';
import { Surroundings } from '../../generate/surroundings';
import type { Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { groupBy, uniqueBy } from '../../util/collections';
import { buildScope, type AnyTarget } from '../targets';

export interface GeneratedScope extends GeneratedPolicies {
  readonly scope: Scope;
}

export class GenerationRun {
  private readonly resources: ReadonlySet<ReturnType<typeof makeSourceKey>>;
  private readonly namespaces: ReadonlySet<string>;
  /** For each rule that several targets would write, the one that does. */
  private readonly claims = new Map<string, string>();

  constructor(
    readonly targets: readonly AnyTarget[],
    /** Gives the choices for a target, from those that it was last generated with. */
    private readonly choose: (earlier: Choices) => Choices,
  ) {
    this.resources = new Set(targets.flatMap((target) => ('resource' in target ? makeSourceKey(target.resource) : [])));
    this.namespaces = new Set(
      targets.flatMap((target) => ('resource' in target || target.family ? [] : target.namespace)),
    );
  }

  generate(target: AnyTarget, options: Pick<GenerateOptions, 'variant' | 'style' | 'isConfined'> = {}): GeneratedScope {
    const { model } = target.environment;
    const scope = buildScope(target);
    const claimant = makeKey(scope);
    const batch = {
      covers: (group: PodGroup): boolean =>
        this.resources.has(makeSourceKey(group.resource)) || this.namespaces.has(group.namespace),
      claim: (rule: string, environment: string): boolean => {
        if (!this.claims.has(environment + rule)) this.claims.set(environment + rule, claimant);
        return this.claims.get(environment + rule) === claimant;
      },
    };
    return {
      scope,
      ...generateForScope(scope, model, { ...this.choose(getEarlierChoices(scope, model)), ...options, batch }),
    };
  }

  /** Generates for one stream of YAML, where the policies of several environments must not share a name. */
  generateTogether(): GeneratedScope[] {
    const results = this.targets.map((target) => ({ target, generatedScope: this.generate(target) }));
    return [...groupBy(results, ({ generatedScope }) => makeKey(generatedScope.scope)).values()].flatMap((twins) => {
      if (twins.length === 1) return twins[0].generatedScope;
      const distinct = uniqueBy(twins, ({ generatedScope }) => printPolicies(generatedScope.policies));
      if (distinct.length === 1) return twins[0].generatedScope;
      return distinct.map(({ target }) =>
        this.generate(target, { variant: makeFaithfulName(target.environment.name, '/') }),
      );
    });
  }
}

/** One of the policies that were generated for a scope before. */
export function findEarlierPolicy(scope: Scope, model: Model): Resource | undefined {
  return getViews(scope, model)
    .flatMap((view) => {
      const surroundings = new Surroundings(view.scope, view.model);
      return view.scope.subjects
        .flatMap((pods) => view.model.listPoliciesOn(pods))
        .filter((policy) => surroundings.isOurs(policy));
    })
    .find((policy) => readMarker(policy.resource)?.variant === scope.variant)?.resource;
}

export function getEarlierChoices(scope: Scope, model: Model): Choices {
  const earlier = findEarlierPolicy(scope, model);
  return (earlier && readMarker(earlier)?.choices) ?? {};
}

function makeKey({ namespace, target, variant }: Scope): string {
  return JSON.stringify([namespace, target, variant]);
}

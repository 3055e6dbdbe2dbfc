/** Reads just enough of Cilium and Calico policies to know which pods and directions they could decide. */
import { readSelector, selectorOf, type Selector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { DIRECTIONS, POLICY_TYPE, type Direction, type OpaquePolicy } from './policy';

const NOT_EVALUATED = 'JobNet does not evaluate this kind';

export function readCiliumPolicies(resource: Resource): OpaquePolicy[] {
  const specs = [resource.root.get('spec'), ...resource.root.get('specs').items()];
  return specs
    .filter((spec) => spec.exists && !spec.get('nodeSelector').exists)
    .map((spec) => {
      const denies = (direction: Direction): boolean => spec.get(`${direction}Deny`).items().length > 0;
      return {
        ...placeOf(resource),
        podSelector: ciliumSelector(spec.get('endpointSelector')),
        directions: DIRECTIONS.filter((direction) => spec.get(direction).exists || denies(direction)),
        canDeny: DIRECTIONS.some(denies),
        why: NOT_EVALUATED,
      };
    });
}

export function readCalicoPolicy(resource: Resource): OpaquePolicy {
  const spec = resource.root.get('spec');
  const types = spec.get('types').texts();
  const written = DIRECTIONS.filter((direction) =>
    types.length > 0 ? types.includes(POLICY_TYPE[direction]) : spec.get(direction).items().length > 0,
  );
  const rules = DIRECTIONS.flatMap((direction) => spec.get(direction).items());
  return {
    ...placeOf(resource),
    podSelector: calicoSelector(spec.get('selector')),
    directions: written.length > 0 ? written : ['ingress'],
    // A tier of its own ends in a deny before NetworkPolicy is consulted.
    canDeny: spec.get('tier').exists || rules.some((rule) => rule.get('action').text() !== 'Allow'),
    why: NOT_EVALUATED,
  };
}

/** Stands in for a policy that the API server rejects, so that one mistake does not raise a chain of alarms. */
export function rejectedPolicy(resource: Resource): OpaquePolicy {
  const field = resource.root.get('spec', 'podSelector');
  // The mistake may be in the selector, so only requirements that are plainly text narrow it.
  const requirements = readSelector(field).requirements.filter(({ field: label }) => label.string() !== undefined);
  return {
    ...placeOf(resource),
    podSelector: { requirements, field },
    directions: DIRECTIONS,
    canDeny: false,
    why: 'it is not valid',
  };
}

/** Stands in for a policy whose directions, actions or priority a template has yet to fill in. */
export function templatedPolicy(resource: Resource, { canDeny }: Pick<OpaquePolicy, 'canDeny'>): OpaquePolicy {
  return { ...rejectedPolicy(resource), canDeny, why: 'a template decides what it does' };
}

function placeOf(resource: Resource): Pick<OpaquePolicy, 'kind' | 'resource' | 'name' | 'namespace'> {
  return { kind: 'opaque', resource, name: resource.name, namespace: resource.namespace || undefined };
}

/** Leaving out Cilium's own pseudo-labels can only widen the selector, which errs towards unknown. */
function ciliumSelector(field: Field): Selector {
  const requirements = readSelector(field)
    .requirements.map((requirement) => ({ ...requirement, key: requirement.key.replace(/^(k8s|any):/, '') }))
    .filter(({ key }) => !/^io\.(cilium|kubernetes)\.|:/.test(key));
  return { requirements, field };
}

/** Only equalities joined by `&&` are understood. Anything else could select any pod. */
function calicoSelector(field: Field): Selector {
  const text = field.text() ?? '';
  const terms = /[|!]/.test(text.replaceAll('!=', '')) ? [] : text.split('&&');
  const equalities = terms.flatMap((term) => {
    const [, key, value] = /^\s*([\w./-]+)\s*==\s*['"]([^'"]*)['"]\s*$/.exec(term) ?? [];
    return key && value !== undefined && !key.startsWith('projectcalico.org/') ? [[key, value] as const] : [];
  });
  return selectorOf(Object.fromEntries(equalities), field);
}

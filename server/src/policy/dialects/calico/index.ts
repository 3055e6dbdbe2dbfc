import { selectorOf, type Selector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { Dialect } from '../../dialect';
import { DEFAULT_TIER, DIRECTIONS, type Direction, type Policy, type Section } from '../../policy';
import { doubtPolicy, putInDoubt } from '../../unread';
import { POLICY_TYPE } from '../kubernetes/write';

export const calico: Dialect = {
  kinds: ['NetworkPolicy', 'GlobalNetworkPolicy'].flatMap((kind) =>
    ['projectcalico.org', 'crd.projectcalico.org'].map((group) => ({
      type: `${kind}.${group}`,
      noun: 'Calico policy',
    })),
  ),
  lower: (resource) => [outlinePolicy(resource)],
};

/** Reads just enough to know which pods and directions it could decide. */
function outlinePolicy(resource: Resource): Policy {
  const spec = resource.root.get('spec');
  const [types, field] = [spec.get('types').texts(), spec.get('selector')];
  const written = DIRECTIONS.filter((direction) =>
    types.length > 0 ? types.includes(POLICY_TYPE[direction]) : spec.get(direction).items().length > 0,
  );
  const sectionOf = (direction: Direction): Section | undefined =>
    (written.length > 0 ? written : ['ingress']).includes(direction)
      ? { rules: [], isolates: true, cause: field, rulesAt: undefined }
      : undefined;
  const rules = DIRECTIONS.flatMap((direction) => spec.get(direction).items());
  // A tier of its own ends in a deny before NetworkPolicy is consulted.
  const canDeny = spec.get('tier').exists || rules.some((rule) => rule.get('action').text() !== 'Allow');
  const scope = resource.namespace || { requirements: [], field };
  const policy: Policy = {
    resource,
    name: resource.name,
    subject: { kind: 'pods', resource, podSelector: outlineSelector(field), scope, field },
    tier: DEFAULT_TIER,
    order: -Infinity,
    ingress: sectionOf('ingress'),
    egress: sectionOf('egress'),
  };
  const doubt = doubtPolicy(resource, 'JobNet does not evaluate this kind', 'Check its connections in a cluster.');
  return putInDoubt(policy, doubt, canDeny ? ['allow', 'deny'] : ['allow']);
}

/** Only equalities joined by `&&` are understood. Anything else could select any pod. */
function outlineSelector(field: Field): Selector {
  const text = field.text() ?? '';
  const terms = /[|!]/.test(text.replaceAll('!=', '')) ? [] : text.split('&&');
  const equalities = terms.flatMap((term) => {
    const [, key, value] = /^\s*([\w./-]+)\s*==\s*['"]([^'"]*)['"]\s*$/.exec(term) ?? [];
    return key && value !== undefined && !key.startsWith('projectcalico.org/') ? [[key, value] as const] : [];
  });
  return selectorOf(Object.fromEntries(equalities), field);
}

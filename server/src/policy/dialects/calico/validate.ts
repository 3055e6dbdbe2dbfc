/** What Calico's API server would reject, and what the CRDs or Felix would of an object that is stored directly. */
import { misplaced, rejected, type Check, type Problem } from '../../../kubernetes/validation/problem';
import { anything, distinct, isUnknown, listOf, oneOf, text } from '../../../kubernetes/validation/shapes';
import { checkSlippedKeys } from '../../../kubernetes/validation/slipped-keys';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import { isGlobal, isStoredDirectly } from './kinds';
import { BUILT_IN_TIERS } from './order';
import { HOST_SWITCHES } from './read';
import { addressOrRange, flag, number, openStruct, plainly } from './shapes';
import { ruleList, selectorWithout, type Strictness } from './validate-rules';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const POLICY_NAME = new RegExp(`^${LABEL}(\\.${LABEL})?$|^(knp|ossg)\\.default\\.`);

const policyName = text((name) =>
  POLICY_NAME.test(name) ? undefined : 'can only have lower-case letters, digits and dashes, and one dot after a tier',
);

const networkSet = openStruct({ nets: listOf(addressOrRange), allowedEgressDomains: listOf(text()) });
const tier = openStruct({ order: number, defaultAction: oneOf('Deny', 'Pass') });

const SPEC_KEYS = [
  ...['selector', 'namespaceSelector', 'serviceAccountSelector', 'podSelector', 'types', 'ingress', 'egress'],
  ...['order', 'tier', 'applyOnForward', ...HOST_SWITCHES, 'nets', 'defaultAction'],
];

const POLICY_SPECS = [false, true].map((isGlobal) =>
  [false, true].map((isServed) => policySpec({ isGlobal, isServed })),
);

export function validate(resource: Resource): readonly Problem[] {
  const problems: Problem[] = [];
  const { kind, root } = resource;
  const [spec, name, isServed] = [root.get('spec'), root.get('metadata', 'name'), !isStoredDirectly(resource)];
  checkSlippedKeys(root, SPEC_KEYS, problems);
  if (kind === 'Tier') checkTier(resource, problems);
  else if (kind.endsWith('NetworkSet')) networkSet(spec, problems);
  else if (/^(Staged)?(Global)?NetworkPolicy$/.test(kind)) {
    POLICY_SPECS[Number(isGlobal(resource))]?.[Number(isServed)]?.(spec, problems);
    if (isServed && name.exists) policyName(name, problems);
  }
  return isServed ? problems : problems.map(blameFelix);
}

/** Which of the two refuses it depends on the release. */
function blameFelix(problem: Problem): Problem {
  return { ...problem, message: problem.message.replace(/^The API server rejects/, 'Calico rejects or ignores') };
}

function policySpec(strictness: Strictness): Check {
  const selector = selectorWithout('global', strictness);
  const onlyGlobal = (check: Check): Check =>
    strictness.isGlobal ? check : misplaced('only a GlobalNetworkPolicy has this field');
  return openStruct(
    {
      selector,
      types: listOf(oneOf('Ingress', 'Egress'), strictness.isServed ? plainly(distinct()) : undefined),
      ingress: ruleList('ingress', strictness),
      egress: ruleList('egress', strictness),
      order: number,
      tier: text(),
      serviceAccountSelector: selector,
      performanceHints: listOf(anything),
      namespaceSelector: onlyGlobal(selector),
      preDNAT: onlyGlobal(flag),
      doNotTrack: onlyGlobal(flag),
      applyOnForward: onlyGlobal(flag),
    },
    { confusions: { podSelector: 'selector', policyTypes: 'types' }, whole: checkHostSwitches },
  );
}

function checkHostSwitches(spec: Field, problems: Problem[]): void {
  const [first, second] = HOST_SWITCHES.map((key) => spec.get(key)).filter((field) => field.boolean() === true);
  if (!first) return;
  const hasEgress = spec.get('egress').items().length > 0 || spec.get('types').texts().includes('Egress');
  if (second) problems.push(rejected(second, `it cannot be set together with ${first.key}`));
  else if (first.key === 'preDNAT' && hasEgress) problems.push(rejected(first, 'such a policy cannot have egress'));
  else if (!spec.get('applyOnForward').boolean()) problems.push(rejected(first, 'it needs "applyOnForward: true"'));
}

function checkTier({ name, root }: Resource, problems: Problem[]): void {
  const [order, action] = [root.get('spec', 'order'), root.get('spec', 'defaultAction')];
  tier(root.get('spec'), problems);
  const builtIn = BUILT_IN_TIERS.get(name);
  if (builtIn?.tier.name !== name || problems.length > 0) return;
  const fixed = [
    [order, String(builtIn.tier.order)],
    [action, builtIn.isolates ? 'Deny' : 'Pass'],
  ] as const;
  for (const [field, value] of fixed) {
    if (field.exists && !isUnknown(field) && field.text() !== value)
      problems.push(rejected(field, `for this tier it has to be ${value}`));
  }
}

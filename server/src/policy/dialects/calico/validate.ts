/**
 * Finds what Calico's API server would reject or, in an object that is stored directly, what the CRDs or Felix would.
 */
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import { SPEC_FIELDS } from '../../../kubernetes/validation/network-policy';
import { rejectAsMisplaced, rejectField, type Check, type Problem } from '../../../kubernetes/validation/problem';
import {
  describeKind,
  distinct,
  flag,
  isTemplated,
  listOf,
  oneOf,
  openStruct,
  text,
  unchecked,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import { checkSlippedKeys } from '../../../kubernetes/validation/slipped-keys';
import type { Field } from '../../../manifests/field';
import { isClusterScoped, type Resource } from '../../../manifests/resource';
import type { KindSchema } from '../../../manifests/schema';
import { API_VERSIONS, isGlobal, isStoredDirectly } from './kinds';
import { BUILT_IN_TIERS } from './order';
import { HOST_SWITCHES } from './read';
import { addressOrRange, number, plainly } from './shapes';
import { ruleList, selectorWithout, type Strictness } from './validate-rules';

type Fields = Readonly<Record<string, Check>>;

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const POLICY_NAME = new RegExp(`^${LABEL}(\\.${LABEL})?$|^(knp|ossg)\\.default\\.`);

const policyName = text((name) =>
  POLICY_NAME.test(name) ? undefined : 'can only have lower-case letters, digits and dashes, and one dot after a tier',
);

const networkSet = openStruct({
  nets: withHelp('The addresses and ranges in the set.', listOf(addressOrRange)),
  allowedEgressDomains: listOf(text()),
});
const tier = openStruct({
  order: withHelp('Tiers with a lower number decide first.', number),
  defaultAction: withHelp('What happens when its policies select a pod and no rule matches.', oneOf('Deny', 'Pass')),
});

const SPEC_KEYS = [
  ...['selector', 'namespaceSelector', 'serviceAccountSelector', 'podSelector', 'types', 'ingress', 'egress'],
  ...['order', 'tier', 'applyOnForward', ...HOST_SWITCHES, 'nets', 'defaultAction'],
];

/** The checks of a policy's spec that have been needed so far, by strictness. */
const specChecks = new Map<string, Check>();

export function buildSchemas(): KindSchema[] {
  const stagedAction = withHelp(
    'The change to try out. Set unless it says otherwise. Delete takes no rules.',
    oneOf('Set', 'Delete', 'Learn', 'Ignore'),
  );
  const specOf = (isGlobal: boolean, moreFields?: Fields): Check =>
    withHelp(SPEC_HELP, makeSpecCheck({ isGlobal, isServed: true }, moreFields));
  const addresses = withHelp('The addresses.', networkSet);
  const kinds = [
    ['NetworkPolicy', "Calico's policy, with ordered rules that can also deny.", specOf(false)],
    ['GlobalNetworkPolicy', "Calico's policy for pods of any namespace, or for hosts.", specOf(true)],
    ['NetworkSet', 'Addresses that the Calico policies of a namespace select by label.', addresses],
    ['GlobalNetworkSet', 'Addresses that any Calico policy can select by label.', addresses],
    [
      'Tier',
      'A group of Calico policies that decides before or after others.',
      withHelp('Its place in the order.', tier),
    ],
    ['StagedNetworkPolicy', "Logs what Calico's NetworkPolicy would do.", specOf(false, { stagedAction })],
    ['StagedGlobalNetworkPolicy', 'Logs what a GlobalNetworkPolicy would do.', specOf(true, { stagedAction })],
    [
      'StagedKubernetesNetworkPolicy',
      'Logs what a NetworkPolicy of Kubernetes would do.',
      withHelp(SPEC_HELP, openStruct({ ...SPEC_FIELDS, stagedAction })),
    ],
  ] as const;
  return API_VERSIONS.flatMap((apiVersion) =>
    kinds.map(([kind, help, spec]) =>
      describeKind(apiVersion, kind, help, objectWith({ spec }, isClusterScoped(kind) ? 'cluster' : 'namespaced')),
    ),
  );
}

export function validateCalico(resource: Resource): readonly Problem[] {
  const problems: Problem[] = [];
  const { kind, root } = resource;
  const [spec, name, isServed] = [root.get('spec'), root.get('metadata', 'name'), !isStoredDirectly(resource)];
  checkSlippedKeys(root, SPEC_KEYS, problems);
  if (kind === 'Tier') checkTier(resource, problems);
  else if (kind.endsWith('NetworkSet')) networkSet(spec, problems);
  else if (/^(Staged)?(Global)?NetworkPolicy$/.test(kind)) {
    getSpecCheck({ isGlobal: isGlobal(resource), isServed })(spec, problems);
    if (isServed && name.exists) policyName(name, problems);
  }
  return isServed ? problems : problems.map(blameFelix);
}

/** Rewords a problem of a stored object. Whether the CRD rejects it or Felix ignores it depends on the release. */
function blameFelix(problem: Problem): Problem {
  return { ...problem, message: problem.message.replace(/^The API server rejects/, 'Calico rejects or ignores') };
}

function getSpecCheck(strictness: Strictness): Check {
  const key = `${strictness.isGlobal} ${strictness.isServed}`;
  const check = specChecks.get(key) ?? makeSpecCheck(strictness);
  specChecks.set(key, check);
  return check;
}

function makeSpecCheck(strictness: Strictness, moreFields: Fields = {}): Check {
  const selector = selectorWithout('global', strictness);
  const onlyGlobal = (check: Check): Check =>
    strictness.isGlobal ? check : rejectAsMisplaced('only a GlobalNetworkPolicy has this field');
  return openStruct(
    {
      selector: withHelp("The pods that the policy is for, as in app == 'web'. all() is every one.", selector),
      types: withHelp(
        'The directions in which these pods are closed to all that no rule admits.',
        listOf(oneOf('Ingress', 'Egress'), strictness.isServed ? plainly(distinct()) : undefined),
      ),
      ingress: withHelp(
        'Rules for incoming connections. The first that matches decides.',
        ruleList('ingress', strictness),
      ),
      egress: withHelp(
        'Rules for outgoing connections. The first that matches decides.',
        ruleList('egress', strictness),
      ),
      order: withHelp('Policies with a lower number decide first. A NetworkPolicy of Kubernetes has 1000.', number),
      tier: withHelp('The Tier that it belongs to. "default" unless it says otherwise.', text()),
      serviceAccountSelector: withHelp('Limits it to pods whose service account matches.', selector),
      performanceHints: withHelp(
        'Asks Felix to prepare the policy ahead of need.',
        listOf(unchecked(oneOf('AssumeNeededOnEveryNode'))),
      ),
      namespaceSelector: onlyGlobal(withHelp('Limits it to the namespaces that match.', selector)),
      preDNAT: onlyGlobal(withHelp('For hosts: decides before addresses are translated.', flag)),
      doNotTrack: onlyGlobal(withHelp('For hosts: decides without tracking connections.', flag)),
      applyOnForward: onlyGlobal(withHelp('For hosts: also decides what they forward.', flag)),
      ...moreFields,
    },
    { confusions: { podSelector: 'selector', policyTypes: 'types' }, whole: checkHostSwitches },
  );
}

function checkHostSwitches(spec: Field, problems: Problem[]): void {
  const [first, second] = HOST_SWITCHES.map((key) => spec.get(key)).filter((field) => field.boolean() === true);
  if (!first) return;
  const hasEgress = spec.get('egress').items().length > 0 || spec.get('types').texts().includes('Egress');
  if (second) problems.push(rejectField(second, `it cannot be set together with ${first.key}`));
  else if (first.key === 'preDNAT' && hasEgress) problems.push(rejectField(first, 'such a policy cannot have egress'));
  else if (!spec.get('applyOnForward').boolean()) problems.push(rejectField(first, 'it needs "applyOnForward: true"'));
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
    if (field.exists && !isTemplated(field) && field.text() !== value)
      problems.push(rejectField(field, `for this tier it has to be ${value}`));
  }
}

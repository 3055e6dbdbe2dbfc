import { setField, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { dropUnknown } from '../../manifests/unknown';
import { isPort, MAX_PORT, PROTOCOLS } from '../ports';
import { portName } from './formats';
import { ipBlock } from './ip-block';
import { selector } from './labels';
import { objectWith, SPEC_HELP } from './metadata';
import { makeFix, rejectField, warnOfField, type Check, type Problem } from './problem';
import { describeKind, integer, isTemplated, listOf, oneOf, struct, suggestUnquoting, text, withHelp } from './shapes';

const portNumber = integer(1, MAX_PORT);
const namedPort = text(portName, repairPort);

export const PORT_FIELDS = {
  port: withHelp('A port of the pod, not of its Service, by number or name.', (field, problems) =>
    (field.string() === undefined ? portNumber : namedPort)(field, problems),
  ),
  protocol: withHelp('TCP unless it says otherwise.', oneOf(...PROTOCOLS)),
  endPort: withHelp('The last port of a range that starts at "port".', portNumber),
};

const port = struct(PORT_FIELDS, { whole: checkRange });

const ports = withHelp('The ports that the rule is for. Without it, all of them.', listOf(port));

export const PEER_FIELDS = {
  podSelector: withHelp(
    "Pods by their labels: in the policy's namespace, unless namespaceSelector is beside it.",
    selector,
  ),
  namespaceSelector: withHelp('Namespaces by their labels. Beside podSelector, both must match.', selector),
  ipBlock: withHelp('A range of addresses, for what is no pod.', ipBlock),
};

/** The keys of a peer that cannot stand together: selectors can, and any other key stands alone. */
export function listPeerRivals(fields: Readonly<Record<string, Check>>): string[][] {
  const [selectors, keys] = [['podSelector', 'namespaceSelector'], Object.keys(fields)];
  return selectors.map((one) => keys.filter((key) => key === one || !selectors.includes(key)));
}

const peer = struct(PEER_FIELDS, { whole: checkPeer, rivals: listPeerRivals(PEER_FIELDS) });

/** The checks of a NetworkPolicy's rule lists, which some custom resources embed. */
export const RULE_LISTS = { ingress: makeRuleListCheck('from', peer), egress: makeRuleListCheck('to', peer) } as const;

export const SPEC_FIELDS = {
  podSelector: withHelp('The pods of this namespace that the policy is for.', selector),
  policyTypes: withHelp(
    'The directions in which these pods are closed to all that no rule admits.',
    listOf(oneOf('Ingress', 'Egress'), checkTypeCount),
  ),
  ...RULE_LISTS,
};

export const networkPolicy = policyWith(SPEC_FIELDS);

export const NETWORK_POLICY_SCHEMA = describeKind(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'Isolates pods, and lists the connections that they still allow.',
  networkPolicy,
);

export function policyWith(specFields: Readonly<Record<string, Check>>): Check {
  const spec = struct(specFields, { confusions: { selector: 'podSelector', types: 'policyTypes' } });
  return objectWith({ spec: withHelp(SPEC_HELP, spec) }, 'namespaced');
}

export function makeRuleListCheck(peersKey: 'from' | 'to', eachPeer: Check): Check {
  const [opposite, peersHelp, rulesHelp] =
    peersKey === 'from'
      ? ['to', 'Who may connect. Any one peer is enough. Without it, anyone.', 'The connections that the pods accept.']
      : ['from', 'Where the pods may connect. Without it, anywhere.', 'The connections that the pods may make.'];
  const rule = struct(
    { [peersKey]: withHelp(peersHelp, listOf(eachPeer)), ports },
    { confusions: { [opposite]: peersKey } },
  );
  return withHelp(rulesHelp, listOf(rule));
}

function repairPort(field: Field, value: string): Fix | undefined {
  if (isPort(field.integer())) return suggestUnquoting(field);
  const [first, last] = /^(\d+)-(\d+)$/.exec(value)?.slice(1).map(Number) ?? [];
  const endPort = field.parent?.get('endPort');
  if (!endPort || endPort.exists || !isPort(first) || !isPort(last) || first > last) return undefined;
  return makeFix('Write the range with endPort', setField(field, first), setField(endPort, last));
}

function checkRange(field: Field, problems: Problem[]): void {
  const [start, end] = [field.get('port'), field.get('endPort')];
  if (!end.exists || isTemplated(start) || isTemplated(end)) return;
  const first = dropUnknown(start.integer());
  if (first === undefined) problems.push(rejectField(end, 'a range needs a number in "port" to start from'));
  else if ((dropUnknown(end.integer()) ?? first) < first)
    problems.push(rejectField(end, `it is below the port, ${first}`));
}

function checkPeer(field: Field, problems: Problem[]): void {
  const [pods, namespaces, block] = [field.get('podSelector'), field.get('namespaceSelector'), field.get('ipBlock')];
  const hasSelector = [pods, namespaces].some((part) => part.exists && !isTemplated(part));
  if (block.exists) {
    if (hasSelector && !isTemplated(block)) problems.push(rejectField(block, 'it cannot share a peer with a selector'));
  } else if (!pods.exists && !namespaces.exists) {
    const blank = [pods, namespaces].find(({ node }) => node);
    const reason = blank
      ? `a blank "${blank.key}" counts as absent, which leaves the peer empty. Write {} to select everything`
      : 'a peer needs a podSelector, a namespaceSelector or an ipBlock';
    problems.push(rejectField(field, reason));
  } else if (namespaces.node && !namespaces.exists) {
    const message = `A blank "namespaceSelector" counts as absent, so this peer selects only pods of the policy's own namespace. Write {} for all namespaces.`;
    problems.push(warnOfField(namespaces, message));
  }
}

function checkTypeCount(field: Field, problems: Problem[]): void {
  if (field.items().length > 2) problems.push(rejectField(field, 'it can have at most two entries'));
}

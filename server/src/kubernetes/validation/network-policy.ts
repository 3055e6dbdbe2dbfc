import { set, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { dropUnknown } from '../../manifests/unknown';
import { isPort, MAX_PORT, PROTOCOLS } from '../ports';
import { portName } from './formats';
import { ipBlock } from './ip-block';
import { selector } from './labels';
import { objectWith } from './metadata';
import { fixOf, rejected, treacherous, type Check, type Problem } from './problem';
import { integer, isUnknown, listOf, oneOf, struct, text, unquote } from './shapes';

const portNumber = integer(1, MAX_PORT);
const namedPort = text(portName, repairPort);

const port = struct(
  {
    port: (field, problems) => (field.string() === undefined ? portNumber : namedPort)(field, problems),
    endPort: portNumber,
    protocol: oneOf(...PROTOCOLS),
  },
  { whole: checkRange },
);

const peer = struct({ podSelector: selector, namespaceSelector: selector, ipBlock }, { whole: checkPeer });

/** The rule lists of a NetworkPolicy, which some custom resources embed. */
export const RULE_LISTS = {
  ingress: listOf(struct({ from: listOf(peer), ports: listOf(port) }, { confusions: { to: 'from' } })),
  egress: listOf(struct({ to: listOf(peer), ports: listOf(port) }, { confusions: { from: 'to' } })),
} as const;

const spec = struct(
  { podSelector: selector, policyTypes: listOf(oneOf('Ingress', 'Egress'), checkTypeCount), ...RULE_LISTS },
  { confusions: { selector: 'podSelector', types: 'policyTypes' } },
);

export const networkPolicy: Check = objectWith({ spec }, 'namespaced');

function repairPort(field: Field, value: string): Fix | undefined {
  if (isPort(field.integer())) return unquote(field);
  const [first, last] = /^(\d+)-(\d+)$/.exec(value)?.slice(1).map(Number) ?? [];
  const endPort = field.parent?.get('endPort');
  if (!endPort || endPort.exists || !isPort(first) || !isPort(last) || first > last) return undefined;
  return fixOf('Write the range with endPort', set(field, first), set(endPort, last));
}

function checkRange(field: Field, problems: Problem[]): void {
  const [start, end] = [field.get('port'), field.get('endPort')];
  if (!end.exists || isUnknown(start) || isUnknown(end)) return;
  const first = dropUnknown(start.integer());
  if (first === undefined) problems.push(rejected(end, 'a range needs a number in "port" to start from'));
  else if ((dropUnknown(end.integer()) ?? first) < first)
    problems.push(rejected(end, `it is below the port, ${first}`));
}

function checkPeer(field: Field, problems: Problem[]): void {
  const [pods, namespaces, block] = [field.get('podSelector'), field.get('namespaceSelector'), field.get('ipBlock')];
  const hasSelector = [pods, namespaces].some((part) => part.exists && !isUnknown(part));
  if (block.exists) {
    if (hasSelector && !isUnknown(block)) problems.push(rejected(block, 'it cannot share a peer with a selector'));
  } else if (!pods.exists && !namespaces.exists) {
    const blank = [pods, namespaces].find(({ node }) => node);
    const reason = blank
      ? `a blank "${blank.key}" counts as absent, which leaves the peer empty. Write {} to select everything`
      : 'a peer needs a podSelector, a namespaceSelector or an ipBlock';
    problems.push(rejected(field, reason));
  } else if (namespaces.node && !namespaces.exists) {
    const message = `A blank "namespaceSelector" counts as absent, so this peer selects only pods of the policy's own namespace. Write {} for all namespaces.`;
    problems.push(treacherous(namespaces, message));
  }
}

function checkTypeCount(field: Field, problems: Problem[]): void {
  if (field.items().length > 2) problems.push(rejected(field, 'it can have at most two entries'));
}

import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { describeSelector, type Selector } from '../../kubernetes/selector';
import type { Peer, Policy, PolicyPort } from '../../model/policies/policy';
import { code, joined, md, type Markdown } from '../markdown';
import { ruleAt } from '../policy-rules';
import type { Place } from '../view';

const MOST_NAMED = 6;

const VERBS = {
  allow: 'Allows',
  deny: 'Denies',
  pass: 'Leaves it to later tiers to decide on',
};

/** One sentence on who may connect to what. */
export function ruleHover(place: Place): Markdown | undefined {
  const found = ruleAt(place);
  if (!found) return undefined;
  const { policy, direction, rule } = found;
  const subject = describePeer(policy.kind === 'cluster' ? policy.subject : policy, policy);
  const peers = rule.peers.length > 0 ? anyOf(rule.peers.map((peer) => describePeer(peer, policy))) : md`anywhere`;
  const [from, to] = direction === 'ingress' ? [peers, subject] : [subject, peers];
  const action = policy.kind === 'cluster' ? policy[direction].find((each) => each === rule)?.action : undefined;
  return md`${VERBS[action ?? 'allow']} connections **from** ${from} **to** ${to} **on** ${describePorts(rule.ports)}.`;
}

function describePeer(peer: Omit<Peer, 'field'>, { resource }: Policy): Markdown {
  const { podSelector, namespaceSelector, block, networks, unresolved } = peer;
  if (unresolved) return unresolved === 'addresses' ? md`the nodes or domains listed` : md`a peer that cannot be read`;
  if (networks) return md`addresses in ${anyOf(networks.map(({ text }) => code(text)))}`;
  if (block) {
    const range = md`addresses in ${code(block.cidr.text)}`;
    return block.except.length > 0
      ? md`${range} (but not ${anyOf(block.except.map(({ text }) => code(text)))})`
      : range;
  }
  const pods = podSelector?.requirements.length ? md`pods with ${code(describeSelector(podSelector))}` : md`all pods`;
  return md`${pods} in ${namespaceSelector ? describeNamespaces(namespaceSelector) : md`namespace ${code(resource.namespace)}`}`;
}

function describeNamespaces(selector: Selector): Markdown {
  const [first, ...more] = selector.requirements;
  if (!first) return md`every namespace`;
  const isByName = more.length === 0 && first.key === NAMESPACE_NAME_LABEL && first.operator === 'In';
  return isByName
    ? md`namespace ${anyOf(first.values.map(code))}`
    : md`namespaces with ${code(describeSelector(selector))}`;
}

function describePorts(ports: readonly PolicyPort[]): Markdown {
  if (ports.length === 0) return md`all ports`;
  const numbers = PortSet.union(ports.map((port) => port.numbers));
  const named = ports.flatMap(({ name, protocol = 'TCP' }) =>
    name === undefined ? [] : [md`the ${protocol === 'TCP' ? '' : `${protocol} `}port named ${code(name)}`],
  );
  return anyOf(numbers.isEmpty && named.length > 0 ? named : [md`${String(numbers)}`, ...named]);
}

function anyOf(items: readonly Markdown[]): Markdown {
  const rest = items.length > MOST_NAMED ? [md`${items.length - MOST_NAMED} more`] : [];
  return joined([...items.slice(0, MOST_NAMED), ...rest], ' or ');
}

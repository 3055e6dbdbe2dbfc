import type { IpBlock } from '../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { describeSelector, type Selector } from '../../kubernetes/selector';
import { describeCondition } from '../../policy/condition';
import { describeParties, type Peer, type PolicyPort } from '../../policy/policy';
import { code, joinMarkdown, md, type Markdown } from '../markdown';
import { findRuleAt } from '../selectors/policy-rules';
import type { CursorPlace } from '../view';

const MOST_NAMED = 6;

const VERBS = {
  allow: 'Allows',
  deny: 'Denies',
  pass: 'Leaves it to later tiers to decide on',
};

/** One sentence on who may connect to what. */
export function findRuleHover(place: CursorPlace): Markdown | undefined {
  const found = findRuleAt(place);
  if (!found) return undefined;
  const { policy, direction, rule } = found;
  if (policy.doubt) return md`${policy.doubt.cause}`;
  const subject = describePeer(policy.subject);
  const narrowed = rule.onlyFor ? md`${subject} that are also ${renderAnyOf(rule.onlyFor.map(describePeer))}` : subject;
  const peers = rule.peers.length > 0 ? renderAnyOf(rule.peers.map(describePeer)) : md`anywhere`;
  const [from, to] = direction === 'ingress' ? [peers, narrowed] : [narrowed, peers];
  const excepted = rule.exceptPorts ? md`, except ${describePorts(rule.exceptPorts)}` : md``;
  const filter = rule.filters ? md` A proxy filters the ${rule.filters}.` : md``;
  return md`${VERBS[rule.action]} connections **from** ${from} **to** ${to} **on** ${describePorts(rule.ports)}${excepted}.${filter}`;
}

function describePeer(peer: Peer): Markdown {
  return joinMarkdown([describeOwnPart(peer), ...(peer.and ?? []).map(describePeer)], ' that are also ');
}

function describeOwnPart(peer: Peer): Markdown {
  switch (peer.kind) {
    case 'pods': {
      const { podSelector, scope, condition } = peer;
      const pods = podSelector?.requirements.length
        ? md`pods with ${code(describeSelector(podSelector))}`
        : md`all pods`;
      const where = typeof scope === 'string' ? md`namespace ${code(scope)}` : describeNamespaces(scope);
      return condition ? md`${pods} in ${where}, where ${code(describeCondition(condition))}` : md`${pods} in ${where}`;
    }
    case 'addresses':
      return md`addresses in ${renderAnyOf(peer.blocks.map(describeBlock))}`;
    case 'domains':
      return md`hosts named ${renderAnyOf(peer.patterns.map(({ text }) => code(text)))}`;
    case 'party':
      return md`${describeParties(peer)}`;
    case 'service':
      return typeof peer.service === 'string'
        ? md`the pods of Service ${code(peer.service)}`
        : md`the pods of Services with ${code(describeSelector(peer.service))}`;
    case 'unknown':
      return peer.isOutside ? md`addresses that the files do not show` : md`a peer that cannot be read`;
  }
}

function describeBlock({ cidr, except }: IpBlock): Markdown {
  const holes = except.map(({ text }) => code(text));
  return holes.length > 0 ? md`${code(cidr.text)} (but not ${renderAnyOf(holes)})` : code(cidr.text);
}

function describeNamespaces(selector: Selector): Markdown {
  const [first, ...more] = selector.requirements;
  if (!first) return md`every namespace`;
  const isByName = more.length === 0 && first.key === NAMESPACE_NAME_LABEL && first.operator === 'In';
  return isByName
    ? md`namespace ${renderAnyOf(first.values.map(code))}`
    : md`namespaces with ${code(describeSelector(selector))}`;
}

function describePorts(ports: readonly PolicyPort[]): Markdown {
  if (ports.length === 0) return md`all ports`;
  const numbers = PortSet.union(ports.map((port) => port.numbers));
  const named = ports.flatMap(({ name, protocol = 'TCP' }) =>
    name === undefined ? [] : [md`the ${protocol === 'TCP' ? '' : `${protocol} `}port named ${code(name)}`],
  );
  return renderAnyOf(numbers.isEmpty && named.length > 0 ? named : [md`${String(numbers)}`, ...named]);
}

function renderAnyOf(items: readonly Markdown[]): Markdown {
  const rest = items.length > MOST_NAMED ? [md`${items.length - MOST_NAMED} more`] : [];
  return joinMarkdown([...items.slice(0, MOST_NAMED), ...rest], ' or ');
}

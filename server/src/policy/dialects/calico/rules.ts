import type { Field } from '../../../manifests/field';
import { describeResource, type Resource } from '../../../manifests/resource';
import type { Action, Direction, Peer, PolicyRule, UnknownPeer } from '../../policy';
import { listItems, makeBlanketRule } from '../../unread';
import { listTemplatedPeers, listWholeRanges, makeRangesPeer, type CalicoContext } from './addresses';
import { listProtocols, matchesClientPort, readPorts } from './ports';
import { intersectPeers, readSide } from './sides';

export const PEER_SIDE = { ingress: 'source', egress: 'destination' } as const;
export const OWN_SIDE = { ingress: 'destination', egress: 'source' } as const;

const ACTIONS: readonly Action[] = ['allow', 'deny', 'pass'];

const RULE_KEYS = /^(action|ipVersion|protocol|notProtocol|icmp|notICMP|source|destination|http|metadata)$/;
const SIDE_KEYS =
  /^(nets|notNets|selector|notSelector|namespaceSelector|ports|notPorts|services|serviceAccounts|domains)$/;

/** Reads a list of rules. A rule that only logs decides nothing, and is left out. */
export function readRules(list: Field, direction: Direction, context: CalicoContext): PolicyRule[] {
  return listItems(list).flatMap((field) => {
    const templated = listTemplatedPeers(context.resource, [field]);
    if (templated.length > 0) return ACTIONS.map((action) => makeBlanketRule(action, field, templated));
    const written = field.get('action');
    const actions = ACTIONS.filter((action) => written.unknown ?? action === written.text()?.toLowerCase());
    if (actions.length === 0) return [];
    const match = readMatch(field, direction, context);
    return actions.map((action) => ({ action, ...match }));
  });
}

function readMatch(field: Field, direction: Direction, context: CalicoContext): Omit<PolicyRule, 'action'> {
  const peersAt = field.get(PEER_SIDE[direction]);
  const peers = intersectPeers(readSide(peersAt, context), readIpVersion(field, peersAt));
  const own = findDoubts(field, context.resource).reduce<Peer[]>(
    (all, doubt) => intersectPeers(all, [doubt]),
    readSide(field.get(OWN_SIDE[direction]), context),
  );
  const isIdle = listProtocols(field).length === 0 || matchesClientPort(field.get('source')) === 'no';
  const nobody: Peer[] = isIdle ? [{ kind: 'party', parties: [], field }] : [];
  const onlyFor = intersectPeers(own, nobody);
  return {
    peers,
    ...readPorts(field),
    onlyFor: onlyFor.length > 0 ? onlyFor : undefined,
    filters: field.get('http').exists ? 'requests' : undefined,
    field,
    peersAt,
  };
}

function readIpVersion(rule: Field, side: Field): Peer[] {
  const field = rule.get('ipVersion');
  const version = field.integer();
  if ((version !== 4 && version !== 6) || side.get('nets').items().length > 0) return [];
  return [makeRangesPeer(field, listWholeRanges([`ipv${version}`]))];
}

/** What may keep a rule from matching, whoever the two ends are. */
function findDoubts(rule: Field, resource: Resource): UnknownPeer[] {
  const doubt = (field: Field, what: string, remedy: string): UnknownPeer => ({
    kind: 'unknown',
    field,
    doubt: { cause: `A rule of ${describeResource(resource)} ${what}.`, remedy, at: field.keySpan },
  });
  const source = rule.get('source');
  const strangers = [
    ...rule.entries().filter(({ key }) => !RULE_KEYS.test(key)),
    ...[...source.entries(), ...rule.get('destination').entries()].filter(({ key }) => !SIDE_KEYS.test(key)),
  ];
  return [
    ...listTemplatedPeers(
      resource,
      ['action', 'protocol', 'notProtocol', 'ipVersion'].map((key) => rule.get(key)),
    ),
    ...strangers.map((field) =>
      doubt(field, `has the field "${field.key}", which JobNet does not know`, 'Check the connection in a cluster.'),
    ),
    ...(matchesClientPort(source) === 'unknown'
      ? [doubt(source, 'depends on the port of the client', "Put a server's ports under destination.")]
      : []),
  ];
}

/** Lowers the `source` or the `destination` of a rule. All of its fields have to hold. */
import { parseCidrs } from '../../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import type { Field } from '../../../manifests/field';
import { ACCOUNT_NAME, allOf, negateCondition, type Condition, type Holder } from '../../condition';
import type { Peer } from '../../policy';
import { makeUnplacedPeer } from '../../unread';
import {
  doubtMatch,
  findMatchingSets,
  listPeersOfSet,
  listTemplatedPeers,
  listUnreadRanges,
  listWholeRanges,
  makeHostsPeer,
  makeRangesPeer,
  narrowPeer,
  readDomains,
  readNets,
  selectsHosts,
  SET_TYPES,
  type CalicoContext,
} from './addresses';
import { isGlobal } from './kinds';
import { choosePods, isWritten, lowerSelector, requireLabel, type SelectorSubjects } from './selectors';

/** The peers of a source or destination, any of which may match. With none, it matches anything. */
export function readSide(side: Field, context: CalicoContext): Peer[] {
  const { resource } = context;
  if (side.unknown) return listTemplatedPeers(resource, [side]);
  const parts = [readSelectors(side, context), readNets(resource, side), readDomains(side.get('domains'))];
  return [...parts, readService(side, context)].reduce<Peer[]>((peers, part = []) => intersectPeers(peers, part), []);
}

/** The peers for the ends that match a peer of each list. An empty list sets no limit. */
export function intersectPeers(peers: readonly Peer[], limits: readonly Peer[]): Peer[] {
  if (peers.length === 0 || limits.length === 0) return [...peers, ...limits];
  return peers.flatMap((peer) => limits.map((limit) => narrowPeer(peer, [limit])));
}

function readService(side: Field, { resource }: CalicoContext): Peer[] {
  const field = side.get('services');
  if (!field.exists || field.unknown) return listTemplatedPeers(resource, [field]);
  const [service, namespace] = [field.get('name').text() ?? '', field.get('namespace').text() || resource.namespace];
  return [{ kind: 'service', service, namespace, limitsPorts: side.key === 'destination', field }];
}

function readSelectors(side: Field, context: CalicoContext): Peer[] {
  const { resource } = context;
  const [selector, namespaces] = [side.get('selector'), side.get('namespaceSelector')];
  const isPositive = isWritten(selector) || isWritten(namespaces) || namesAccounts(side.get('serviceAccounts'));
  if (!isPositive && !isWritten(side.get('notSelector'))) return [];
  const namespace = isGlobal(resource) || isWritten(namespaces) ? undefined : resource.namespace;
  const pods = choosePods(lowerSide(side, 'pods', context), resource, side, namespace);
  if (!isPositive && isGlobal(resource)) return withUnselected(pods, side.get('notSelector'), context);

  const confinement =
    namespace === undefined ? [] : [requireLabel('namespace', NAMESPACE_NAME_LABEL, 'In', [namespace], side)];
  const condition = allOf([lowerSide(side, 'others', context), ...confinement]);
  const field = isWritten(selector) ? selector : side;
  const sets = findMatchingSets(SET_TYPES, condition, context);
  const others = [
    ...sets.flatMap((set) => listPeersOfSet(set, field, resource)),
    ...(selectsHosts(condition, context) ? [makeHostsPeer(resource, field)] : []),
  ];
  const isForNoPod = /^\s*global\(\s*\)\s*$/.test(namespaces.text() ?? '');
  if (isForNoPod && sets.length + others.length === 0)
    others.push(makeUnplacedPeer(resource, field, 'global network sets or host endpoints'));
  return [isForNoPod || sets.length + others.length > 0 ? { ...pods, selectsOthers: true } : pods, ...others];
}

/** Adds the peers that are no pods. On its own, `notSelector` takes in every address that it does not name. */
function withUnselected(pods: Peer, field: Field, context: CalicoContext): Peer[] {
  const { resource } = context;
  const named = lowerSelector({ resource, field, of: 'pod', subjects: 'others' });
  const limits = findMatchingSets(SET_TYPES, named, context).flatMap((matched): Peer[] => {
    const nets = matched.set.root.get('spec', 'nets');
    const doubts = [...doubtMatch(matched, field, resource), ...listUnreadRanges(matched.set, nets)];
    return doubts.length > 0 ? doubts : [makeRangesPeer(field, listWholeRanges(), parseCidrs(nets.texts()))];
  });
  const outside: Peer[] = selectsHosts(named, context)
    ? [{ kind: 'party', parties: ['outside'], field }, makeHostsPeer(resource, field)]
    : [{ kind: 'party', parties: ['outside', 'nodes', 'api-server'], field }];
  return [pods, ...outside].map((peer) => narrowPeer(peer, limits));
}

function lowerSide(side: Field, subjects: SelectorSubjects, { resource }: CalicoContext): Condition {
  const lower = (field: Field, of: Holder): Condition => lowerSelector({ resource, field, of, subjects });
  const [excluded, accounts] = [side.get('notSelector'), side.get('serviceAccounts')];
  const names = accounts.get('names');
  const templated = listTemplatedPeers(resource, [accounts, names]);
  return allOf([
    lower(side.get('selector'), 'pod'),
    lower(side.get('namespaceSelector'), 'namespace'),
    // In a rule, Calico leaves `all()` as it is, and then it holds without a service account too.
    accounts.get('selector').text() === 'all()' ? allOf([]) : lower(accounts.get('selector'), 'account'),
    ...(isWritten(excluded) ? [negateCondition(lower(excluded, 'pod'))] : []),
    ...(names.items().length > 0 ? [requireLabel('account', ACCOUNT_NAME, 'In', names.texts(), names)] : []),
    ...templated.map(({ doubt }) => ({ test: 'unknown', doubt }) as const),
  ]);
}

function namesAccounts(accounts: Field): boolean {
  const names = accounts.get('names');
  return isWritten(accounts.get('selector')) || names.items().length > 0 || !!(accounts.unknown ?? names.unknown);
}

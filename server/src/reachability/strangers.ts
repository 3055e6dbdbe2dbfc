/** The ends that a peer of a rule would take in, and that no file need show. */
import { parseCidrs } from '../kubernetes/cidr';
import { isPositive, type Requirement, type Selector } from '../kubernetes/selector';
import type { Field } from '../manifests/field';
import type { Address, Endpoint, Pods } from '../model/endpoints';
import { makeAddress } from '../model/platform';
import type { Condition, Holder } from '../policy/condition';
import { listPodsPeers, listRules, type Peer, type PodQuery, type Policy } from '../policy/policy';
import { ELSEWHERE, imagineAccount, imagineAddresses, imaginePod, imagineSelected } from './witnesses';

/** A pod with no labels, in a namespace that has none either and that no policy names. */
export const [STRANGER] = imagineSelected({});

/** A public address that is reserved for documentation, so that no rule is likely to be for it in particular. */
export const PASSER_BY = makeAddress('any address', parseCidrs(['192.0.2.213']));

/** The most alternatives of one condition, since they multiply. */
const MOST_CHOICES = 16;
/** A range of /3 or wider. The public internet is written as a few of those, where a dialect has no exceptions. */
const WIDE_RANGE = /\/[0-3]$/;

/** Requirements that together meet a condition. */
type Alternative = readonly { readonly of: Holder; readonly requirement: Requirement }[];

/** Caches the imagined pods of each peer, since every pod group that a policy selects asks about the same peers. */
const IMAGINED = new WeakMap<Peer, readonly Pods[]>();

/** Caches imagined addresses. Telling ranges apart is quadratic, and many pods are under the same policies. */
const ADDRESSES = new WeakMap<Policy, { readonly among: readonly Policy[]; readonly addresses: readonly Address[] }>();

/**
 * The callers that a peer may take in. The peer may still rule some out.
 * @param peer Undefined for a rule that has none.
 * @param policies All the policies on the pods, whose ranges tell addresses apart.
 */
export function imagineCallers(peer: Peer | undefined, pods: Pods, policies: readonly Policy[]): readonly Endpoint[] {
  if (!peer) return [STRANGER, imaginePod(pods.namespace), ...imagineAddressesUnder(policies)];
  const parts = listPodsPeers([peer]);
  if (parts.length === 0)
    return peer.kind === 'addresses' || peer.kind === 'party' ? imagineAddressesUnder(policies) : [];
  const imagined = IMAGINED.get(peer) ?? imagineMatching(parts);
  IMAGINED.set(peer, imagined);
  return imagined;
}

/** For each way to meet all of some queries, the pod that has no more labels than it takes. */
export function imagineMatching(queries: readonly PodQuery[]): Pods[] {
  const field = queries[0]?.resource.root;
  if (!field) return [];
  const home = queries.map(({ scope }) => scope).find((scope) => typeof scope === 'string');
  const plain = queries.flatMap(({ podSelector, scope }): Alternative => [
    ...(podSelector?.requirements ?? []).map((requirement) => ({ of: 'pod' as const, requirement })),
    ...(typeof scope === 'object' ? scope.requirements : []).map((requirement) => ({
      of: 'namespace' as const,
      requirement,
    })),
  ]);
  const conditions = queries.flatMap(({ condition }) => condition ?? []);
  return findChoices({ test: 'all', parts: conditions }, true, field).map((choice) => {
    const selectorOf = (holder: Holder): Selector => ({
      requirements: [...plain, ...choice].flatMap(({ of, requirement }) => (of === holder ? requirement : [])),
      field,
    });
    const [pod] = imagineSelected({ podSelector: selectorOf('pod'), scope: home ?? selectorOf('namespace') });
    return imagineAccount(pod, selectorOf('account').requirements);
  });
}

/** Whether imagined pods stand for those of any namespace, whatever that is named or labelled. */
export function isInAnyNamespace({ namespace, namespaceLabels }: Pods): boolean {
  return namespace === ELSEWHERE && namespaceLabels?.all.length === 1;
}

/** Whether an imagined address stands for the internet at large, and not for a range that someone chose. */
export function isAnyAddress({ ranges }: Address): boolean {
  return ranges.every(({ text }) => WIDE_RANGE.test(text));
}

function imagineAddressesUnder(policies: readonly Policy[]): readonly Address[] {
  const among = policies.filter((policy) =>
    listRules(policy, 'ingress').some(({ peers }) => peers.some(namesAddresses)),
  );
  const last = among.at(-1);
  const known = last && ADDRESSES.get(last);
  if (known?.among.length === among.length && known.among.every((policy, at) => policy === among[at]))
    return known.addresses;
  const addresses = imagineAddresses(among.map((policy) => ({ ...policy, egress: undefined })));
  if (last) ADDRESSES.set(last, { among, addresses });
  return addresses;
}

function namesAddresses({ kind, and = [] }: Peer): boolean {
  return kind === 'addresses' || and.some(namesAddresses);
}

/** The sets of requirements that meet a condition or, if `isMet` is false, that fail it. */
function findChoices(condition: Condition, isMet: boolean, field: Field): Alternative[] {
  switch (condition.test) {
    case 'not':
      return findChoices(condition.part, !isMet, field);
    case 'all':
    case 'any': {
      const parts = condition.parts.map((part) => findChoices(part, isMet, field));
      if ((condition.test === 'any') === isMet) return parts.flat().slice(0, MOST_CHOICES);
      return parts.reduce(
        (sofar, part) => sofar.flatMap((left) => part.map((right) => [...left, ...right])).slice(0, MOST_CHOICES),
        [[]],
      );
    }
    case 'label': {
      const { of, requirement } = condition;
      // Having no label is enough for whatever asks for one to be absent.
      if (isPositive(requirement) !== isMet) return [[]];
      return [[{ of, requirement: { ...requirement, operator: requirement.values.length > 0 ? 'In' : 'Exists' } }]];
    }
    case 'unknown':
      return [[]];
    default: {
      const { of, key, value } = condition;
      return [isMet ? [{ of, requirement: { key, operator: 'In', values: [value], field } }] : []];
    }
  }
}

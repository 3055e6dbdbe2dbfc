/** The ends between which two models are compared: their pod groups, and whoever else their policies speak of. */
import { cidrs, includes, type Cidr } from '../kubernetes/cidr';
import { addedLabels, Labels, NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import type { Requirement } from '../kubernetes/selector';
import { ANY, isLiteral, placeholder } from '../manifests/placeholders';
import type { Endpoint, PodGroup, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import { address, standIn } from '../model/platform';
import { DIRECTIONS, NETWORK_POLICY, type Peer, type Policy } from '../model/policies/policy';
import { rulesOf, selectionsOf, type Selection } from '../model/selections';
import { compareText, groupBy, unique, uniqueBy } from '../util/collections';

/** The namespace of a stranger that is in none of those that the workspace names. */
export const ELSEWHERE = 'any-other-namespace';
export const EVERY_ADDRESS = '0.0.0.0/0';

const SOME_VALUE = placeholder('value');

/** What says where a value was written, and has no bearing on a verdict. */
const PROVENANCE = new Set(['field', 'resource', 'origin', 'cause', 'rulesAt']);

export interface End {
  readonly id: string;
  /** None if it is not in that model, and several if it has alternatives. */
  readonly before: readonly Endpoint[];
  readonly after: readonly Endpoint[];
  /** Its connections with strangers and addresses matter too. */
  readonly isSubject: boolean;
  readonly isReplicated: boolean;
  /** Its labels, its ports or its policies differ. */
  readonly isChanged: boolean;
}

export type GroupFilter = (group: PodGroup) => boolean;

export function endsToCompare(before: Model, after: Model, isWanted: GroupFilter): End[] {
  const [older, newer] = [new Side(before, isWanted), new Side(after, isWanted)];
  const end = (id: string, was: Endpoint[], is: Endpoint[], isSubject: boolean, isReplicated = false): End => {
    const isChanged = older.fingerprint(was) !== newer.fingerprint(is);
    return { id, before: was, after: is, isSubject, isReplicated, isChanged };
  };
  const groups = unique([...older.groups.keys(), ...newer.groups.keys()]).map((id) => {
    const [was, is] = [older.groups.get(id) ?? [], newer.groups.get(id) ?? []];
    const isReplicated = [...was, ...is].some(({ replicated }) => replicated);
    return end(id, was, is, true, isReplicated);
  });

  const [dropped, added] = [older.policiesNotIn(newer), newer.policiesNotIn(older)];
  const unmatched = [...older.unmatchedSelections(dropped), ...newer.unmatchedSelections(added)];
  const subjects = new Set(unmatched.filter(({ within }) => !within).map((each) => imaginedFor(each).id));
  // The template of a cluster-wide runtime is in no namespace that a stranger could share.
  const namespaces = [ELSEWHERE, ...older.namespaces, ...newer.namespaces].filter((namespace) => namespace !== ANY);
  const strangers = namespaces.map((namespace) => imagined(namespace, []));
  const outsiders = uniqueBy(
    [...strangers, ...unmatched.map(imaginedFor), ...addressesIn([...older.policies, ...newer.policies])],
    ({ id }) => id,
  ).map((each) => end(each.id, [each], [each], subjects.has(each.id)));

  const byId = (a: End, b: End): number => compareText(a.id, b.id);
  return [...outsiders.sort(byId), ...groups.sort(byId)];
}

class Side {
  readonly groups;
  readonly policies: readonly Policy[];
  readonly namespaces: readonly string[];
  private readonly meanings = new Map<Policy, string>();

  constructor(
    private readonly model: Model,
    private readonly isWanted: GroupFilter,
  ) {
    const pods = model.allPods().filter(isWanted);
    const written = model.objects.ofType(NETWORK_POLICY);
    this.groups = groupBy(pods, ({ id }) => id);
    this.namespaces = unique([...pods, ...written].map(({ namespace }) => namespace));
    this.policies = unique([
      ...this.namespaces.flatMap((namespace) => model.policiesIn(namespace)),
      ...pods.flatMap((group) => model.policiesOn(group)),
    ]);
  }

  /** Everything about an end that a verdict can depend on. */
  fingerprint(ends: readonly Endpoint[]): string {
    const { model } = this;
    const pods = ends.filter((each) => each.kind === 'pods');
    const facts = pods.map((each) => [
      [each.labels, each.ports, each.hostNetwork, model.objects.namespaceLabels(each.namespace, each.resource)],
      model.policiesOn(each).map((policy) => this.meaningOf(policy)),
      model.config.cluster?.podCIDRs,
    ]);
    return withoutProvenance(facts);
  }

  policiesNotIn(other: Side): Policy[] {
    const theirs = new Set(other.policies.map((policy) => other.meaningOf(policy)));
    return this.policies.filter((policy) => !theirs.has(this.meaningOf(policy)));
  }

  /** Selectors for pods outside the workspace. Without a stand-in for those, a change to them would not show. */
  unmatchedSelections(policies: readonly Policy[]): Selection[] {
    return policies.flatMap(selectionsOf).filter((selection) => !this.model.selectsSome(selection, this.isWanted));
  }

  private meaningOf(policy: Policy): string {
    const meaning = this.meanings.get(policy) ?? withoutProvenance(policy);
    this.meanings.set(policy, meaning);
    return meaning;
  }
}

function withoutProvenance(value: unknown): string {
  return JSON.stringify(value, (key, item: unknown) => {
    if (PROVENANCE.has(key)) return undefined;
    return typeof item === 'bigint' ? String(item) : item;
  });
}

function imaginedFor({ scope, podSelector }: Selection): Pods {
  const namespace = typeof scope === 'string' ? scope : scope.requirements.find(namesNamespace)?.values[0];
  return imagined(namespace ?? ELSEWHERE, podSelector?.requirements ?? []);
}

function namesNamespace({ key, operator }: Requirement): boolean {
  return key === NAMESPACE_NAME_LABEL && operator === 'In';
}

/** A pod with just the labels that meet some requirements. */
function imagined(namespace: string, requirements: readonly Requirement[]): Pods {
  const entries = requirements
    .filter(({ key, operator }) => isLiteral(key) && (operator === 'In' || operator === 'Exists'))
    .map(({ key, values: [value = SOME_VALUE] }) => [key, value] as const);
  const labels = entries.map((entry) => entry.join('=')).sort(compareText);
  const id = ['pod', namespace, ...(labels.length > 0 ? [labels.join()] : [])].join(':');
  return standIn(id, namespace, Labels.NONE.with(addedLabels('the comparison', Object.fromEntries(entries))));
}

/** Policies treat alike all addresses of a range that lie in no smaller one, so one of them speaks for the rest. */
function addressesIn(policies: readonly Policy[]): Endpoint[] {
  const named = policies
    .flatMap(peersOf)
    .flatMap(({ block, networks = [] }) => (block ? [block.cidr, ...block.except] : networks));
  const ranges = uniqueBy([...cidrs([EVERY_ADDRESS]), ...named], ({ family, first, last }) =>
    [family, first, last].join(),
  );
  return ranges.flatMap((range) => {
    const holes = ranges.filter((other) => other !== range && includes(range, other));
    const free = firstOutside(range, holes);
    return free > range.last ? [] : [address(`ip:${range.text}`, [{ ...range, first: free, last: free }])];
  });
}

function firstOutside(range: Cidr, holes: readonly Cidr[]): bigint {
  return holes
    .toSorted((a, b) => Number(a.first - b.first))
    .reduce((next, { first, last }) => (first <= next && next <= last ? last + 1n : next), range.first);
}

function peersOf(policy: Policy): Peer[] {
  return DIRECTIONS.flatMap((direction) => rulesOf(policy, direction)).flatMap(({ peers }) => peers);
}

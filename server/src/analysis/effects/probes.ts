/** Chooses the connections that an edit can have changed, so that comparing them costs about what the edit does. */
import { toLabelMap } from '../../kubernetes/labels';
import { isPositive, matches } from '../../kubernetes/selector';
import type { Resource } from '../../manifests/resource';
import type { Endpoint, PodGroup, Pods } from '../../model/endpoints';
import { serializeMeaning } from '../../model/meaning';
import type { Model } from '../../model/model';
import { NODES } from '../../model/platform';
import {
  DIRECTIONS,
  listPodsPeers,
  listRules,
  type Direction,
  type PodQuery,
  type Policy,
  type PolicyRule,
} from '../../policy/policy';
import { PASSER_BY } from '../../reachability/strangers';
import { ELSEWHERE, imagineAddresses, imaginePod, imagineSelected } from '../../reachability/witnesses';
import { unique, uniqueBy } from '../../util/collections';
import { canMeet } from '../connections';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import { listExistingVersions, type BeforeAndAfter, type Change, type Revision } from './revision';

/** One direction of one connection, to be evaluated on both sides of an edit. */
export interface Probe {
  readonly direction: Direction;
  readonly subject: BeforeAndAfter<Pods>;
  readonly other: BeforeAndAfter<Endpoint>;
}

/** The probes for one changed policy or pod group. */
export interface ProbeSet {
  readonly probes: readonly Probe[];
  /** The selectors that the edit took away, and that matched no known pod. */
  readonly dropped: readonly PodQuery[];
  /** A policy that was not valid before the edit, and so was not in force. */
  readonly rejected?: Resource | undefined;
}

export class ProbePlanner {
  private readonly model: Model;

  /** @param isKnownElsewhere Whether a selector matches some pods of another environment. */
  constructor(
    private readonly revision: Revision,
    private readonly isKnownElsewhere: (query: PodQuery) => boolean,
  ) {
    this.model = revision.environment.model;
  }

  planProbeSets(): ProbeSet[] {
    const { policies, relabelled, namespaces } = this.revision;
    const ofPolicies = policies.map((change) => this.surveyPolicy(change));
    if (relabelled.length + namespaces.size === 0) return ofPolicies;
    const all = this.model.listAllPolicies();
    const strangers = [...namespaces.keys()].map((namespace) => asUnchanged(imaginePod(namespace)));
    const ofPods = [...relabelled, ...strangers].map((pods) => ({
      probes: [...this.planProbesAsSubject(pods, all), ...this.planProbesAsPeer(pods, all)],
      dropped: [],
    }));
    return [...ofPolicies, ...ofPods];
  }

  private surveyPolicy(change: Change<Policy>): ProbeSet {
    const versions = listExistingVersions(change);
    const subjects = dropRepeatedPairs(versions.flatMap((policy) => this.listSubjects(policy)));
    const probes = DIRECTIONS.flatMap((direction) => {
      const named = listChangedPeers(change, direction).flatMap((query) => this.listEnds(query, 'peer'));
      return subjects.flatMap((subject) => this.planProbes(subject, direction, named, versions));
    });
    const kept = new Set(listQueries(change.after).map(serializeMeaning));
    const dropped = listQueries(change.before).filter(
      (query) => !kept.has(serializeMeaning(query)) && asksForLabel(query) && !this.model.evidentlySelectsSome(query),
    );
    const wasRejected = change.before?.doubt !== undefined && change.after?.doubt === undefined;
    return { probes, dropped, rejected: wasRejected ? change.before.resource : undefined };
  }

  private planProbesAsSubject(pods: BeforeAndAfter<Pods>, all: readonly Policy[]): Probe[] {
    // The earlier labels of a namespace are gone from the model, so any cluster-wide policy may have selected it.
    const clusterWide = all.filter((policy) => typeof policy.subject.scope !== 'string');
    const policies = unique([
      ...this.model.listPoliciesOn(pods.before),
      ...this.model.listPoliciesOn(pods.after),
      ...clusterWide,
    ]);
    return DIRECTIONS.flatMap((direction) => {
      const named = policies
        .flatMap((policy) => listPeers(policy, direction))
        .flatMap((each) => this.listEnds(each, 'peer'));
      return this.planProbes(pods, direction, named, policies);
    });
  }

  private planProbesAsPeer(pods: BeforeAndAfter<Pods>, all: readonly Policy[]): Probe[] {
    const { namespace, resource } = pods.after;
    const changedKeys = this.revision.namespaces.get(namespace) ?? [];
    const isInScope = ({ scope, resource: from }: PodQuery): boolean =>
      scope === undefined ||
      this.model.inScope(scope, pods.after, from) !== 'no' ||
      (typeof scope !== 'string' && scope.requirements.some(({ key }) => changedKeys.includes(key)));
    const othersFor = (query: PodQuery): BeforeAndAfter<Pods>[] => {
      const { podSelector } = query;
      if (resource) {
        const maySelect = listExistingVersions(pods).some(
          ({ labels }) => !podSelector || matches(podSelector, labels) !== 'no',
        );
        return maySelect ? [pods] : [];
      }
      if (podSelector?.requirements.some(isPositive) && this.model.selectsSome({ ...query, scope: namespace }))
        return [];
      return [asUnchanged(imaginePod(namespace, toLabelMap(imagineSelected({ podSelector })[0].labels.all)))];
    };
    return all.flatMap((policy) =>
      DIRECTIONS.flatMap((direction) =>
        dropRepeatedPairs(listPeers(policy, direction).filter(isInScope).flatMap(othersFor)).flatMap((other) =>
          this.listSubjects(policy).map((subject) => ({ direction, subject, other })),
        ),
      ),
    );
  }

  /** The probes for one subject. An end that the changed rules do not name is treated like one of the witnesses. */
  private planProbes(
    subject: BeforeAndAfter<Pods>,
    direction: Direction,
    named: readonly BeforeAndAfter<Endpoint>[],
    changed: readonly Policy[],
  ): Probe[] {
    const { model } = this;
    const policies = unique([...changed, ...model.listPoliciesOn(subject.after)]);
    const witnesses = [
      ...imagineAddresses(policies),
      ...imagineHosts(policies, direction),
      ...(changed.some((policy) => namesNodes(policy, direction)) ? [NODES] : []),
      imagineSelected({})[0],
      imaginePod(subject.after.namespace),
      ...policies
        .flatMap((policy) => listPeers(policy, direction))
        .flatMap((query) => this.listWitnesses(query, 'peer')),
    ];
    return dropRepeatedPairs([...named, ...witnesses.map(asUnchanged)])
      .filter(({ after }) => (after === subject.after ? isReplicated(after) : canMeet(after, subject.after, model)))
      .map((other) => ({ direction, subject, other }));
  }

  private listSubjects(policy: Policy): BeforeAndAfter<Pods>[] {
    return this.listEnds(policy.subject, 'subject');
  }

  private listEnds(query: PodQuery, use: 'subject' | 'peer'): BeforeAndAfter<Pods>[] {
    const isEvident = ({ hypothetical, labels }: PodGroup): boolean =>
      !hypothetical || !query.podSelector || matches(query.podSelector, labels) === 'yes';
    const groups = this.model.selectPods(query).filter(isEvident);
    return [...groups.map(this.revision.versionsOf), ...this.listWitnesses(query, use).map(asUnchanged)];
  }

  /** The imagined pods that stand for a selector. One that finds known pods by their labels needs no main witness. */
  private listWitnesses(query: PodQuery, use: 'subject' | 'peer'): Pods[] {
    const witnesses = imagineSelected(query);
    const isSpecific = query.podSelector?.requirements.some(isPositive) && witnesses[0].namespace !== ELSEWHERE;
    // The loose environment is only a part of the others, and a policy for pods that are not here does nothing here.
    const isShared = use === 'subject' || this.revision.environment.name === LOOSE_ENVIRONMENT;
    const isKnown =
      isSpecific && (this.model.evidentlySelectsSome(query) || (isShared && this.isKnownElsewhere(query)));
    return isKnown ? witnesses.slice(1).filter((each) => !this.isTwinOfKnown(each, query)) : witnesses;
  }

  private isTwinOfKnown({ labels, namespace }: Pods, query: PodQuery): boolean {
    return this.model.selectsSome(
      query,
      (group) =>
        group.namespace === namespace && labels.all.every(({ key, value }) => group.labels.get(key)?.value === value),
    );
  }
}

/** The peers of the rules that differ, or of all rules if the policy also changed in what it applies to. */
function listChangedPeers({ before, after }: Change<Policy>, direction: Direction): PodQuery[] {
  const frameOf = (policy: Policy | undefined): string =>
    serializeMeaning(policy && { ...policy, ingress: undefined, egress: policy[direction]?.isolates });
  const isSameFrame = frameOf(before) === frameOf(after);
  const onlyIn = (ours: Policy | undefined, theirs: Policy | undefined): PodQuery[] => {
    const shared = new Set(theirs && isSameFrame ? listRules(theirs, direction).map(serializeMeaning) : []);
    return ours ? listPeers(ours, direction, (rule) => !shared.has(serializeMeaning(rule))) : [];
  };
  return [...onlyIn(before, after), ...onlyIn(after, before)];
}

function listPeers(policy: Policy, direction: Direction, isWanted?: (rule: PolicyRule) => boolean): PodQuery[] {
  return listRules(policy, direction)
    .filter((rule) => isWanted?.(rule) ?? true)
    .flatMap(({ peers }) => listPodsPeers(peers));
}

/** One outside host for each name or pattern that the policies list. */
function imagineHosts(policies: readonly Policy[], direction: Direction): Endpoint[] {
  return policies
    .flatMap((policy) => listRules(policy, direction))
    .flatMap(({ peers }) => peers.flatMap((peer) => (peer.kind === 'domains' ? peer.patterns : [])))
    .map(({ text }) => ({ ...PASSER_BY, id: text, domain: text }));
}

function namesNodes(policy: Policy, direction: Direction): boolean {
  return listRules(policy, direction).some(({ peers }) =>
    peers.some((peer) => peer.kind === 'party' && peer.parties.includes('nodes')),
  );
}

function listQueries(policy: Policy | undefined): PodQuery[] {
  return policy ? [policy.subject, ...DIRECTIONS.flatMap((direction) => listPeers(policy, direction))] : [];
}

function asksForLabel({ podSelector, scope }: PodQuery): boolean {
  const byNamespace = typeof scope === 'object' ? scope.requirements : [];
  return [...(podSelector?.requirements ?? []), ...byNamespace].some(isPositive);
}

function isReplicated(end: Endpoint | PodGroup): boolean {
  return !('replicated' in end) || end.replicated;
}

function asUnchanged<T extends Endpoint>(end: T): BeforeAndAfter<T> {
  return { before: end, after: end };
}

function dropRepeatedPairs<T extends Endpoint>(ends: readonly BeforeAndAfter<T>[]): BeforeAndAfter<T>[] {
  return uniqueBy(ends, ({ after }) =>
    after.kind === 'pods' && after.resource
      ? after
      : after.id + serializeMeaning(after.kind === 'pods' && after.namespaceLabels),
  );
}

/** Chooses the connections that an edit can have changed, so that comparing them costs about what the edit does. */
import { toLabelMap } from '../../kubernetes/labels';
import { isPositive, matches } from '../../kubernetes/selector';
import type { Resource } from '../../manifests/resource';
import type { Endpoint, PodGroup, Pods } from '../../model/endpoints';
import { meaningOf } from '../../model/meaning';
import { type Model } from '../../model/model';
import { NODES } from '../../model/platform';
import {
  DIRECTIONS,
  podsPeersOf,
  rulesOf,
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
import { existingVersions, type Change, type Revision, type Versions } from './revision';

/** One direction of one connection, to be evaluated on both sides of an edit. */
export interface Probe {
  readonly direction: Direction;
  readonly subject: Versions<Pods>;
  readonly other: Versions<Endpoint>;
}

/** The probes for one changed policy or pod group. */
export interface Survey {
  readonly probes: readonly Probe[];
  /** The selectors that the edit took away, and that matched no known pod. */
  readonly dropped: readonly PodQuery[];
  /** A policy that was not valid before the edit, and so was not in force. */
  readonly rejected?: Resource | undefined;
}

export class Surveyor {
  private readonly model: Model;

  /** @param isKnownElsewhere Whether a selector takes some pods of another environment. */
  constructor(
    private readonly revision: Revision,
    private readonly isKnownElsewhere: (query: PodQuery) => boolean,
  ) {
    this.model = revision.environment.model;
  }

  surveys(): Survey[] {
    const { policies, relabelled, namespaces } = this.revision;
    const ofPolicies = policies.map((change) => this.surveyPolicy(change));
    if (relabelled.length + namespaces.size === 0) return ofPolicies;
    const all = this.model.everyPolicy();
    const strangers = [...namespaces.keys()].map((namespace) => unchanged(imaginePod(namespace)));
    const ofPods = [...relabelled, ...strangers].map((pods) => ({
      probes: [...this.probesAsSubject(pods, all), ...this.probesAsPeer(pods, all)],
      dropped: [],
    }));
    return [...ofPolicies, ...ofPods];
  }

  private surveyPolicy(change: Change<Policy>): Survey {
    const versions = existingVersions(change);
    const subjects = distinct(versions.flatMap((policy) => this.subjectsOf(policy)));
    const probes = DIRECTIONS.flatMap((direction) => {
      const named = changedPeers(change, direction).flatMap((query) => this.endsOf(query, 'peer'));
      return subjects.flatMap((subject) => this.probesOf(subject, direction, named, versions));
    });
    const kept = new Set(queriesOf(change.after).map(meaningOf));
    const dropped = queriesOf(change.before).filter(
      (query) => !kept.has(meaningOf(query)) && asksForLabel(query) && !this.model.evidentlySelectsSome(query),
    );
    const wasRejected = change.before?.doubt !== undefined && change.after?.doubt === undefined;
    return { probes, dropped, rejected: wasRejected ? change.before.resource : undefined };
  }

  private probesAsSubject(pods: Versions<Pods>, all: readonly Policy[]): Probe[] {
    // The earlier labels of a namespace are gone from the model, so any cluster-wide policy may have selected it.
    const clusterWide = all.filter((policy) => typeof policy.subject.scope !== 'string');
    const policies = unique([
      ...this.model.policiesOn(pods.before),
      ...this.model.policiesOn(pods.after),
      ...clusterWide,
    ]);
    return DIRECTIONS.flatMap((direction) => {
      const named = policies
        .flatMap((policy) => peersOf(policy, direction))
        .flatMap((each) => this.endsOf(each, 'peer'));
      return this.probesOf(pods, direction, named, policies);
    });
  }

  private probesAsPeer(pods: Versions<Pods>, all: readonly Policy[]): Probe[] {
    const { namespace, resource } = pods.after;
    const changedKeys = this.revision.namespaces.get(namespace) ?? [];
    const isInScope = ({ scope, resource: from }: PodQuery): boolean =>
      scope === undefined ||
      this.model.inScope(scope, pods.after, from) !== 'no' ||
      (typeof scope !== 'string' && scope.requirements.some(({ key }) => changedKeys.includes(key)));
    const othersFor = (query: PodQuery): Versions<Pods>[] => {
      const { podSelector } = query;
      if (resource) {
        const maySelect = existingVersions(pods).some(
          ({ labels }) => !podSelector || matches(podSelector, labels) !== 'no',
        );
        return maySelect ? [pods] : [];
      }
      if (podSelector?.requirements.some(isPositive) && this.model.selectsSome({ ...query, scope: namespace }))
        return [];
      return [unchanged(imaginePod(namespace, toLabelMap(imagineSelected({ podSelector })[0].labels.all)))];
    };
    return all.flatMap((policy) =>
      DIRECTIONS.flatMap((direction) =>
        distinct(peersOf(policy, direction).filter(isInScope).flatMap(othersFor)).flatMap((other) =>
          this.subjectsOf(policy).map((subject) => ({ direction, subject, other })),
        ),
      ),
    );
  }

  /** Whoever the changed rules do not name is treated like one of the witnesses of the rules on the subject. */
  private probesOf(
    subject: Versions<Pods>,
    direction: Direction,
    named: readonly Versions<Endpoint>[],
    changed: readonly Policy[],
  ): Probe[] {
    const { model } = this;
    const policies = unique([...changed, ...model.policiesOn(subject.after)]);
    const witnesses = [
      ...imagineAddresses(policies),
      ...imagineHosts(policies, direction),
      ...(changed.some((policy) => namesNodes(policy, direction)) ? [NODES] : []),
      imagineSelected({})[0],
      imaginePod(subject.after.namespace),
      ...policies.flatMap((policy) => peersOf(policy, direction)).flatMap((query) => this.witnessesOf(query, 'peer')),
    ];
    return distinct([...named, ...witnesses.map(unchanged)])
      .filter(({ after }) => (after === subject.after ? isReplicated(after) : canMeet(after, subject.after, model)))
      .map((other) => ({ direction, subject, other }));
  }

  private subjectsOf(policy: Policy): Versions<Pods>[] {
    return this.endsOf(policy.subject, 'subject');
  }

  private endsOf(query: PodQuery, use: 'subject' | 'peer'): Versions<Pods>[] {
    const isEvident = ({ hypothetical, labels }: PodGroup): boolean =>
      !hypothetical || !query.podSelector || matches(query.podSelector, labels) === 'yes';
    const groups = this.model.podsSelected(query).filter(isEvident);
    return [...groups.map(this.revision.versionsOf), ...this.witnessesOf(query, use).map(unchanged)];
  }

  /** A selector that asks for labels, and finds known pods by them, stands for those pods and needs no witness. */
  private witnessesOf(query: PodQuery, use: 'subject' | 'peer'): Pods[] {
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

/** The peers of the rules that differ. All of them, if the policy also changed in what it applies to. */
function changedPeers({ before, after }: Change<Policy>, direction: Direction): PodQuery[] {
  const frameOf = (policy: Policy | undefined): string =>
    meaningOf(policy && { ...policy, ingress: undefined, egress: policy[direction]?.isolates });
  const isSameFrame = frameOf(before) === frameOf(after);
  const onlyIn = (ours: Policy | undefined, theirs: Policy | undefined): PodQuery[] => {
    const shared = new Set(theirs && isSameFrame ? rulesOf(theirs, direction).map(meaningOf) : []);
    return ours ? peersOf(ours, direction, (rule) => !shared.has(meaningOf(rule))) : [];
  };
  return [...onlyIn(before, after), ...onlyIn(after, before)];
}

function peersOf(policy: Policy, direction: Direction, isWanted?: (rule: PolicyRule) => boolean): PodQuery[] {
  return rulesOf(policy, direction)
    .filter((rule) => isWanted?.(rule) ?? true)
    .flatMap(({ peers }) => podsPeersOf(peers));
}

/** One outside host for each name or pattern that the policies list. */
function imagineHosts(policies: readonly Policy[], direction: Direction): Endpoint[] {
  return policies
    .flatMap((policy) => rulesOf(policy, direction))
    .flatMap(({ peers }) => peers.flatMap((peer) => (peer.kind === 'domains' ? peer.patterns : [])))
    .map(({ text }) => ({ ...PASSER_BY, id: text, domain: text }));
}

function namesNodes(policy: Policy, direction: Direction): boolean {
  return rulesOf(policy, direction).some(({ peers }) =>
    peers.some((peer) => peer.kind === 'party' && peer.parties.includes('nodes')),
  );
}

function queriesOf(policy: Policy | undefined): PodQuery[] {
  return policy ? [policy.subject, ...DIRECTIONS.flatMap((direction) => peersOf(policy, direction))] : [];
}

function asksForLabel({ podSelector, scope }: PodQuery): boolean {
  const byNamespace = typeof scope === 'object' ? scope.requirements : [];
  return [...(podSelector?.requirements ?? []), ...byNamespace].some(isPositive);
}

function isReplicated(end: Endpoint | PodGroup): boolean {
  return !('replicated' in end) || end.replicated;
}

function unchanged<T extends Endpoint>(end: T): Versions<T> {
  return { before: end, after: end };
}

function distinct<T extends Endpoint>(ends: readonly Versions<T>[]): Versions<T>[] {
  return uniqueBy(ends, ({ after }) =>
    after.kind === 'pods' && after.resource
      ? after
      : after.id + meaningOf(after.kind === 'pods' && after.namespaceLabels),
  );
}

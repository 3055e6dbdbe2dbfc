/** The ends between which two models are compared: their pod groups, and whoever else their policies speak of. */
import { NAMESPACE_NAME_LABEL, toLabelMap } from '../../kubernetes/labels';
import { ANY } from '../../manifests/placeholders';
import { isPodGroup, type Endpoint, type PodGroup, type Pods } from '../../model/endpoints';
import { serializeMeaning } from '../../model/meaning';
import type { Model } from '../../model/model';
import { getApiServer, NODES } from '../../model/platform';
import { listSelections, type Selection } from '../../model/selections';
import { getServiceLabels } from '../../model/services';
import { DIRECTIONS, listRules, type Policy } from '../../policy/policy';
import { namePod } from '../../reachability/pod-names';
import { imagineMatching, PASSER_BY } from '../../reachability/strangers';
import { ELSEWHERE, imagineAddresses, imaginePod, imagineSelected } from '../../reachability/witnesses';
import { compareText, groupBy, unique, uniqueBy } from '../../util/collections';

export interface ComparedEnd {
  /** A renamed pod group goes by its new id. */
  readonly id: string;
  /** The end in each model: empty if it is not there, and several if it has alternatives. */
  readonly before: readonly Endpoint[];
  readonly after: readonly Endpoint[];
  /** The end's connections with strangers and addresses matter too. */
  readonly isSubject: boolean;
  /** The end stands for more than one pod or address, and so can have connections with itself. */
  readonly isReplicated: boolean;
  /** For an outside host, the name by which it is called. */
  readonly host?: string;
  /** The end's labels, ports or policies differ. */
  readonly isChanged: boolean;
  /** The end is only shown for an edit that opens nothing to the other ends. */
  readonly isSpare?: boolean;
}

export type GroupFilter = (group: PodGroup) => boolean;

export interface ComparedModels {
  readonly before: Model;
  readonly after: Model;
}

/** @param newIds The ids of renamed pod groups, by their old ids. */
export function listEndsToCompare(
  { before, after }: ComparedModels,
  isWanted: GroupFilter,
  newIds: ReadonlyMap<string, string>,
): ComparedEnd[] {
  const [older, newer] = [new VersionIndex(before, isWanted, newIds), new VersionIndex(after, isWanted)];
  const end = (id: string, was: Endpoint[], is: Endpoint[], isSubject: boolean, isReplicated = true): ComparedEnd => {
    const isChanged = older.makeFingerprint(was) !== newer.makeFingerprint(is);
    return { id, before: was, after: is, isSubject, isReplicated, isChanged };
  };
  const groups = unique([...older.groups.keys(), ...newer.groups.keys()]).map((id) => {
    const [was, is] = [older.groups.get(id) ?? [], newer.groups.get(id) ?? []];
    const isReplicated = [...was, ...is].some(({ replicated }) => replicated);
    return end(id, was, is, true, isReplicated);
  });

  const [dropped, added] = [older.listPoliciesNotIn(newer), newer.listPoliciesNotIn(older)];
  const unmatched = [...older.listUnmatchedSelections(dropped), ...newer.listUnmatchedSelections(added)];
  const subjects = new Set(
    unmatched
      .filter(({ within }) => !within)
      .flatMap(imaginePodsFor)
      .map(({ id }) => id),
  );
  // The template of a cluster-wide runtime is in no namespace that a stranger could share.
  const namespaces = [ELSEWHERE, ...older.namespaces, ...newer.namespaces].filter((namespace) => namespace !== ANY);
  const strangers = namespaces.map((namespace) => imaginePod(namespace));
  const inhabited = new Set(groups.flatMap(({ before: [was], after: [is] }) => (was && is ? findNamespace(is) : [])));
  const outsiders = uniqueBy(
    [...strangers, ...unmatched.flatMap(imaginePodsFor), ...imagineAddresses([...older.policies, ...newer.policies])],
    ({ id }) => id,
  ).map((each): ComparedEnd => {
    const outsider = end(each.id, [each], [each], subjects.has(each.id));
    // A policy for a whole namespace also changes what holds for the pods that are yet to come.
    return outsider.isChanged && inhabited.has(findNamespace(each)) ? { ...outsider, isSubject: true } : outsider;
  });

  const peers = [...dropped, ...added]
    .flatMap((policy) => DIRECTIONS.flatMap((direction) => listRules(policy, direction)))
    .flatMap((rule) => rule.peers.flatMap((peer) => [peer, ...(peer.and ?? [])]));
  const parties = peers.flatMap((peer) => (peer.kind === 'party' ? peer.parties : []));
  if (parties.includes('api-server'))
    outsiders.push(end('api-server', [getApiServer(before.config)], [getApiServer(after.config)], false));
  if (parties.includes('nodes')) outsiders.push(end('nodes', [NODES], [NODES], false));
  for (const text of unique(
    peers.flatMap((peer) => (peer.kind === 'domains' ? peer.patterns : [])).map((each) => each.text),
  ))
    outsiders.push({ ...end(`host:${text}`, [PASSER_BY], [PASSER_BY], false), host: text.replace(/\*+/g, 'any-name') });

  // A selector that gains or loses all its pods follows a workload that was added, removed or renamed.
  const isSteady = (each: Selection): boolean =>
    before.selectsSome(each, isWanted) === after.selectsSome(each, isWanted);
  const edited = [...dropped, ...added].flatMap(listSelections).filter(isSteady);
  const relabelled = older.namespaces.filter(
    (name) => newer.namespaces.includes(name) && older.describeLabelsOf(name) !== newer.describeLabelsOf(name),
  );
  const standing = relabelled.length > 0 ? unique([...older.policies, ...newer.policies]).flatMap(listSelections) : [];
  const imagined = [
    ...edited.map((selection) => ({ selection, pods: imaginePodsAround(selection) })),
    ...standing.map((selection) => ({ selection, pods: imaginePodsIn(relabelled, selection) })),
  ];
  const guarded = new Set(
    imagined.flatMap(({ selection, pods }) => (selection.within ? [] : pods.map(({ id }) => id))),
  );
  // A workload speaks for the pods that have just its labels.
  const twins = groups.flatMap(({ after }) =>
    after.flatMap((each) => (each.kind === 'pods' ? imaginePod(each.namespace, toLabelMap(each.labels.all)) : [])),
  );
  const taken = new Set([...outsiders, ...twins].map(({ id }) => id));
  for (const each of uniqueBy(
    imagined.flatMap(({ pods }) => pods),
    ({ id }) => id,
  ))
    if (!taken.has(each.id)) outsiders.push({ ...end(each.id, [each], [each], guarded.has(each.id)), isSpare: true });

  const byId = (a: ComparedEnd, b: ComparedEnd): number => compareText(a.id, b.id);
  return [...outsiders.sort(byId), ...groups.sort(byId)];
}

/** The namespace of an end. Undefined for an address. */
export function findNamespace(endpoint: Endpoint | undefined): string | undefined {
  return endpoint?.kind === 'pods' ? endpoint.namespace : undefined;
}

export function findGroup({ before, after }: ComparedEnd): PodGroup | undefined {
  return [...after, ...before].find(isPodGroup);
}

class VersionIndex {
  readonly groups;
  readonly policies: readonly Policy[];
  readonly namespaces: readonly string[];
  private readonly meanings = new Map<Policy, string>();

  constructor(
    private readonly model: Model,
    private readonly isWanted: GroupFilter,
    newIds?: ReadonlyMap<string, string>,
  ) {
    const pods = model.listAllPods().filter(isWanted);
    const written = model
      .listAllPolicies()
      .filter(({ createdBy, resource }) => createdBy === undefined && resource.namespace !== '');
    this.groups = groupBy(pods, ({ id }) => newIds?.get(id) ?? id);
    this.namespaces = unique([...pods, ...written.map(({ resource }) => resource)].map(({ namespace }) => namespace));
    this.policies = unique([
      ...this.namespaces.flatMap((namespace) => model.listPoliciesIn(namespace)),
      ...pods.flatMap((group) => model.listPoliciesOn(group)),
      ...model.listAllPolicies().filter(({ resource }) => resource.namespace === ''),
    ]);
  }

  /** Everything about an end that a verdict can depend on. */
  makeFingerprint(ends: readonly Endpoint[]): string {
    const { model } = this;
    const pods = ends.filter((each) => each.kind === 'pods');
    const facts = pods.map((each) => [
      [each.labels, each.ports, each.hostNetwork, model.objects.getNamespaceLabels(each.namespace, each.resource)],
      isPodGroup(each) && model.getLabels('account', each, each.resource),
      isPodGroup(each) && model.listServices(each).map((service) => [service, getServiceLabels(service)]),
      model.listPoliciesOn(each).map((policy) => this.serializeMeaning(policy)),
      model.config.cluster?.podCIDRs,
    ]);
    return serializeMeaning(facts);
  }

  describeLabelsOf(namespace: string): string {
    return serializeMeaning(this.model.objects.getNamespaceLabels(namespace));
  }

  listPoliciesNotIn(other: VersionIndex): Policy[] {
    const theirs = new Set(other.policies.map((policy) => other.serializeMeaning(policy)));
    return this.policies.filter((policy) => !theirs.has(this.serializeMeaning(policy)));
  }

  /** Selectors for pods outside the workspace. Without a stand-in for those, a change to them would not show. */
  listUnmatchedSelections(policies: readonly Policy[]): Selection[] {
    return policies.flatMap(listSelections).filter((selection) => !this.model.selectsSome(selection, this.isWanted));
  }

  private serializeMeaning(policy: Policy): string {
    const meaning = this.meanings.get(policy) ?? serializeMeaning(policy);
    this.meanings.set(policy, meaning);
    return meaning;
  }
}

function imaginePodsFor(selection: Selection): Pods[] {
  return imagineMatching([selection]).map(({ namespace, labels }) => imaginePod(namespace, toLabelMap(labels.all)));
}

/** The pods on either side of each line that a selector draws. No file holds them, but an edit may still admit them. */
function imaginePodsAround(selection: Selection): Pods[] {
  return [...imagineMatching([selection]), ...imagineSelected(selection)].map(
    ({ namespace, labels, namespaceLabels }) => {
      const pod = imaginePod(namespace, toLabelMap(labels.all));
      const traits = namespaceLabels?.all.filter(({ key }) => key !== NAMESPACE_NAME_LABEL) ?? [];
      if (namespace !== ELSEWHERE || traits.length === 0) return pod;
      return {
        ...pod,
        id: namePod(namespace, [toLabelMap(labels.all), toLabelMap(traits), undefined]),
        namespaceLabels,
      };
    },
  );
}

/** The pods that a selector would take in, once a namespace has the labels that it asks for. */
function imaginePodsIn(namespaces: readonly string[], selection: Selection): Pods[] {
  if (typeof selection.scope === 'string') return [];
  return namespaces.flatMap((namespace) =>
    imagineMatching([selection]).map(({ labels }) => imaginePod(namespace, toLabelMap(labels.all))),
  );
}

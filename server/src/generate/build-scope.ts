/** What policies can be generated for: one resource, a whole namespace, or any job of a kind in one. */
import { posix } from 'node:path';
import { Labels } from '../kubernetes/labels';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, getDisplayName, getIdentity, getType, type Resource } from '../manifests/resource';
import { isUntitledPath } from '../manifests/source-file';
import { isPodGroup, type Endpoint, type Listening, type PodGroup } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { makeStandIn } from '../model/platform';
import type { JobFamily, Profile } from '../operators/generation';
import { listSystemsFor } from '../operators/systems';
import { listLookups } from '../traffic/dns/lookups';
import { listDemandsOnAllDestinations, listUnseenDestinationsIn } from '../traffic/downloads/destinations';
import { compareText, groupBy, unique } from '../util/collections';
import { impliesLabels } from './drafts/redundancy';
import { getCertainLabels } from './drafts/selectors';
import { makeFaithfulName, sanitiseName } from './names';
import type { Scope } from './scope';

/** The profiles of the built-in systems. A system that a team describes has none. */
export const PROFILES: readonly Profile[] = listSystemsFor({}).flatMap(({ profiles = [] }) => profiles);

/** Picks the resources of a namespace that a scope covers. */
type Covers = (resource: Resource) => boolean;

export function buildResourceScope(resource: Resource, model: Model): Scope {
  const subjects = model.listPods(resource);
  const namesakes = model.objects.namesakesOf(resource);
  const kind = namesakes.some(({ group }) => group !== resource.group) ? getType(resource) : resource.kind;
  const alternatives = namesakes.filter(({ group }) => group === resource.group);
  return {
    target: nameTarget(resource),
    title: describeResource(resource),
    stem: `${sanitiseName(kind.replaceAll('.', '-'))}-${makeFaithfulName(resource.name)}`,
    variant: alternatives.length > 1 ? nameVariant(resource, alternatives) : undefined,
    namespace: subjects[0]?.namespace ?? resource.namespace,
    resource,
    subjects,
    jobs: [subjects],
    demands: model.listFlowsAt(resource),
    caveats: [],
  };
}

export function buildNamespaceScope(namespace: string, model: Model, covers?: Covers): Scope {
  const everyPod = { ...makeStandIn('default-deny', namespace, Labels.NONE), listeners: [] };
  const byResource = groupBy(listGroupsIn(namespace, model, covers), ({ resource }) => resource);
  const resources = [...byResource.keys()];
  const unseen = listUnseenDestinationsIn(namespace, model);
  return {
    target: 'namespace',
    title: describeNamespace(namespace),
    stem: 'namespace',
    namespace,
    everyPod,
    subjects: [everyPod, ...[...byResource.values()].flat(), ...unseen.map(({ pods }) => pods)],
    jobs: resources.filter((resource) => model.findPrediction(resource)?.isJob).map((job) => model.listPods(job)),
    demands: [
      ...listDnsDemands(everyPod, resources[0], model),
      ...unique(resources.flatMap((resource) => model.listFlowsAt(resource))),
      ...unseen.flatMap(({ demands }) => demands),
    ],
    caveats: ['This is a default deny: pods and connections that the workspace does not show are cut off.'],
  };
}

/**
 * The scope for any job of a kind. The workspace's own jobs of the kind are isolated too, so their needs count for all.
 */
export function buildFamilyScope(family: JobFamily, namespace: string, model: Model, covers?: Covers): Scope {
  const { pods, demands, caveats } = family.in(namespace, model);
  const widened = new Map<Endpoint, Listening>();
  for (const group of listGroupsIn(namespace, model, covers)) {
    const labels = Object.fromEntries(group.labels.all.map(({ key, value }) => [key, value]));
    const narrowest = pods.findLast((each) => impliesLabels(labels, getCertainLabels(each)));
    if (narrowest) widened.set(group, narrowest);
  }
  const resources = unique([...widened.keys()].filter(isPodGroup).map(({ resource }) => resource));
  const admitsEachOther = demands.some(({ need }) => need.kind === 'job');
  // A declared flow is only for the pods that it names, so those get a policy of their own.
  const isForSome = ({ need }: Pick<Demand, 'need'>): boolean => need.kind === 'declared';
  const seen = unique(resources.flatMap((resource) => model.listFlowsAt(resource)))
    .filter(({ from, to, need }) => need.kind !== 'job' || !admitsEachOther || !widened.has(from) || !widened.has(to))
    .map((flow) => {
      const { from, to, ports, need, admitAs, host, alternatives } = flow;
      if (isForSome(flow)) return flow;
      return { from: widened.get(from) ?? from, to: widened.get(to) ?? to, ports, need, admitAs, host, alternatives };
    });
  const named = unique(seen.filter(isForSome).flatMap(({ from, to }) => [from, to]));
  return {
    target: `any/${family.kind}`,
    title: `any ${family.noun} in ${describeNamespace(namespace)}`,
    stem: `any-${sanitiseName(family.kind)}`,
    namespace,
    subjects: [...pods, ...named.filter(isPodGroup).filter((group) => widened.has(group))],
    jobs: [pods],
    standIns: widened,
    demands: [
      ...demands,
      ...pods.flatMap((each) => listDnsDemands(each, resources[0], model)),
      ...pods.flatMap((each) => listDemandsOnAllDestinations(each, model)),
      ...seen,
    ],
    caveats: [
      `These policies do not keep such jobs apart: ${admitsEachOther ? 'each can reach all the others here' : 'all get what any of them needs'}.`,
      ...caveats,
    ],
  };
}

export function describeNamespace(namespace: string): string {
  return isLiteral(namespace) ? `namespace "${namespace}"` : 'the release namespace';
}

function listGroupsIn(namespace: string, model: Model, covers: Covers = () => true): PodGroup[] {
  const groups = model.listAllPods().filter((group) => group.namespace === namespace && covers(group.resource));
  return groups.sort((a, b) => compareText(getIdentity(a.resource), getIdentity(b.resource)));
}

/** @param neighbour A resource of the namespace, which shows its platform. */
function listDnsDemands(from: Listening, neighbour: Resource | undefined, model: Model): Demand[] {
  return listLookups(neighbour, model).map((lookup) => ({ from, ...lookup }));
}

/**
 * Names one of several definitions by the part of its path that the others lack, which is the same in every checkout.
 */
function nameVariant(resource: Resource, alternatives: readonly Resource[]): string {
  const { path } = resource.file;
  let shared = posix.dirname(path);
  const holdsAll = (folder: string): boolean => alternatives.every(({ file }) => file.path.startsWith(`${folder}/`));
  while (!holdsAll(shared) && shared !== posix.dirname(shared)) shared = posix.dirname(shared);
  const place = alternatives.filter(({ file }) => file.path === path).indexOf(resource);
  const name = (isUntitledPath(path) ? posix.basename(path) : posix.relative(shared, path)).replace(/\.\w+$/, '');
  return makeFaithfulName(place > 0 ? `${name}/${place + 1}` : name, '/');
}

/** A resource as the marker of its policies names it. */
export function nameTarget(resource: Resource): string {
  return `${getType(resource)}/${getDisplayName(resource).replace(/\s/g, '_')}`;
}

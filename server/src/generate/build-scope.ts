/** What policies can be generated for: one resource, a whole namespace, or any job of a kind in one. */
import { posix } from 'node:path';
import { Labels } from '../kubernetes/labels';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, displayName, identityOf, typeOf, type Resource } from '../manifests/resource';
import { isUntitledPath } from '../manifests/source-file';
import { isPodGroup, type Endpoint, type Listening, type PodGroup } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { standIn } from '../model/platform';
import type { JobFamily, Profile } from '../operators/recipes';
import { systemsFor } from '../operators/systems';
import { lookupsOf } from '../traffic/dns/lookups';
import { demandsOnAllDestinations, unseenDestinationsIn } from '../traffic/downloads/destinations';
import { compareText, groupBy, unique } from '../util/collections';
import { faithfulName, sanitisedName } from './names';
import { impliesLabels } from './redundancy';
import type { Scope } from './scope';
import { certainLabels } from './selectors';

/** A system that a team describes has none. */
export const PROFILES: readonly Profile[] = systemsFor({}).flatMap(({ profiles = [] }) => profiles);

/** Picks the resources of a namespace that a scope covers. */
type Covers = (resource: Resource) => boolean;

export function resourceScope(resource: Resource, model: Model): Scope {
  const subjects = model.podsOf(resource);
  const namesakes = model.objects.namesakesOf(resource);
  const kind = namesakes.some(({ group }) => group !== resource.group) ? typeOf(resource) : resource.kind;
  const alternatives = namesakes.filter(({ group }) => group === resource.group);
  return {
    target: nameTarget(resource),
    title: describeResource(resource),
    stem: `${sanitisedName(kind.replaceAll('.', '-'))}-${faithfulName(resource.name)}`,
    variant: alternatives.length > 1 ? variantAmong(resource, alternatives) : undefined,
    namespace: subjects[0]?.namespace ?? resource.namespace,
    resource,
    subjects,
    jobs: [subjects],
    demands: model.flowsAt(resource),
    caveats: [],
  };
}

export function namespaceScope(namespace: string, model: Model, covers?: Covers): Scope {
  const everyPod = { ...standIn('default-deny', namespace, Labels.NONE), listeners: [] };
  const byResource = groupBy(groupsIn(namespace, model, covers), ({ resource }) => resource);
  const resources = [...byResource.keys()];
  const unseen = unseenDestinationsIn(namespace, model);
  return {
    target: 'namespace',
    title: describeNamespace(namespace),
    stem: 'namespace',
    namespace,
    everyPod,
    subjects: [everyPod, ...[...byResource.values()].flat(), ...unseen.map(({ pods }) => pods)],
    jobs: resources.filter((resource) => model.predictionOf(resource)?.isJob).map((job) => model.podsOf(job)),
    demands: [
      ...dnsDemands(everyPod, resources[0], model),
      ...unique(resources.flatMap((resource) => model.flowsAt(resource))),
      ...unseen.flatMap(({ demands }) => demands),
    ],
    caveats: ['This is a default deny: pods and connections that the workspace does not show are cut off.'],
  };
}

/** The jobs of the kind that the workspace does hold are isolated too, so what they need is needed by all. */
export function familyScope(family: JobFamily, namespace: string, model: Model, covers?: Covers): Scope {
  const { pods, demands, caveats } = family.in(namespace, model);
  const widened = new Map<Endpoint, Listening>();
  for (const group of groupsIn(namespace, model, covers)) {
    const labels = Object.fromEntries(group.labels.all.map(({ key, value }) => [key, value]));
    const narrowest = pods.findLast((each) => impliesLabels(labels, certainLabels(each)));
    if (narrowest) widened.set(group, narrowest);
  }
  const resources = unique([...widened.keys()].filter(isPodGroup).map(({ resource }) => resource));
  const admitsEachOther = demands.some(({ need }) => need.kind === 'job');
  // A declared flow is only for the pods that it names, so those get a policy of their own.
  const isForSome = ({ need }: Pick<Demand, 'need'>): boolean => need.kind === 'declared';
  const seen = unique(resources.flatMap((resource) => model.flowsAt(resource)))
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
    stem: `any-${sanitisedName(family.kind)}`,
    namespace,
    subjects: [...pods, ...named.filter(isPodGroup).filter((group) => widened.has(group))],
    jobs: [pods],
    standIns: widened,
    demands: [
      ...demands,
      ...pods.flatMap((each) => dnsDemands(each, resources[0], model)),
      ...pods.flatMap((each) => demandsOnAllDestinations(each, model)),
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

function groupsIn(namespace: string, model: Model, covers: Covers = () => true): PodGroup[] {
  const groups = model.allPods().filter((group) => group.namespace === namespace && covers(group.resource));
  return groups.sort((a, b) => compareText(identityOf(a.resource), identityOf(b.resource)));
}

/** @param neighbour A resource of the namespace, which shows its platform. */
function dnsDemands(from: Listening, neighbour: Resource | undefined, model: Model): Demand[] {
  return lookupsOf(neighbour, model).map((lookup) => ({ from, ...lookup }));
}

/** The part of its path that the others lack, which is the same in every checkout. */
function variantAmong(resource: Resource, alternatives: readonly Resource[]): string {
  const { path } = resource.file;
  let shared = posix.dirname(path);
  const holdsAll = (folder: string): boolean => alternatives.every(({ file }) => file.path.startsWith(`${folder}/`));
  while (!holdsAll(shared) && shared !== posix.dirname(shared)) shared = posix.dirname(shared);
  const place = alternatives.filter(({ file }) => file.path === path).indexOf(resource);
  const name = (isUntitledPath(path) ? posix.basename(path) : posix.relative(shared, path)).replace(/\.\w+$/, '');
  return faithfulName(place > 0 ? `${name}/${place + 1}` : name, '/');
}

/** A resource as the marker of its policies names it. */
export function nameTarget(resource: Resource): string {
  return `${typeOf(resource)}/${displayName(resource).replace(/\s/g, '_')}`;
}

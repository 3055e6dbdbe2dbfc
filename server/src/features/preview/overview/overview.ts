/** The picture of a whole namespace, or of how the namespaces of an environment reach each other. */
import { measureCoverage } from '../../../analysis/coverage/coverage';
import type { CoverageGap } from '../../../analysis/coverage/gap-list';
import { describeGap } from '../../../analysis/coverage/wording';
import type { Environment } from '../../../analysis/environment';
import type { Workspace } from '../../../analysis/workspace';
import type { Resource } from '../../../manifests/resource';
import type { Steps } from '../../../util/steps';
import { pluralise } from '../../../util/words';
import { holds, type FocusQuery } from '../focus';
import { listLinks } from '../graph';
import type { Link } from '../links';
import { toMermaid } from '../mermaid';
import {
  ALL_NAMESPACES,
  areNamedAlike,
  chooseEnvironment,
  compareNames,
  nameNamespace,
  getObjectNamespace,
  getPodsNamespace,
  listTrailTo,
} from '../regions';
import { makeLocator } from '../remarks';
import type { Overview, Region } from '../view';
import { Cards, type Crossing } from './cards';
import { arrangeGraph } from './graph';
import { reviewPromises } from './promises';

/** Which overview to show. Without an environment, the cursor decides. */
export type OverviewQuery = Omit<FocusQuery, 'current'> & Partial<Region>;

/**
 * Builds an overview. Undefined when there is nothing to show. A caller has to start again if the workspace changes.
 */
export function* buildOverview(workspace: Workspace, query: OverviewQuery): Steps<Overview | undefined> {
  const environments = workspace.listEnvironments();
  const environment =
    environments.find(({ name }) => name === query.environment) ?? chooseEnvironment(workspace, query);
  if (!environment) return undefined;
  const [{ model }, { namespace, opened = {} }, locate] = [environment, query, makeLocator(workspace)];
  const region = { environment: environment.name, namespace };
  const workloads = environment
    .listSubjects()
    .map(({ resource }) => resource)
    .filter((resource) => model.listPods(resource).length > 0)
    .filter((resource) => namespace === undefined || areNamedAlike(getPodsNamespace(resource, model), namespace))
    .sort((a, b) => compareNames(a.namespace, b.namespace) || compareNames(a.name, b.name));
  const cards = new Cards(environment, namespace, workloads);
  if (namespace === undefined && cards.own.length === 0) return undefined;

  const { promises, breaches } = reviewPromises(workspace, environment, namespace, locate);
  const crossings: Crossing[] = breaches.flatMap((link) => cards.placeLink(link));
  for (const resource of workloads) {
    yield;
    for (const link of listLinks(resource, model)) if (!isPlainLookup(link)) crossings.push(...cards.placeLink(link));
  }
  const gaps = (yield* measureCoverage(workspace, [environment])).gaps
    .map((gap) => ({ gap, owner: findOwner(gap, environment) }))
    .filter(
      ({ owner }) =>
        !owner ||
        namespace === undefined ||
        [namespace, ''].some((each) => areNamedAlike(getObjectNamespace(owner, model), each)),
    );
  const gapCards = gaps.flatMap(({ owner }) => (owner && cards.findCard(owner)) ?? []);

  const name = namespace === undefined ? ALL_NAMESPACES : nameNamespace(namespace);
  const where = environments.length > 1 ? [environment.name] : [];
  const title = [namespace === undefined ? name : `Namespace ${name}`, ...where].join(' · ');
  const graph = arrangeGraph({ title, own: cards.own, crossings, gapCards }, environment, locate, opened);
  const namespaceCount =
    namespace === undefined ? `${pluralise(cards.own.length, 'namespace')} with` : 'Namespace with';
  return {
    region,
    name,
    context: [`${namespaceCount} ${pluralise(workloads.length, 'workload')}`, ...where].join(' · '),
    trail: listTrailTo(region).slice(0, -1),
    graph,
    mermaid: toMermaid(graph),
    promises,
    gaps: gaps.map(({ gap }) => ({ text: describeGap(gap), place: locate(gap.at) })),
  };
}

/** Whether a link is a DNS lookup that passes. Every pod has one, so it is not worth an arrow. */
function isPlainLookup({ state, flows }: Link): boolean {
  return state === 'allowed' && flows.every(({ need }) => need.kind === 'dns');
}

/** The resource that a gap is about. Undefined if it may concern any namespace, as an unread file does. */
function findOwner({ at }: CoverageGap, environment: Environment): Resource | undefined {
  const owner = at && environment.listSubjectsIn(at.file.path).find(({ resource }) => holds(resource, at));
  if (!owner || owner.resource.standsInFor) return undefined;
  const { gap } = owner.prediction;
  return gap && gap.namespace === undefined ? undefined : owner.resource;
}

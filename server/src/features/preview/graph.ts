import type { Target } from '../../analysis/targets';
import { getDisplayName, type Resource } from '../../manifests/resource';
import type { Model } from '../../model/model';
import { uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';
import { bundleLinks, type Bundle, type Bundled } from './bundles';
import { makeParty, type GraphParty, type Link } from './links';
import { judgeFlowsAt, listNeededLinks } from './needed-links';
import { listOpenLinks } from './open-links';
import { labelPorts } from './port-labels';
import { describeNeeds, describeNotes, describeSides, type Locate } from './remarks';
import { WHOLE_JOB, type Graph, type GraphEdge, type OpenedFolds } from './view';

export const MOST_CONNECTIONS = 6;

export function bundleTarget({ resource, environment: { model } }: Target, opened: OpenedFolds = {}): Bundled {
  const groups = model.listPods(resource).map((group) => makeParty(group, resource));
  return bundleLinks(groups, listLinks(resource, model, resource), opened);
}

/** @param focus The job whose pod groups go by their roles. */
export function listLinks(resource: Resource, model: Model, focus?: Resource): Link[] {
  const judged = judgeFlowsAt(resource, model);
  const flows = judged.map(({ flow }) => flow);
  return [
    ...listNeededLinks(judged, focus, model),
    ...model.listPods(resource).flatMap((group) => listOpenLinks(group, flows, model, focus)),
  ];
}

/** The pod groups of one resource, and all that they do or could talk to. */
export function buildGraph(target: Target, locate: Locate, opened?: OpenedFolds): Graph {
  const { parties, bundles } = bundleTarget(target, opened);
  const name = getDisplayName(target.resource);
  return {
    kind: 'job',
    title: `${target.resource.kind} ${name}`,
    hasRoles: target.environment.model.listPods(target.resource).some(({ role }) => role !== undefined),
    nodes: parties.map(({ id, kind, title, subtitle, namespace, own, opens, at }) => ({
      id,
      kind,
      title,
      subtitle,
      namespace,
      own,
      opens,
      place: locate(at),
    })),
    edges: bundles.map((each) => makeEdge(each, describeRoute(each, parties, name), locate)),
  };
}

export function makeEdge({ id, route, state, ports, links, count }: Bundle, title: string, locate: Locate): GraphEdge {
  return {
    id,
    route,
    state,
    title,
    ports: labelPorts(ports),
    count,
    needs: [
      ...describeNeeds(
        links.flatMap(({ flows }) => flows),
        locate,
      ),
      ...describeNotes(
        links.flatMap(({ notes = [] }) => notes),
        locate,
      ),
    ],
    connections: links.slice(0, MOST_CONNECTIONS).map(({ from, to, explain }) => ({
      title: `${from.title} → ${to.title}`,
      sides: describeSides(explain(), locate),
    })),
    connectionCount: links.length,
  };
}

function describeRoute({ route, links }: Bundle, parties: readonly GraphParty[], job: string): string {
  const titleOf = (id: string): string =>
    id === WHOLE_JOB ? job : (parties.find((party) => party.id === id)?.title ?? id);
  if ('from' in route) return `${titleOf(route.from)} → ${titleOf(route.to)}`;
  const [sources, targets] = [links.map(({ from }) => from), links.map(({ to }) => to)];
  if ('sources' in route) return `${describeEnds(route.sources, sources)} → ${describeEnds(route.targets, targets)}`;
  return `Among the pods of ${describeEnds(route.members, [...sources, ...targets])}`;
}

/** Lists the ends that have cards, and then the folded ones. By cards alone it would read "9 more, a, b and 2 more". */
function describeEnds(cardIds: readonly string[], ends: readonly GraphParty[]): string {
  const drawn = cardIds.flatMap((id) => ends.find((end) => end.id === id) ?? []);
  return formatList(uniqueBy([...drawn, ...ends], ({ id }) => id).map(({ title }) => title));
}

import type { Target } from '../../analysis/targets';
import { getDisplayName } from '../../manifests/resource';
import { formatList } from '../../util/words';
import { bundle, type Bundle, type Bundled } from './bundles';
import { partyOf, type Party } from './links';
import { flowsToShow, neededLinks } from './needed-links';
import { openLinks } from './open-links';
import { portLabel } from './port-labels';
import { needRemarks, sideViews, type Locate } from './remarks';
import { WHOLE_JOB, type Graph, type GraphEdge, type Route } from './view';

const MOST_CONNECTIONS = 6;

export function bundlesOf({ resource, environment: { model } }: Target): Bundled {
  const groups = model.listPods(resource);
  const flows = flowsToShow(resource, model);
  return bundle(
    groups.map((group) => partyOf(group, resource)),
    [...neededLinks(flows, resource, model), ...groups.flatMap((group) => openLinks(group, flows, model))],
  );
}

/** The pod groups of one resource, and all that they do or could talk to. */
export function graphOf(target: Target, locate: Locate): Graph {
  const { parties, bundles } = bundlesOf(target);
  const name = getDisplayName(target.resource);
  return {
    title: `${target.resource.kind} ${name}`,
    hasRoles: target.environment.model.listPods(target.resource).some(({ role }) => role !== undefined),
    nodes: parties.map(({ at, ...node }) => ({ ...node, place: locate(at) })),
    edges: bundles.map((each) => edgeOf(each, routeTitle(each.route, parties, name), locate)),
  };
}

function edgeOf({ id, route, state, ports, links }: Bundle, title: string, locate: Locate): GraphEdge {
  return {
    id,
    route,
    state,
    title,
    ports: portLabel(ports),
    needs: needRemarks(
      links.flatMap(({ flows }) => flows),
      locate,
    ),
    connections: links.slice(0, MOST_CONNECTIONS).map(({ from, to, explain }) => ({
      title: `${from.title} → ${to.title}`,
      sides: sideViews(explain(), locate),
    })),
    connectionCount: links.length,
  };
}

function routeTitle(route: Route, parties: readonly Party[], job: string): string {
  const titleOf = (id: string): string =>
    id === WHOLE_JOB ? job : (parties.find((party) => party.id === id)?.title ?? id);
  if ('from' in route) return `${titleOf(route.from)} → ${titleOf(route.to)}`;
  return `Among the pods of ${formatList(route.members.map(titleOf))}`;
}

/** What a reader of generated policies has to be told. */
import type { Choices } from '../config/generate';
import { isPodGroup, type Endpoint, type Pods } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { describePolicy, DIRECTIONS } from '../policy/policy';
import { unique } from '../util/collections';
import { capitalised, listed } from '../util/words';
import { clientListeners } from './demands';
import { markerOf } from './marker';
import { othersOf } from './rule-drafts';
import type { Scope } from './scopes';
import { selectorsFor } from './selectors';
import type { Side, Surroundings } from './surroundings';

/** What the policies fail to cover. This stays true of them, so it is written above them. */
export function limitsOf(scope: Scope, choices: Choices, own: Side, model: Model): string[] {
  return [
    ...(choices.clients === 'anyone' ? unguarded(scope) : []),
    ...unselectable(scope, own, model),
    ...scope.subjects
      .filter(({ hostNetwork }) => hostNetwork)
      .map((pods) => `Most network plugins apply no policy to ${describeEndpoint(pods)}, because of hostNetwork.`),
  ];
}

/** What holds for the workspace as it is now. */
export function adviceOn(scope: Scope, own: Side, surroundings: Surroundings, model: Model): string[] {
  const generous = scope.subjects
    .flatMap((pods) =>
      DIRECTIONS.flatMap((direction) =>
        surroundings.isolating(pods, direction).filter((policy) => policy[direction]?.rules.length),
      ),
    )
    .filter(({ resource }) => !markerOf(resource));
  const names = unique(generous.map(describePolicy));
  return [
    ...(names.length > 0
      ? [`Policies add up, so what ${listed(names)} ${names.length > 1 ? 'admit' : 'admits'} stays open.`]
      : []),
    ...uncalledServices(scope, own, model),
    ...strandedClients(own, surroundings),
  ];
}

function unguarded({ jobs }: Scope): string[] {
  const open = jobs.flatMap(clientListeners).filter(([, { authenticated }]) => !authenticated);
  const names = unique(open.map(([, { name }]) => name));
  return names.length > 0
    ? [`Nothing checks credentials on ${listed(names)}, so only the namespace is admitted there.`]
    : [];
}

function unselectable({ subjects }: Scope, own: Side, model: Model): string[] {
  const peers = DIRECTIONS.flatMap((direction) =>
    own[direction].flatMap((demand) => (demand.admitAs && direction === 'ingress' ? [] : othersOf(demand, direction))),
  );
  return unique<Endpoint>([...subjects, ...peers])
    .filter(isPodGroup)
    .filter((group) => selectorsFor([group], model).length === 0)
    .map(
      (group) =>
        `No label singles out ${describeEndpoint(group)}, and JobNet cannot add one, so no rule covers those pods.`,
    );
}

function uncalledServices({ subjects }: Scope, own: Side, model: Model): string[] {
  const called = new Set(own.ingress.map(({ to }) => to));
  const services = subjects
    .filter((pods) => !called.has(pods))
    .filter(isPodGroup)
    .flatMap((group) => model.servicesOf(group))
    .filter(({ derived }) => !derived);
  const names = unique(services.map(({ name }) => `"${name}"`));
  return names.length > 0
    ? [`Nothing in the workspace calls Service ${listed(names, 'or')}, so no rule admits a caller.`]
    : [];
}

/** A rule for pods that are only assumed would have to select their whole namespace. */
function strandedClients(own: Side, surroundings: Surroundings): string[] {
  const isAssumed = (end: Endpoint): end is Pods => end.kind === 'pods' && !end.resource && end.labels.open;
  const clients = own.ingress.filter(({ need }) => need.kind === 'client').map(({ from }) => from);
  const stranded = clients.filter(isAssumed).filter((pods) => surroundings.isolating(pods, 'egress').length > 0);
  return unique(
    stranded.map(({ id }) => `${capitalised(id)} are isolated for egress, so clients there need an egress rule too.`),
  );
}

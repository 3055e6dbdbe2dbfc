/** What a reader of generated policies has to be told. */
import type { Choices } from '../config/generate';
import { ANY } from '../manifests/placeholders';
import { isPodGroup, type Endpoint, type Pods } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { INTERNET } from '../model/platform';
import { describePolicy, DIRECTIONS } from '../model/policies/policy';
import { unique } from '../util/collections';
import { capitalised, listed } from '../util/words';
import { clientListeners } from './demands';
import { markerOf } from './marker';
import { othersOf } from './rule-drafts';
import type { Scope } from './scopes';
import { selectorsFor } from './selectors';
import type { Side, Surroundings } from './surroundings';

/** What the policies cut off or fail to cover. This stays true of them, so it is written above them. */
export function limitsOf(
  scope: Scope,
  choices: Choices,
  restricted: ReadonlySet<Endpoint>,
  own: Side,
  model: Model,
): string[] {
  return [
    ...scope.caveats,
    ...(choices.internet ? [] : cutOff(scope, restricted)),
    ...(choices.clients === 'anyone' ? unguarded(scope) : []),
    ...unselectable(scope, own, model),
    ...scope.subjects
      .filter(({ hostNetwork }) => hostNetwork)
      .map((pods) => `Most network plugins apply no policy to ${describeEndpoint(pods)}, on the host network.`),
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
    ...roamingOperators(own),
    ...uncalledServices(scope, own, model),
    ...strandedClients(own, surroundings),
  ];
}

function cutOff({ demands, jobs }: Scope, restricted: ReadonlySet<Endpoint>): string[] {
  const lost = demands.filter(({ from, to }) => to === INTERNET && restricted.has(from));
  const remedy = 'Allow the internet (--internet), or name a mirror under "destinations" in .jobnet.yaml.';
  if (lost.length > 0)
    return [`The internet is cut off, so ${listed(unique(lost.map(({ need }) => need.consequence)))}. ${remedy}`];
  return jobs.flat().some((pods) => restricted.has(pods))
    ? ['The internet is cut off. The manifests show no download that needs it.']
    : [];
}

function unguarded({ jobs }: Scope): string[] {
  const open = jobs.flatMap(clientListeners).filter(([, { authenticated }]) => !authenticated);
  const names = unique(open.map(([, { name }]) => name));
  return names.length > 0
    ? [`Nothing checks credentials on ${listed(names)}, so that is open to the namespace and not to anyone.`]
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
      (group) => `No label singles out ${describeEndpoint(group)}, and JobNet cannot add one, so no rule covers that.`,
    );
}

function roamingOperators({ ingress }: Side): string[] {
  const roaming = ingress.filter(
    ({ need, from }) => need.kind === 'operator' && from.kind === 'pods' && from.namespace === ANY,
  );
  return unique(roaming.map(({ from }) => from.id)).map(
    (id) =>
      `${capitalised(id)} is admitted from any namespace. To narrow that, name its own under peers.operators in .jobnet.yaml.`,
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

/** What a reader of generated policies has to be told. */
import type { Choices } from '../../config/generate';
import { describeResource } from '../../manifests/resource';
import { isPodGroup, type Endpoint, type Pods } from '../../model/endpoints';
import { describeEndpoint } from '../../model/flows';
import { DEFAULT_ORDER, describePolicy, DIRECTIONS } from '../../policy/policy';
import { unique } from '../../util/collections';
import { capitalise, formatList } from '../../util/words';
import { listClientListeners } from '../demands/chosen';
import { listPodsIsolatedForEgress, type Needs } from '../demands/needs';
import { listOthers } from '../drafts/rule-drafts';
import { chooseSelectors, type SelectingModel } from '../drafts/selectors';
import { readMarker } from '../marker';
import { makeEndKey, type Scope } from '../scope';
import type { DemandsByDirection } from '../surroundings';

const HOLDS_ADDRESS = /(^|_)(URL|URI|DSN|HOST|ENDPOINT|CONN|CONNECTION_STRING)$/i;

/** What the policies fail to cover. This stays true of them, so it is written above them. */
export function describeLimits({ scope, own, shared }: Needs, choices: Choices): string[] {
  return [
    ...(choices.clients === 'anyone' ? describeUnguardedPorts(scope) : []),
    ...describeUnselectablePods(scope, own, shared),
    ...scope.subjects
      .filter(({ hostNetwork }) => hostNetwork)
      .map((pods) => `Most network plugins apply no policy to ${describeEndpoint(pods)}, because of hostNetwork.`),
  ];
}

/** Advice on the workspace as it is now. */
export function adviseOnWorkspace(needs: readonly Needs[], choices: Choices): string[] {
  const generous = needs
    .flatMap(({ scope, surroundings }) =>
      scope.subjects.flatMap((pods) =>
        DIRECTIONS.flatMap((direction) =>
          surroundings.listIsolatingPolicies(pods, direction).filter((policy) => policy[direction]?.rules.length),
        ),
      ),
    )
    .filter(({ resource }) => !readMarker(resource));
  const names = unique(generous.map(describePolicy));
  return [
    ...(names.length > 0
      ? [`Policies add up, so what ${formatList(names)} ${names.length > 1 ? 'admit' : 'admits'} stays open.`]
      : []),
    ...describeOvertakenDenials(needs),
    ...describeUncalledServices(needs),
    ...needs.flatMap(describeStrandedClients),
    ...needs.flatMap(describeHiddenAddresses),
    ...(choices.egress ? [] : describeSpreadIsolation(needs)),
    ...describeUncoveredPods(needs),
  ];
}

function describeOvertakenDenials(needs: readonly Needs[]): string[] {
  const policies = needs.flatMap(({ scope, own, surroundings }) =>
    DIRECTIONS.filter((direction) => own[direction].length > 0).flatMap((direction) =>
      scope.subjects.flatMap((pods) => surroundings.listOvertakenPolicies(pods, direction)),
    ),
  );
  return unique(policies.map(describePolicy)).map(
    (name) =>
      `What these policies admit overrides the Deny rules of ${name}. To keep those in force, it has to decide first, as with an order below ${DEFAULT_ORDER} in the default tier.`,
  );
}

/** The note that egress is limited everywhere because one environment needs rules for it, which no policy can avoid. */
function describeSpreadIsolation(needs: readonly Needs[]): string[] {
  const isolating = needs
    .filter((view) => listPodsIsolatedForEgress(view).length > 0)
    .map(({ environment }) => environment);
  if (isolating.length === 0 || isolating.length === needs.length) return [];
  return [
    `Another policy limits the egress of these pods in ${formatList(isolating)}. The rules for that limit it in every environment.`,
  ];
}

/** The note that the default deny for a namespace's loose pods also isolates those that an environment adds. */
function describeUncoveredPods(needs: readonly Needs[]): string[] {
  const adding = needs.filter(({ scope, model }) => {
    if (scope.target !== 'namespace') return false;
    const covered = new Set<Endpoint>(scope.subjects);
    return model.listAllPods().some((pods) => pods.namespace === scope.namespace && !covered.has(pods));
  });
  const names = adding.map(({ environment }) => environment);
  return names.length > 0
    ? [
        `The default deny also isolates the pods that come from ${formatList(names)}, so they need policies of their own.`,
      ]
    : [];
}

function describeUnguardedPorts({ jobs }: Scope): string[] {
  const open = jobs.flatMap(listClientListeners).filter(([, { authenticated }]) => !authenticated);
  const names = unique(open.map(([, { name }]) => name));
  return names.length > 0
    ? [`Nothing checks credentials on ${formatList(names)}, so only the namespace is admitted there.`]
    : [];
}

function describeUnselectablePods({ subjects }: Scope, own: DemandsByDirection, model: SelectingModel): string[] {
  const peers = DIRECTIONS.flatMap((direction) =>
    own[direction].flatMap((demand) =>
      demand.admitAs && direction === 'ingress' ? [] : listOthers(demand, direction),
    ),
  );
  return unique<Endpoint>([...subjects, ...peers])
    .filter(isPodGroup)
    .filter((group) => chooseSelectors([group], model).length === 0)
    .map(
      (group) =>
        `No label singles out ${describeEndpoint(group)}, and JobNet cannot add one, so no rule covers those pods.`,
    );
}

function describeUncalledServices(needs: readonly Needs[]): string[] {
  const called = new Set(needs.flatMap(({ own }) => own.ingress.map(({ to }) => makeEndKey(to))));
  const services = needs
    .flatMap(({ scope, model }) =>
      scope.subjects
        .filter((pods) => !called.has(makeEndKey(pods)))
        .filter(isPodGroup)
        .flatMap((group) => model.listServices(group)),
    )
    .filter(({ derived }) => !derived);
  const names = unique(services.map(({ name }) => `"${name}"`));
  return names.length > 0
    ? [`Nothing in the workspace calls Service ${formatList(names, 'or')}, so no rule admits a caller.`]
    : [];
}

/**
 * The notes on assumed clients that lack an egress rule. A rule for them would have to select their whole namespace.
 */
function describeStrandedClients({ own, surroundings, scope, restricted }: Needs): string[] {
  const isAssumed = (end: Endpoint): end is Pods => end.kind === 'pods' && !end.resource && end.labels.open;
  const clients = own.ingress.filter(({ need }) => need.kind === 'client').map(({ from }) => from);
  const isDeniedHere = ({ namespace }: Pods): boolean =>
    namespace === scope.namespace && restricted.some((pods) => pods === scope.everyPod);
  const stranded = clients
    .filter(isAssumed)
    .filter((pods) => isDeniedHere(pods) || surroundings.listIsolatingPolicies(pods, 'egress').length > 0);
  return unique(
    stranded.map(({ id }) => `${capitalise(id)} are isolated for egress, so clients there need an egress rule too.`),
  );
}

function describeHiddenAddresses({ restricted }: Needs): string[] {
  return restricted.filter(isPodGroup).flatMap((group) => {
    const names = group.containers
      .flatMap((container) => container.get('env').items())
      .filter((variable) => variable.get('valueFrom', 'secretKeyRef').exists)
      .map((variable) => variable.get('name').text() ?? '')
      .filter((name) => HOLDS_ADDRESS.test(name));
    if (names.length === 0) return [];
    return `A Secret gives ${formatList(unique(names))} to ${describeResource(group.resource)}. JobNet reads no Secret, so check that a rule admits that address.`;
  });
}

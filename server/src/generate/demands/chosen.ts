/** What the user's choices add to the flows of a scope. */
import type { Choices } from '../../config/generate';
import { PortSet } from '../../kubernetes/ports';
import { isPodGroup, type Endpoint, type Listener, type Listening } from '../../model/endpoints';
import { assumeNeed, type Demand, type FlowKind } from '../../model/flows';
import type { Model } from '../../model/model';
import { getScraper, INTERNET, makeAddress, makeConfiguredPods } from '../../model/platform';
import { isUnguarded, servesOutsiders } from '../../model/ports';
import type { Scope } from '../scope';
import { listUnattendedListeners } from './default-clients';
import { listDemandsTo, listServiceClientDemands } from './service-clients';

const ANYONE = makeAddress('anyone');

export function listChosenDemands(scope: Scope, choices: Choices, model: Model): Demand[] {
  const { demands, jobs } = scope;
  const downloading = choices.internet
    ? scope.subjects.filter((pods) => pods !== scope.everyPod && !isIncidental(pods))
    : [];
  const scraped = isMonitored(choices, model) ? listUnscrapedListeners(scope) : [];
  return [
    ...demands,
    ...jobs.flatMap((job) => listClientDemands(job, choices, scope, model)),
    ...listServiceClientDemands(scope, choices, model),
    ...scraped.map(([to, listener]) =>
      makeListenerDemand(getScraper(model.config), to, listener, 'metrics', 'Monitoring scrapes the metrics port.'),
    ),
    ...downloading.map((from) => ({
      from,
      to: INTERNET,
      ports: PortSet.of(443),
      need: assumeNeed('download', 'The internet is allowed, without private and link-local ranges.'),
    })),
  ];
}

export function isMonitored({ monitoring }: Choices, { config }: Model): boolean {
  return monitoring ?? config.peers?.scraper !== undefined;
}

/** The listeners that are taken to serve their namespace, since the job is of no use without clients and shows none. */
export function awaitsNamespace(pods: Listening, scope: Scope, { config }: Model): Listener[] {
  if (config.peers?.clients) return [];
  // The clients of one job that is written down say nothing about those of the jobs that are not.
  return listUnattendedListeners(pods, isPodGroup(pods) ? listDemandsTo(pods, scope) : []);
}

/** The ports that the clients of a job use: those that it waits on, or else all that are meant for outsiders. */
export function listClientListeners(job: readonly Listening[]): [Listening, Listener][] {
  const all = job.flatMap((pods) => pods.listeners.map((listener): [Listening, Listener] => [pods, listener]));
  const awaited = all.filter(([, { awaitsClients }]) => awaitsClients);
  return awaited.length > 0 ? awaited : all.filter(([, listener]) => servesOutsiders(listener));
}

/** Metrics ports that no monitor of the workspace asks for. */
export function listUnscrapedListeners(scope: Scope): [Listening, Listener][] {
  return scope.subjects.flatMap((pods) =>
    listUnusedListeners(pods, scope)
      .filter(({ purpose }) => purpose === 'metrics')
      .map((listener): [Listening, Listener] => [pods, listener]),
  );
}

function listClientDemands(job: readonly Listening[], { clients }: Choices, scope: Scope, model: Model): Demand[] {
  const configured = model.config.peers?.clients ?? [];
  return listClientListeners(job).flatMap(([to, listener]) => {
    const from = (client: Endpoint, who: string): Demand =>
      makeListenerDemand(client, to, listener, 'client', `${who} may use ${listener.name}.`);
    if (clients === 'anyone' && listener.authenticated) return from(ANYONE, 'Anyone with credentials');
    const isShared = clients ? clients !== 'known' : awaitsNamespace(to, scope, model).includes(listener);
    // Under a default deny the clients need an egress rule too. A port that runs code only gets it by choice.
    const neighbours =
      (isUnguarded(listener) && !clients ? undefined : scope.everyPod) ?? makeConfiguredPods({}, to.namespace);
    return [
      ...(isShared ? [from(neighbours, 'Every pod in the namespace')] : []),
      ...configured.map((peer) => from(makeConfiguredPods(peer, to.namespace), 'The configured clients')),
    ];
  });
}

function listUnusedListeners(pods: Listening, scope: Scope): Listener[] {
  const fromOutside = listDemandsTo(pods, scope).filter(({ need }) => need.kind !== 'job');
  return pods.listeners.filter(({ port }) => !fromOutside.some(({ ports }) => ports.has(port)));
}

function isIncidental(pods: Listening): boolean {
  return isPodGroup(pods) && pods.identity.incidental === true;
}

function makeListenerDemand(from: Endpoint, to: Listening, { port }: Listener, kind: FlowKind, reason: string): Demand {
  return { from, to, ports: PortSet.of(port), need: assumeNeed(kind, reason) };
}

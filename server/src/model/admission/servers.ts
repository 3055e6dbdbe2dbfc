/** Follows a webhook to its Service, to the target port and to the pods. */
import { isPort } from '../../kubernetes/ports';
import { listSettings } from '../containers';
import type { PodGroup } from '../endpoints';
import type { Model } from '../model';
import { findOverreach } from '../ownership';
import { findTargetPortOn, type Service, type ServicePort } from '../services';
import type { ServerSigns } from './needs';
import type { Webhook } from './webhooks';

export interface WebhookServer {
  readonly group: PodGroup;
  readonly port: number;
}

export function findService({ resource, service }: Webhook, model: Model): Service | undefined {
  return service && model.service(resource, service.namespace, service.name);
}

export function findServicePort(webhook: Webhook, { ports }: Service): ServicePort | undefined {
  return ports.find(({ port, protocol }) => port === webhook.service?.port && protocol === 'TCP');
}

/** The pods behind a webhook's Service, whatever its ports. */
export function listPodsBehind(webhook: Webhook, model: Model): readonly PodGroup[] {
  if (webhook.registration) return model.listPods(webhook.resource);
  const service = findService(webhook, model);
  return service ? model.listBackends(service) : [];
}

/** The pods and ports at which a webhook's calls arrive. A pod that lacks a named target port is left out. */
export function listEndpoints(webhook: Webhook, model: Model): WebhookServer[] {
  const service = findService(webhook, model);
  const servicePort = service && findServicePort(webhook, service);
  if (!servicePort) return [];
  return model.listBackends(service).flatMap((group) => {
    const port = findTargetPortOn(group, servicePort);
    return isPort(port) ? [{ group, port }] : [];
  });
}

/** The endpoints that answer a webhook. Declaring a port is optional, so all count unless only some mention theirs. */
export function listServers(webhook: Webhook, model: Model): WebhookServer[] {
  const endpoints = withoutOtherControllers(listEndpoints(webhook, model), findService(webhook, model));
  if (endpoints.length <= 1) return endpoints;
  const listening = endpoints.filter(mentionsPort);
  const lasting = endpoints.filter(({ group }) => !group.runsToCompletion);
  return [listening, lasting].find(({ length }) => length > 0) ?? endpoints;
}

/** Drops the pods of other controllers, which may listen on the same port but lack this one's certificate and paths. */
function withoutOtherControllers(endpoints: WebhookServer[], service: Service | undefined): WebhookServer[] {
  const groups = endpoints.map(({ group }) => group);
  if (!service?.selector || groups.length < 2) return endpoints;
  const strangers =
    findOverreach(service.resource, service.selector, groups, true)?.strangers ?? findStrangersByName(service, groups);
  return endpoints.filter(({ group }) => !strangers.includes(group));
}

/** The groups that run other images than the one whose name the Service shares. For when no label tells them apart. */
function findStrangersByName({ name }: Service, groups: readonly PodGroup[]): PodGroup[] {
  const [stem] = name.split('-');
  const imagesOf = ({ containers }: PodGroup): string =>
    containers
      .map((container) =>
        container
          .get('image')
          .text()
          ?.replace(/[:@][^/]*$/, ''),
      )
      .join();
  const own = groups.filter(({ resource }) => resource.name.split('-')[0] === stem).map(imagesOf);
  return own.length > 0 ? groups.filter((group) => !own.includes(imagesOf(group))) : [];
}

/** Whether the pods declare a port or are told about it. */
export function mentionsPort({ group, port }: WebhookServer): boolean {
  if (!group.ports || [...group.ports, ...group.listeners].some((known) => known.port === port)) return true;
  const number = new RegExp(String.raw`(?<!\d)${port}(?!\d)`);
  return group.containers.flatMap(listSettings).some((setting) => number.test(setting.text() ?? ''));
}

export function isServedBy(webhook: Webhook, { pattern }: ServerSigns, model: Model): boolean {
  if (pattern.test(webhook.name) || pattern.test(webhook.service?.name ?? '')) return true;
  return listPodsBehind(webhook, model).some(({ containers }) =>
    containers.some((container) => pattern.test(container.get('image').text() ?? '')),
  );
}

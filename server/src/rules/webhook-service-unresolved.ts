import type { Note, Report, Rule } from '../checking/rule';
import {
  findNearMiss,
  listNearlySelectedGroups,
  stopsAtParent,
  suggestNearMissFix,
} from '../checking/selectors/near-miss';
import { findMatchesElsewhere } from '../checking/selectors/other-namespace';
import { doubtSeparation } from '../checking/selectors/unwritten-namespace';
import { describeSelector, type Selector } from '../kubernetes/selector';
import { isUnknownText } from '../kubernetes/validation/shapes';
import { setField, type Fix } from '../manifests/edits/edit';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, getNameSpan } from '../manifests/resource';
import { findService, findServicePort, listEndpoints, listServers, mentionsPort } from '../model/admission/servers';
import { describeOutage, describeWebhook, type ServiceReference, type Webhook } from '../model/admission/webhooks';
import { findFlag, readCommandLine } from '../model/containers';
import type { PodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import type { Service, ServicePort } from '../model/services';
import { isDefined } from '../util/collections';
import { capitalise, findClosestTypo, formatList, isTypoOf } from '../util/words';

const WEBHOOK_PORT_NAME = /hook|admission/;

/** Each step from a webhook to its pods is only looked at when the one before it holds. */
export const webhookServiceUnresolved: Rule = {
  id: 'webhook-service-unresolved',
  concerns: 'webhooks',
  check: ({ prediction }, model) =>
    (prediction.webhooks ?? []).flatMap((webhook) => reportFirstBreak(webhook, model) ?? []),
};

function reportFirstBreak(webhook: Webhook, model: Model): Report | undefined {
  const reference = webhook.service;
  if (reference?.port === undefined) return undefined;
  const service = findService(webhook, model);
  if (!service) return reportMisnamed(webhook, reference, model);
  const spec = service.resource.root.get('spec');
  const isReadInFull = spec.get('ports').items().length === service.ports.length && !spec.get('ports').unknown;
  if (service.derived || spec.get('type').text() === 'ExternalName' || !isReadInFull) return undefined;
  const servicePort = findServicePort(webhook, service);
  if (!servicePort) return reportMissingPort(webhook, reference, service);
  if (!service.selector) return undefined;
  const backends = model.listBackends(service);
  if (backends.length === 0) return reportNoPodSelected(webhook, service, service.selector, model);
  return (
    reportWrongTarget(webhook, service, servicePort, backends) ??
    reportOthersSelected(webhook, service, service.selector, model)
  );
}

/** Reports a missing Service only if a namesake or a near name suggests a slip, since it may be defined anywhere. */
function reportMisnamed(
  webhook: Webhook,
  { name, namespace, field }: ServiceReference,
  model: Model,
): Report | undefined {
  if (webhook.registration || isUnknownText(name + namespace)) return undefined;
  const near = model.objects
    .ofType('Service')
    .filter((other) => other.root.get('metadata', 'namespace').exists && isLiteral(other.namespace))
    .find((other) => (other.namespace === namespace ? isTypoOf(name, other.name) : other.name === name));
  if (!near) return undefined;
  const key = near.name === name ? 'namespace' : 'name';
  return {
    severity: 'warning',
    message: `${capitalise(describeWebhook(webhook))} calls Service "${namespace}/${name}", but the workspace has "${near.namespace}/${near.name}". Unless the first exists elsewhere, ${describeOutage(webhook)}.`,
    at: field.get(key).span,
    related: [{ at: getNameSpan(near), message: 'This Service comes nearest.' }],
    restsOnAbsence: true,
    fixes: () => [{ title: `Change to "${near[key]}"`, edits: [setField(field.get(key), near[key])] }],
  };
}

function reportMissingPort(webhook: Webhook, { port, field }: ServiceReference, service: Service): Report {
  const ports = service.ports.filter(({ protocol }) => protocol === 'TCP');
  const likely = ports.filter(
    ({ name = '', target }) => target === port || WEBHOOK_PORT_NAME.test(`${name} ${target}`),
  );
  const candidates = likely.length > 0 ? likely : ports.filter(({ name = '' }) => !/metrics|health/.test(name));
  const written = field.get('port');
  const has = ports.length > 0 ? `has only ${formatList(ports.map((each) => String(each.port)))}` : 'has no TCP port';
  return {
    severity: webhook.failsClosed ? 'error' : 'warning',
    message: `${capitalise(describeWebhook(webhook))} calls port ${String(port)}${written.exists ? '' : ' (the default)'} of Service "${service.name}", which ${has}, so ${describeOutage(webhook)}.`,
    at: (written.exists ? written : field.get('name')).span,
    related: [{ at: service.resource.root.get('spec', 'ports').keySpan, message: 'The ports of the Service.' }],
    fixes: () =>
      candidates.map((each) => ({
        title: `Call port ${each.port} of the Service`,
        edits: [setField(written, each.port)],
      })),
  };
}

function reportNoPodSelected(
  webhook: Webhook,
  service: Service,
  podSelector: Selector,
  model: Model,
): Report | undefined {
  const { resource, namespace: scope } = service;
  const selection = { resource, podSelector, scope, use: 'service' } as const;
  // Stay silent if some pods may match, or if a label stops at a parent, which label-not-on-pod reports.
  const isExplained = listNearlySelectedGroups(selection, model).some(stopsAtParent);
  if (isExplained || model.selectsSome(selection)) return undefined;
  const near = findNearMiss(selection, model);
  const elsewhere = findMatchesElsewhere(selection, model)?.pods[0];
  const neighbour = model.selectPods({ resource, scope }).find((group) => !group.runsToCompletion);
  const nearest = near?.groups[0] ?? elsewhere ?? (model.listGapsIn(scope).length === 0 ? neighbour : undefined);
  let evidence = nearest ? '' : ' That is fine if the pods are defined elsewhere.';
  if (near) evidence = ` The pods of ${describeEndpoint(near.groups[0])} have ${near.label.key}=${near.label.value}.`;
  else if (elsewhere) evidence = ` It matches ${describeEndpoint(elsewhere)} in namespace "${elsewhere.namespace}".`;
  return {
    severity: nearest ? 'warning' : 'info',
    message: `Service "${service.name}" selects no known pod with ${describeSelector(podSelector)}, so ${describeOutage(webhook)}.${evidence}`,
    at: podSelector.field.keySpan,
    related: [
      noteCall(webhook),
      ...(nearest?.resource ? [{ at: getNameSpan(nearest.resource), message: 'These pods come nearest.' }] : []),
    ],
    restsOnAbsence: true,
    doubts: elsewhere && !near ? doubtSeparation(selection, [elsewhere], model) : [],
    *fixes() {
      if (near) {
        yield suggestNearMissFix(near, [near]);
        return;
      }
      const port = findServicePort(webhook, service);
      const serves = (group: PodGroup): boolean =>
        group.ports?.some((declared) => [declared.name, declared.port].includes(port?.target)) ?? false;
      for (const group of model.selectPods({ resource, scope }).filter(serves)) {
        const edits = [setField(podSelector.field, group.identity.owner)];
        if (Object.keys(group.identity.owner).length > 0)
          yield { title: `Select the pods of ${describeEndpoint(group)}`, edits };
      }
    },
  };
}

/** Reports a wrong target port. A name has to be declared; a number is only doubted if the pods show another one. */
function reportWrongTarget(
  webhook: Webhook,
  service: Service,
  { target, field }: ServicePort,
  backends: readonly PodGroup[],
): Report | undefined {
  const isName = typeof target === 'string';
  const isServed = (group: PodGroup): boolean =>
    isName
      ? !isLiteral(target) || (group.ports?.some(({ name = '' }) => name === target || !isLiteral(name)) ?? true)
      : mentionsPort({ group, port: target });
  if (!field || backends.some(isServed)) return undefined;
  const names = backends.flatMap(({ ports = [] }) => ports.map(({ name }) => name)).filter(isDefined);
  const meant = (isName ? findClosestTypo(target, names) : undefined) ?? backends.map(findWebhookPort).find(isDefined);
  if (!isName && meant === undefined) return undefined;
  const declared = backends.flatMap(({ ports = [] }) => ports.map(({ port }) => port));
  const fault = isName
    ? `the port named "${target}", which its pods do not declare`
    : `port ${target}, but its pods serve the webhook on ${String(meant)}`;
  const targetPort = field.get('targetPort');
  return {
    severity: isName && webhook.failsClosed ? 'error' : 'warning',
    message: `Service "${service.name}" sends calls to ${fault}, so ${describeOutage(webhook)}.`,
    at: (targetPort.exists ? targetPort : field.get('port')).span,
    related: [
      noteCall(webhook),
      ...backends.map(({ resource }) => ({ at: getNameSpan(resource), message: 'The Service selects these pods.' })),
    ],
    fixes: () =>
      (meant === undefined ? declared.slice(0, Number(declared.length === 1)) : [meant]).map((port) => ({
        title: `Send calls to port ${port}`,
        edits: [setField(targetPort, port)],
      })),
  };
}

function findWebhookPort({ ports, containers }: PodGroup): number | undefined {
  const words = containers.flatMap(readCommandLine);
  const flag = findFlag(words, 'webhook-port') ?? findFlag(words, 'secure-port');
  if (flag && /^\d+$/.test(flag.value)) return Number(flag.value);
  return ports?.find(({ name = '' }) => WEBHOOK_PORT_NAME.test(name))?.port;
}

function reportOthersSelected(
  webhook: Webhook,
  service: Service,
  selector: Selector,
  model: Model,
): Report | undefined {
  const servers = listServers(webhook, model).map(({ group }) => group);
  const strays = listEndpoints(webhook, model).filter(({ group }) => !servers.includes(group));
  const others = strays.map(({ group }) => group);
  const fault = strays.some(mentionsPort) ? 'belong to another controller' : 'show no sign of serving its webhook port';
  const [server] = servers;
  if (!server || others.length === 0) return undefined;
  const narrow = ({ key, value }: { key: string; value: string }): Fix => ({
    title: `Also select ${key}=${value}`,
    edits: [setField(selector.field.get(key), value)],
  });
  return {
    // A short job is an endpoint only while it runs.
    severity: others.every(({ resource }) => resource.kind === 'Job') ? 'info' : 'warning',
    message: `Service "${service.name}" also selects the pods of ${formatList(others.map(({ resource }) => describeResource(resource)))}, which ${fault}, so some calls to ${describeWebhook(webhook)} fail.`,
    at: selector.field.keySpan,
    related: [
      noteCall(webhook),
      ...others.map(({ resource }) => ({ at: getNameSpan(resource), message: 'These pods also get calls.' })),
    ],
    fixes: () =>
      server.labels.all
        .filter(({ key, origin }) => typeof origin !== 'string' && !/version|chart/.test(key))
        .filter(({ key, value }) => servers.every(({ labels }) => labels.get(key)?.value === value))
        .filter(({ key, value }) => others.every(({ labels }) => labels.get(key)?.value !== value))
        .map(narrow),
  };
}

function noteCall(webhook: Webhook): Note {
  const at = (webhook.service?.field.get('name') ?? webhook.field).span;
  return { at, message: `${capitalise(describeWebhook(webhook))} is served here.` };
}

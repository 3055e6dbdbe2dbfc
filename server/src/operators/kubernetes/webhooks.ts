import { PortSet } from '../../kubernetes/ports';
import { listServers } from '../../model/admission/servers';
import {
  describeOutage,
  makeWebhookCalledThrough,
  readAdmissionWebhooks,
  type Webhook,
} from '../../model/admission/webhooks';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { getApiServer } from '../../model/platform';
import type { Adapter } from '../system';

const predictConfiguration: Adapter = (resource) => ({ webhooks: readAdmissionWebhooks(resource) });

const predictDefinition: Adapter = (resource) => {
  const conversion = resource.root.get('spec', 'conversion');
  if (conversion.get('strategy').text() !== 'Webhook') return {};
  const client =
    resource.version === 'v1beta1' ? conversion.get('webhookClientConfig') : conversion.get('webhook', 'clientConfig');
  // With one version there is nothing to convert, so the webhook is never called.
  const isCalled = resource.root.get('spec', 'versions').items().length !== 1;
  return isCalled ? { webhooks: [makeWebhookCalledThrough(resource, 'conversion', client.get('service'))] } : {};
};

const predictApiService: Adapter = (resource) => {
  const service = resource.root.get('spec', 'service');
  return service.exists ? { webhooks: [makeWebhookCalledThrough(resource, 'aggregated', service)] } : {};
};

export const WEBHOOK_KINDS: Readonly<Record<string, Adapter>> = {
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': predictConfiguration,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': predictConfiguration,
  'CustomResourceDefinition.apiextensions.k8s.io': predictDefinition,
  'APIService.apiregistration.k8s.io': predictApiService,
};

export function predictWebhookFlows(webhook: Webhook, model: Model): Flow[] {
  const { resource, service, type, field } = webhook;
  const called = type === 'aggregated' ? 'the aggregated API' : 'the webhook';
  // A webhook that fails open cannot work either, and it delays every request that it intercepts.
  const need: Need = {
    kind: 'webhook',
    severity: 'error',
    reason: `The API server calls ${called}. It is not a pod, so no selector can stand for it.`,
    consequence: describeOutage(webhook),
  };
  const evidence = (service?.field.get('name') ?? field).span;
  return listServers(webhook, model).map(({ group, port }) => ({
    from: getApiServer(model.config),
    to: group,
    ports: PortSet.of(port),
    need,
    resource,
    evidence,
  }));
}

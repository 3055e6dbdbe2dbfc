import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { apiServer } from '../../model/platform';
import type { Adapter } from '../system';
import { backendsAt } from './services';

const REASON = 'The API server calls the webhook. It is not a pod, so no selector can stand for it.';
const FAILS_CLOSED: Need = {
  kind: 'webhook',
  severity: 'error',
  reason: REASON,
  consequence: 'every request that the webhook intercepts is rejected',
};
const FAILS_OPEN: Need = { ...FAILS_CLOSED, consequence: 'requests wait for it, and then pass unchecked' };

export const predictWebhooks: Adapter = (resource) => ({
  flows: (model) =>
    resource.root
      .get('webhooks')
      .items()
      .flatMap((webhook) => webhookFlows(resource, webhook, model)),
});

function webhookFlows(resource: Resource, webhook: Field, model: Model): Flow[] {
  const reference = webhook.get('clientConfig', 'service');
  const name = reference.get('name');
  const service = model.service(resource, reference.get('namespace').text() ?? '', name.text() ?? '');
  const servicePort = service?.ports.find(({ port }) => port === (reference.get('port').integer() ?? 443));
  if (!service || !servicePort) return [];
  const need = webhook.get('failurePolicy').text() === 'Ignore' ? FAILS_OPEN : FAILS_CLOSED;
  const from = apiServer(model.config);
  return backendsAt(service, servicePort, model).map(({ group, ports }) => ({
    from,
    to: group,
    ports,
    need,
    resource,
    evidence: name.span,
  }));
}

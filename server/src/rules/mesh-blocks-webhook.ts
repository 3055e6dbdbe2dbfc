import { nameSpan } from '../manifests/resource';
import { serversOf } from '../model/admission/servers';
import { describeOutage } from '../model/admission/webhooks';
import { describeEndpoint } from '../model/flows';
import type { Rule } from './support/rule';

export const meshBlocksWebhook: Rule = {
  id: 'mesh-blocks-webhook',
  onlyWith: 'webhooks',
  *check({ prediction }, model) {
    for (const webhook of prediction.webhooks ?? []) {
      for (const { group, port } of serversOf(webhook, model)) {
        const { mesh } = group;
        const strict = mesh?.strictOn(port);
        if (!mesh || !strict) continue;
        yield {
          severity: 'error',
          message: `${mesh.name} demands mutual TLS on port ${port} of ${describeEndpoint(group)}. The API server has no mesh certificate, so ${describeOutage(webhook)}.`,
          at: strict.span,
          about: `${group.id} ${port}`,
          related: [
            { at: nameSpan(group.resource), message: 'These pods serve the webhook.' },
            { at: mesh.cause, message: 'This puts them in the mesh.' },
            { at: webhook.field.span, message: 'The API server calls them for this.' },
          ],
          fixes: () =>
            mesh
              .exemptions(port)
              .map((fix) => ({ ...fix, tradeOff: { cost: `lets callers without a certificate reach port ${port}` } })),
        };
      }
    }
  },
};

import type { Rule } from '../checking/rule';
import { describeResource, getNameSpan } from '../manifests/resource';
import { listServers } from '../model/admission/servers';
import { describeOutage } from '../model/admission/webhooks';
import { describeEndpoint } from '../model/flows';

export const meshBlocksWebhook: Rule = {
  id: 'mesh-blocks-webhook',
  concerns: 'webhooks',
  *check({ prediction }, model) {
    for (const webhook of prediction.webhooks ?? []) {
      for (const { group, port } of listServers(webhook, model)) {
        const { mesh } = group;
        if (!mesh) continue;
        const where = `port ${port} of ${describeEndpoint(group)}`;
        const outage = `The API server has no mesh certificate, so ${describeOutage(webhook)}.`;
        const common = {
          about: `${group.id} ${port}`,
          related: [
            { at: getNameSpan(group.resource), message: 'These pods serve the webhook.' },
            { at: mesh.cause, message: 'This puts them in the mesh.' },
            { at: webhook.field.span, message: 'The API server calls them for this.' },
          ],
        };
        const strict = mesh.strictOn(port);
        if (strict) {
          const message = `${mesh.name} demands mutual TLS on ${where}. ${outage}`;
          yield { ...common, severity: 'error', message, at: strict.span, fixes: () => mesh.exemptions(port) };
        }
        const refusal = mesh.refusalOn(port);
        if (!refusal) continue;
        const { policy, isDenial, fixes } = refusal;
        const fault = isDenial
          ? `denies callers from outside the mesh on ${where}`
          : `closes ${where}, and no known policy allows callers from outside the mesh there`;
        const message = `${describeResource(policy)} ${fault}. ${outage}`;
        yield { ...common, severity: isDenial ? 'error' : 'warning', message, at: getNameSpan(policy), fixes };
      }
    }
  },
};

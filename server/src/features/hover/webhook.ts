import { describeResource, getNameSpan } from '../../manifests/resource';
import { listInterceptionsBy, type Interception } from '../../model/admission/interceptions';
import { listServers } from '../../model/admission/servers';
import { describeOutage, describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { Model } from '../../model/model';
import { capitalise } from '../../util/words';
import { code, joinMarkdown, joinParagraphs, md, renderBullets, renderLink, type Markdown } from '../markdown';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';

const HEADINGS = [
  ['yes', 'Intercepts'],
  ['unknown', 'May intercept'],
  ['no', 'Skips'],
] as const;

/** Who serves a webhook, and which workloads it intercepts and skips. */
export function findWebhookHover(place: CursorPlace): Markdown | undefined {
  const webhooks = listSubjectsAt(place)
    .flatMap(({ prediction }) => prediction.webhooks ?? [])
    .filter(({ field }) => isAt(place, field.fullSpan));
  // The webhooks that a server registers share one place, so show only the relevant ones.
  const [first] = webhooks;
  const relevant = webhooks.filter(
    (webhook) => webhook === first || listInterceptionsBy(webhook, place.model).length > 0,
  );
  return first && joinParagraphs(...relevant.map((webhook) => renderWebhook(webhook, place.model)));
}

function renderWebhook(webhook: Webhook, model: Model): Markdown {
  const servers = listServers(webhook, model).map(
    ({ group: { resource }, port }) =>
      md`${renderLink(describeResource(resource), getNameSpan(resource))} on port ${port}`,
  );
  const found = listInterceptionsBy(webhook, model);
  return joinParagraphs(
    md`**${capitalise(describeWebhook(webhook))}**. While it is down, ${describeOutage(webhook)}.`,
    servers.length > 0 && md`Served by ${joinMarkdown(servers, ', ')}.`,
    webhook.rules.length > 0 && found.length === 0 && md`Its rules name no known workload.`,
    ...HEADINGS.map(([verdict, heading]) => {
      const own = found.filter((each) => each.verdict === verdict);
      return own.length > 0 && joinParagraphs(md`${heading}:`, renderBullets(own, renderInterception));
    }),
  );
}

function renderInterception({ workload, unmet }: Interception): Markdown[] {
  const name = md`${renderLink(describeResource(workload), getNameSpan(workload))} in ${code(workload.namespace)}`;
  return [unmet.length > 0 ? md`${name}, which fails ${joinMarkdown(unmet.map(code), ', ')}` : name];
}

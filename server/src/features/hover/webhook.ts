import { describeResource, nameSpan } from '../../manifests/resource';
import { interceptionsBy, type Interception } from '../../model/admission/interceptions';
import { serversOf } from '../../model/admission/servers';
import { describeOutage, describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { Model } from '../../model/model';
import { capitalised } from '../../util/words';
import { bullets, code, joined, link, md, paragraphs, type Markdown } from '../markdown';
import { isAt, subjectsAt, type Place } from '../view';

const HEADINGS = [
  ['yes', 'Intercepts'],
  ['unknown', 'May intercept'],
  ['no', 'Skips'],
] as const;

/** Who serves a webhook, and which workloads it intercepts and skips. */
export function webhookHover(place: Place): Markdown | undefined {
  const webhooks = subjectsAt(place)
    .flatMap(({ prediction }) => prediction.webhooks ?? [])
    .filter(({ field }) => isAt(place, field.fullSpan));
  // Those that a server registers share one place.
  const [first] = webhooks;
  const relevant = webhooks.filter((webhook) => webhook === first || interceptionsBy(webhook, place.model).length > 0);
  return first && paragraphs(...relevant.map((webhook) => describe(webhook, place.model)));
}

function describe(webhook: Webhook, model: Model): Markdown {
  const servers = serversOf(webhook, model).map(
    ({ group: { resource }, port }) => md`${link(describeResource(resource), nameSpan(resource))} on port ${port}`,
  );
  const found = interceptionsBy(webhook, model);
  return paragraphs(
    md`**${capitalised(describeWebhook(webhook))}**. While it is down, ${describeOutage(webhook)}.`,
    servers.length > 0 && md`Served by ${joined(servers, ', ')}.`,
    webhook.rules.length > 0 && found.length === 0 && md`Its rules name no known workload.`,
    ...HEADINGS.map(([verdict, heading]) => {
      const own = found.filter((each) => each.verdict === verdict);
      return own.length > 0 && paragraphs(md`${heading}:`, bullets(own, linesOf));
    }),
  );
}

function linesOf({ workload, unmet }: Interception): Markdown[] {
  const name = md`${link(describeResource(workload), nameSpan(workload))} in ${code(workload.namespace)}`;
  return [unmet.length > 0 ? md`${name}, which fails ${joined(unmet.map(code), ', ')}` : name];
}

import { nameSpan } from '../../manifests/resource';
import { interceptionsBy } from '../../model/admission/interceptions';
import type { Subject } from '../../model/model';
import { plural } from '../../util/words';
import type { View } from '../view';
import type { Lens } from './lens';

/** "intercepts 3 workloads", then "skips 1 workload" */
export function webhookLenses({ prediction }: Subject, { model }: View): Lens[] {
  const webhooks = prediction.webhooks?.filter(({ rules }) => rules.length > 0) ?? [];
  return webhooks.flatMap((webhook) => {
    const found = interceptionsBy(webhook, model);
    // Those that a server registers share one place, so each is named and only the relevant ones are shown.
    if (webhook.registration && found.length === 0) return [];
    const prefix = webhook.registration ? `${webhook.name} ` : '';
    return (['yes', 'unknown', 'no'] as const).flatMap((verdict) => {
      const shows = found.filter((each) => each.verdict === verdict).map(({ workload }) => nameSpan(workload));
      if (shows.length === 0 && verdict !== 'yes') return [];
      const verb = { yes: `${prefix}intercepts`, unknown: 'may intercept', no: 'skips' }[verdict];
      const count = shows.length > 0 ? plural(shows.length, 'workload') : 'no known workload';
      return [{ at: webhook.field.span, title: `${verb} ${count}`, shows }];
    });
  });
}

import type { Field } from '../manifests/field';
import { nameSpan } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { labelsBehind } from './labels/uses';
import { requirementWords, spanOf } from './labels/words';
import { originOf, placeOf } from './selectable';
import { selectorAt } from './selectors';
import { isAt, subjectsAt, type Place } from './view';

export function definitionsAt(place: Place): Span[] {
  return selectedAt(place) ?? webhookServiceAt(place);
}

/** From one requirement to the labels behind it, and from the rest of a selector to all that it selects. */
function selectedAt(place: Place): Span[] | undefined {
  const written = selectorAt(place);
  if (!written) return undefined;
  const { selector, find } = written;
  const requirement = selector.requirements.find(({ field }) => isAt(place, field.fullSpan));
  if (requirement) {
    const word = requirementWords(requirement).find((each) => isAt(place, spanOf(each)));
    return labelsBehind(written, requirement, word?.value).flatMap(
      ({ label, target }) => originOf(label, target) ?? [],
    );
  }
  return find(selector).flatMap(({ target }) => {
    const [label] = selector.requirements.flatMap(({ key }) => target.labels.get(key) ?? []);
    return (label ? originOf(label, target) : placeOf(target)) ?? [];
  });
}

/** Of an admission webhook, or the conversion webhook of a CustomResourceDefinition. */
function webhookServiceAt(place: Place): Span[] {
  return subjectsAt(place).flatMap(({ resource }) => {
    const { root } = resource;
    const isOn = (webhook: Field): boolean =>
      ['name', 'clientConfig'].some((key) => webhook.get(key).exists && isAt(place, webhook.get(key).fullSpan));
    const webhook = [...root.get('webhooks').items(), root.get('spec', 'conversion', 'webhook')].find(isOn);
    if (!webhook) return [];
    const reference = webhook.get('clientConfig', 'service');
    const [namespace, name, port] = [reference.get('namespace'), reference.get('name'), reference.get('port')];
    const service = place.model.service(resource, namespace.text() ?? '', name.text() ?? '');
    if (!service) return [];
    const target = isAt(place, port.fullSpan) ? service.ports.find((each) => each.port === port.integer()) : undefined;
    return [target?.field?.get('port').span ?? nameSpan(service.resource)];
  });
}

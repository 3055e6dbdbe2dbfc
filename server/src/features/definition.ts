import type { Field } from '../manifests/field';
import { nameSpan } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { relatedTypesOf } from '../policy/dialects';
import { labelsBehind } from './labels/uses';
import { requirementWords, spanOf } from './labels/words';
import { servicesNamedBy } from './policy-rules';
import { servicePeersOf } from './policy-selectors';
import { originOf, placeOf } from './selectable';
import { policiesOf, requirementAt, requirementsOf, selectorAt } from './selectors';
import { isAt, subjectsAt, type Place } from './view';

export function definitionsAt(place: Place): Span[] {
  return selectedAt(place) ?? servicePeerAt(place) ?? relatedObjectAt(place) ?? webhookServiceAt(place);
}

/** From one requirement to the labels behind it, and from the rest of a selector to all that it selects. */
function selectedAt(place: Place): Span[] | undefined {
  const written = selectorAt(place);
  if (!written) return undefined;
  const { selector, find } = written;
  const requirement = requirementAt(place, written);
  if (requirement) {
    const word = requirementWords(requirement).find((each) => isAt(place, spanOf(each)));
    return labelsBehind(written, requirement, word?.value).flatMap(
      ({ label, target }) => originOf(label, target) ?? [],
    );
  }
  return find(selector).flatMap(({ target }) => {
    const [label] = requirementsOf(written).flatMap(({ key }) => target.labels.get(key) ?? []);
    return (label ? originOf(label, target) : placeOf(target)) ?? [];
  });
}

function servicePeerAt(place: Place): Span[] | undefined {
  for (const policy of subjectsAt(place).flatMap(policiesOf)) {
    const peer = servicePeersOf(policy).find(({ field }) => isAt(place, field.fullSpan));
    if (peer) return servicesNamedBy(peer, policy.resource, place.model).map(({ resource }) => nameSpan(resource));
  }
  return undefined;
}

/** From a name in a policy to the tier or the set of addresses that has it. */
function relatedObjectAt(place: Place): Span[] | undefined {
  const textAt = (field: Field): string | undefined =>
    isAt(place, field.fullSpan)
      ? (field.string() ?? [...field.entries(), ...field.items()].map(textAt).find(Boolean))
      : undefined;
  const found = subjectsAt(place).flatMap(({ resource }) => {
    const types = relatedTypesOf(resource);
    const name =
      types.length > 0
        ? resource.root
            .entries()
            .filter(({ key }) => key !== 'metadata')
            .map(textAt)
            .find(Boolean)
        : undefined;
    return name === undefined
      ? []
      : types.flatMap((type) => place.model.objects.resolve(resource, type, '', name) ?? []);
  });
  return found.length > 0 ? found.map(nameSpan) : undefined;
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

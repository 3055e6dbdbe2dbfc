import type { Field } from '../manifests/field';
import { getNameSpan } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { listRelatedTypes } from '../policy/dialects';
import { listLabelsBehind } from './labels/uses';
import { getWordSpan, listRequirementWords } from './labels/words';
import { listServicesNamedBy } from './selectors/policy-rules';
import { listServicePeers } from './selectors/policy-selectors';
import { findLabelOrigin, findPlace } from './selectors/selectable';
import { findRequirementAt, findSelectorAt, listPolicies, listRequirements } from './selectors/written';
import { isAt, listSubjectsAt, type CursorPlace } from './view';

export function listDefinitionsAt(place: CursorPlace): Span[] {
  return (
    listSelectorDefinitionsAt(place) ??
    listServicePeerDefinitionsAt(place) ??
    listRelatedDefinitionsAt(place) ??
    listWebhookServiceDefinitionsAt(place)
  );
}

/** The definitions for a selector: from a requirement the labels behind it, and from the rest all that it selects. */
function listSelectorDefinitionsAt(place: CursorPlace): Span[] | undefined {
  const written = findSelectorAt(place);
  if (!written) return undefined;
  const { selector, find } = written;
  const requirement = findRequirementAt(place, written);
  if (requirement) {
    const word = listRequirementWords(requirement).find((each) => isAt(place, getWordSpan(each)));
    return listLabelsBehind(written, requirement, word?.value).flatMap(
      ({ label, target }) => findLabelOrigin(label, target) ?? [],
    );
  }
  return find(selector).flatMap(({ target }) => {
    const [label] = listRequirements(written).flatMap(({ key }) => target.labels.get(key) ?? []);
    return (label ? findLabelOrigin(label, target) : findPlace(target)) ?? [];
  });
}

function listServicePeerDefinitionsAt(place: CursorPlace): Span[] | undefined {
  for (const policy of listSubjectsAt(place).flatMap(listPolicies)) {
    const peer = listServicePeers(policy).find(({ field }) => isAt(place, field.fullSpan));
    if (peer)
      return listServicesNamedBy(peer, policy.resource, place.model).map(({ resource }) => getNameSpan(resource));
  }
  return undefined;
}

/** The definition of a name in a policy: the tier or the set of addresses that has it. */
function listRelatedDefinitionsAt(place: CursorPlace): Span[] | undefined {
  const textAt = (field: Field): string | undefined =>
    isAt(place, field.fullSpan)
      ? (field.string() ?? [...field.entries(), ...field.items()].map(textAt).find(Boolean))
      : undefined;
  const found = listSubjectsAt(place).flatMap(({ resource }) => {
    const types = listRelatedTypes(resource);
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
  return found.length > 0 ? found.map(getNameSpan) : undefined;
}

/** The Service of the admission or conversion webhook at the cursor. */
function listWebhookServiceDefinitionsAt(place: CursorPlace): Span[] {
  return listSubjectsAt(place).flatMap(({ resource }) => {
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
    return [target?.field?.get('port').span ?? getNameSpan(service.resource)];
  });
}

import { protocolOf } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import { readService } from '../../model/services';
import { readAsWritten } from '../../policy/dialects';
import { DIRECTIONS, rulesOf } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import { destinationsOf } from '../policy-rules';
import { endsWith, type Site, type Suggestion } from './suggestion';

/** The ports that a rule, a Service or a webhook can lead to. */
export function portSuggestions(site: Site): Suggestion[] {
  const { field, role, resource, model } = site;
  const { parent } = field;
  if (role !== 'value' || !parent) return [];
  if (endsWith(field, 'clientConfig', 'service', 'port')) {
    const service = model.service(resource, parent.get('namespace').text() ?? '', parent.get('name').text() ?? '');
    return (
      service?.ports.map(({ port }) => ({ kind: 'value', value: port, detail: `of Service "${service.name}"` })) ?? []
    );
  }
  const isTarget = resource.kind === 'Service' && endsWith(field, 'ports', '#', 'targetPort');
  const groups = isTarget ? model.backendsOf(readService(resource)) : ruleDestinations(site);
  return uniqueBy(
    groups.flatMap((group) => portsOf(group, parent.get('protocol'))),
    ({ value }) => value,
  );
}

function ruleDestinations({ field, resource, model }: Site): PodGroup[] {
  const holds = (outer: Field): boolean => field.path.startsWith(`${outer.path}[`);
  if (field.key !== 'port' && typeof field.step !== 'number') return [];
  return readAsWritten(resource, model.objects).flatMap((policy) =>
    DIRECTIONS.flatMap((direction) => {
      const inactive = policy.inactive?.find((each) => each.direction === direction)?.section.rules ?? [];
      const rule = [...rulesOf(policy, direction), ...inactive].find(({ portsAt }) => holds(portsAt));
      return rule ? destinationsOf({ policy, direction, rule }, model) : [];
    }),
  );
}

function portsOf({ id, listeners, ports = [] }: PodGroup, written: Field): Suggestion[] {
  const fits = (protocol: string): boolean => !written.exists || protocolOf(written.text()) === protocol;
  const suggest = (value: string | number, what: string): Suggestion => ({
    kind: 'value',
    value,
    detail: `${what}, on ${id}`,
  });
  return [
    ...(fits('TCP') ? listeners : []).map(({ port, name }) => suggest(port, name)),
    ...ports
      .filter(({ protocol }) => fits(protocol))
      .flatMap(({ name, port, protocol }) => [
        suggest(port, name === undefined ? protocol : `${name} (${protocol})`),
        ...(name === undefined ? [] : [suggest(name, `${port}/${protocol}`)]),
      ]),
  ];
}

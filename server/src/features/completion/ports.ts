import { PROTOCOLS, type Protocol } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import { readService } from '../../model/services';
import { findSyntax, readAsWritten } from '../../policy/dialects';
import { DIRECTIONS, listRules } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import { listRuleDestinations, type PlacedRule } from '../selectors/policy-rules';
import { endsWith, maskDigits, type Site, type Suggestion } from './suggestion';

/** The fields that take a port only by its number, or only by its name. */
const NUMBER_FIELDS = [
  ['portNumber', 'port'],
  ['destinationPort', 'number'],
];
const NAME_FIELDS = [['namedPort'], ['destinationNamedPort']];

/** Suggests the ports that a rule, a Service or a webhook can lead to. */
export function suggestPorts(site: Site): Suggestion[] {
  const { field, role, resource, model } = site;
  const { parent } = field;
  const form = findSyntax(resource)?.portForm;
  const isItem = form === 'item' && typeof field.step === 'number';
  if ((role !== 'value' && !isItem) || !parent) return [];
  if (endsWith(field, 'clientConfig', 'service', 'port')) {
    const service = model.service(resource, parent.get('namespace').text() ?? '', parent.get('name').text() ?? '');
    return (
      service?.ports.map(({ port }) => ({ kind: 'value', value: port, detail: `of Service "${service.name}"` })) ?? []
    );
  }
  const isTarget = resource.kind === 'Service' && endsWith(field, 'ports', '#', 'targetPort');
  const placed = isTarget ? undefined : findRule(site);
  const groups = isTarget
    ? model.listBackends(readService(resource))
    : placed
      ? listRuleDestinations(placed, model)
      : [];
  // In `tcp: { destinationPort: { number: 80 } }`, a key is the protocol.
  const written = (field.key === 'number' ? parent.parent?.key : parent.get('protocol').text())?.toUpperCase();
  const protocol = isItem ? placed?.rule.ports[0]?.protocol : PROTOCOLS.find((each) => each === written);
  return uniqueBy(
    groups.flatMap((group) => suggestPortsOf(group, protocol)),
    ({ value }) => value,
  )
    .filter(({ value }) => !isAmong(field, typeof value === 'number' ? NAME_FIELDS : NUMBER_FIELDS))
    .map((each) => (form === 'text' ? { ...each, value: String(each.value) } : each));
}

function isAmong(field: Field, endings: readonly (readonly string[])[]): boolean {
  return endings.some((steps) => endsWith(field, ...steps));
}

function findRule({ field, resource, model }: Site): PlacedRule | undefined {
  const holds = (outer: Field): boolean => field.path.startsWith(`${outer.path}[`);
  if (!isAmong(field, [['port'], ['#'], ...NUMBER_FIELDS, ...NAME_FIELDS])) return undefined;
  return readAsWritten(resource, model.objects).flatMap((policy) =>
    DIRECTIONS.flatMap((direction) => {
      const inactive = policy.inactive?.find((each) => each.direction === direction)?.section.rules ?? [];
      const rule = [...listRules(policy, direction), ...inactive].find(({ portsAt }) => holds(portsAt));
      return rule ? [{ policy, direction, rule }] : [];
    }),
  )[0];
}

function suggestPortsOf({ id, listeners, ports = [] }: PodGroup, wanted: Protocol | undefined): Suggestion[] {
  const fits = (protocol: Protocol): boolean => (wanted ?? protocol) === protocol;
  const suggest = (value: string | number, what: string): Suggestion => ({
    kind: 'value',
    value,
    detail: `${what}, on ${id}`,
    filter: maskDigits(typeof value === 'string' ? value : what),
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

/** The protocols and ports of a rule. */
import { EPHEMERAL_PORTS, MAX_PORT, PortSet, PROTOCOLS, type Protocol } from '../../../kubernetes/ports';
import { toTruth, type Truth } from '../../../kubernetes/truth';
import type { Field } from '../../../manifests/field';
import type { PolicyPort, PolicyRule } from '../../policy';
import { findTemplatedPort, listItems } from '../../unread';

const PROTOCOL_NUMBERS: Readonly<Record<Protocol, string>> = { TCP: '6', UDP: '17', SCTP: '132' };

/** Reads a protocol. Undefined for one that has no ports, such as ICMP. */
export function readProtocol(field: Field): Protocol | undefined {
  const text = field.text()?.toUpperCase();
  return PROTOCOLS.find((protocol) => text === protocol || text === PROTOCOL_NUMBERS[protocol]);
}

/** The protocols that have ports, and that a rule may match. */
export function listProtocols(rule: Field): Protocol[] {
  const [only, excluded] = [rule.get('protocol'), readProtocol(rule.get('notProtocol'))];
  const isAny = !only.exists || only.unknown !== undefined;
  return PROTOCOLS.filter((protocol) => (isAny || protocol === readProtocol(only)) && protocol !== excluded);
}

/** Reads `80` and `80:90`. Anything else is a name. */
export function parseRange(text: string): [first: number, last: number] | undefined {
  const [, first, last = first] = /^(\d+)(?::(\d+))?$/.exec(text) ?? [];
  return first === undefined ? undefined : [Number(first), Number(last)];
}

export function readPorts(rule: Field): Pick<PolicyRule, 'ports' | 'exceptPorts' | 'portsAt'> {
  const protocols = listProtocols(rule);
  const [portsAt, protocolAt] = [rule.get('destination', 'ports'), rule.get('protocol')];
  const listed = readList(portsAt, protocols, protocolAt);
  const except = readList(rule.get('destination', 'notPorts'), protocols, protocolAt);
  const exceptPorts = except.length > 0 ? except : undefined;
  if (listed.length > 0 || protocols.length === PROTOCOLS.length) return { ports: listed, exceptPorts, portsAt };
  const field = protocolAt.exists ? protocolAt : rule.get('notProtocol');
  return { ports: [makeNumberedPort(field, [1, MAX_PORT], protocols)], exceptPorts, portsAt: field };
}

/** Whether a source's `ports` and `notPorts` match a client's ephemeral port. A named port never does. */
export function matchesClientPort(source: Field): Truth {
  const [listed, except] = ['ports', 'notPorts'].map((key) => readList(source.get(key), ['TCP'], source));
  if (!listed || !except || [...listed, ...except].some(({ field }) => field.unknown)) return 'unknown';
  const numbersOf = (ports: readonly PolicyPort[]): PortSet => PortSet.union(ports.map(({ numbers }) => numbers));
  const matched = (listed.length > 0 ? numbersOf(listed) : PortSet.ALL_TCP).subtract(numbersOf(except));
  return matched.covers(EPHEMERAL_PORTS) || !matched.overlaps(EPHEMERAL_PORTS)
    ? toTruth(matched.covers(EPHEMERAL_PORTS))
    : 'unknown';
}

function readList(list: Field, protocols: readonly Protocol[], protocolAt: Field): PolicyPort[] {
  return listItems(list).flatMap((field): PolicyPort[] => {
    const text = field.text() ?? '';
    const each = protocols.length === PROTOCOLS.length ? [undefined] : protocols;
    const templated = findTemplatedPort(field, [text]);
    if (templated) return each.map((protocol) => ({ ...templated, protocol }));
    const range = parseRange(text);
    const single = protocols.length === 1 || !range ? field : undefined;
    if (!range)
      return each.map((protocol) => ({ protocol, name: text, numbers: PortSet.NONE, field, single, protocolAt }));
    return [
      { ...makeNumberedPort(field, range, protocols), single: range[0] === range[1] ? single : undefined, protocolAt },
    ];
  });
}

function makeNumberedPort(field: Field, [first, last]: [number, number], protocols: readonly Protocol[]): PolicyPort {
  const numbers = PortSet.union(protocols.map((protocol) => PortSet.range(first, last, protocol)));
  return { protocol: protocols.length === 1 ? protocols[0] : undefined, name: undefined, numbers, field };
}

import { MAX_PORT, PortSet, PROTOCOLS } from '../../../kubernetes/ports';
import type { Field } from '../../../manifests/field';
import { ANY } from '../../../manifests/placeholders';
import { groupBy, isDefined } from '../../../util/collections';
import type { PolicyPort, PolicyRule } from '../../policy';
import { findTemplatedPort, listItems } from '../../unread';
import { readDomain } from './peers';

export type OpenedPorts = Pick<PolicyRule, 'ports' | 'filters' | 'lookups'>;

/** What a rule opens: one part for each way in which the entries of its `toPorts` are filtered. */
export function readOpenings(rule: Field): OpenedPorts[] {
  const [list, icmps] = [rule.get('toPorts'), rule.get('icmps')];
  const entries = listItems(list);
  if (entries.length === 0) return [{ ports: listItems(icmps).length > 0 ? [makeEmptyPort(icmps)] : [] }];
  return [...groupBy(entries, getFilter)].map(([filters, alike]) => {
    const ports = alike.flatMap((entry) => listItems(entry.unknown ? entry : entry.get('ports'))).map(readPort);
    return {
      // An entry that lists no port opens none.
      ports: ports.length > 0 ? ports : [makeEmptyPort(list)],
      filters,
      lookups: filters === 'lookups' ? alike.flatMap(readLookups) : undefined,
    };
  });
}

function getFilter(entry: Field): PolicyRule['filters'] {
  const rules = entry.get('rules');
  // A template may hold DNS rules, and taking it to lack them would raise a false alarm about `toFQDNs`.
  if (entry.unknown ?? rules.unknown ?? listItems(rules.get('dns')).length > 0) return 'lookups';
  const isProxied =
    rules.entries().some((list) => listItems(list).length > 0) ||
    entry.get('serverNames').exists ||
    entry.get('listener').exists;
  return isProxied ? 'requests' : undefined;
}

function readLookups(entry: Field): NonNullable<PolicyRule['lookups']> {
  const patterns = listItems(entry.get('rules', 'dns')).map(readDomain);
  return patterns.length > 0 && patterns.every(isDefined) ? patterns : [{ text: ANY, regex: /^/ }];
}

function readPort(field: Field): PolicyPort {
  const [port, end, written] = [field.get('port'), field.get('endPort').text(), field.get('protocol').text()];
  const text = port.text() ?? '0';
  const upper = written?.toUpperCase() ?? 'ANY';
  const protocol = PROTOCOLS.find((each) => each === upper);
  const templated = findTemplatedPort(field, [field.text(), text, end, written]);
  if (templated) return { ...templated, protocol };
  // The other protocols, such as VRRP, have no ports.
  if (!protocol && upper !== 'ANY') return makeEmptyPort(field);
  const single = end === undefined && text !== '0' ? port : undefined;
  if (/\D/.test(text)) return { protocol, name: text.toLowerCase(), numbers: PortSet.NONE, field, single };
  const first = Number(text);
  const last = Math.max(first, Number(end) || 0) || MAX_PORT;
  const numbers = protocol
    ? PortSet.range(first, last, protocol)
    : PortSet.union(PROTOCOLS.map((each) => PortSet.range(first, last, each)));
  return { protocol, name: undefined, numbers, field, single };
}

function makeEmptyPort(field: Field): PolicyPort {
  return { protocol: undefined, name: undefined, numbers: PortSet.NONE, field };
}

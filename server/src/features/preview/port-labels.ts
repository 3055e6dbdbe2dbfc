import { PortSet, PROTOCOLS, type PortRange } from '../../kubernetes/ports';
import { groupBy } from '../../util/collections';

const MOST_RANGES = 3;

/** A label that is short enough for an edge: "TCP 80, 443", "TCP+UDP 53", "all TCP", "TCP except 6379". */
export function labelPorts(ports: PortSet): string {
  const rest = PortSet.ALL.subtract(ports);
  if (rest.isEmpty) return 'all ports';
  const used = PROTOCOLS.filter((protocol) => ports.ranges(protocol).length > 0);
  if (used.length === PROTOCOLS.length && PROTOCOLS.some((protocol) => rest.ranges(protocol).length === 0)) {
    const exceptions = labelPorts(rest);
    if (!exceptions.includes('except')) return `all except ${exceptions.replace(/^all /, '')}`;
  }
  const alike = groupBy(used, (protocol) => ports.ranges(protocol).join());
  const labels = [...alike.values()].map((protocols) => {
    const [name, open, closed] = [protocols.join('+'), ports.ranges(protocols[0]), rest.ranges(protocols[0])];
    if (closed.length === 0) return `all ${name}`;
    return closed.length < open.length ? `${name} except ${formatRanges(closed)}` : `${name} ${formatRanges(open)}`;
  });
  return labels.join('; ');
}

export function formatRange([first, last]: PortRange): string {
  return first === last ? `${first}` : `${first}-${last}`;
}

function formatRanges(ranges: readonly PortRange[]): string {
  const more = ranges.length - MOST_RANGES;
  return ranges.slice(0, MOST_RANGES).map(formatRange).join(', ') + (more > 0 ? ` +${more}` : '');
}

/** Settings that give a server a port, a range of ports, or leave the choice to the kernel. */
import { EPHEMERAL_PORTS, isPort, PortSet } from '../../kubernetes/ports';
import type { Flow } from '../../model/flows';

export type NeededPorts = Pick<Flow, 'ports' | 'anyPort' | 'essential'>;

export const KERNEL_PORTS: NeededPorts = { ports: PortSet.ALL_TCP, essential: EPHEMERAL_PORTS };
/** A port that is not known. Generated policies open all ports, and a written one is only at fault if it opens none. */
export const UNKNOWN_PORT: NeededPorts = { ports: PortSet.ALL_TCP, anyPort: true };

/**
 * Reads `9000`, `9000-9100`, `9000:9100`, a list of those, or an address with a port. Of several, the server takes the
 * first that is free. Undefined for zero, and for any other text.
 */
export function parsePortList(text: string): NeededPorts | undefined {
  const ranges = text
    .replace(/^(\w+:\/\/[^,]*|[\d.]*\.\d+)?:(?=\d+$)/, '')
    .split(',')
    .map((part) => {
      const [, first, last = first] = /^\s*(\d+)(?:[-:](\d+))?\s*$/.exec(part) ?? [];
      return isPort(Number(first)) ? PortSet.range(Number(first), Number(last)) : PortSet.NONE;
    });
  const ports = PortSet.union(ranges);
  if (ranges.some(({ isEmpty }) => isEmpty)) return undefined;
  const [[first, last] = [], more] = ports.ranges('TCP');
  return first === last && !more ? { ports } : { ports, anyPort: true };
}

/** Joins the fixed ports into one set. The other entries stay apart, because each has a meaning of its own. */
export function joinFixedPorts(all: readonly NeededPorts[]): NeededPorts[] {
  const isFixed = ({ anyPort, essential }: NeededPorts): boolean => !anyPort && !essential;
  const ports = PortSet.union(all.filter(isFixed).map((each) => each.ports));
  return [...(ports.isEmpty ? [] : [{ ports }]), ...new Set(all.filter((each) => !isFixed(each)))];
}

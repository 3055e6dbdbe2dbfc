import type { Read } from '../manifests/field';
import { formatList } from '../util/words';

export const PROTOCOLS = ['TCP', 'UDP', 'SCTP'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const MAX_PORT = 65535;

/** A range of ports that includes both ends. */
export type PortRange = readonly [first: number, last: number];

/** The room that each protocol takes on one shared number line. There is no port 0, so their ranges never join. */
const STRIDE = MAX_PORT + 1;

/** The sets of one port, by position. Every job names the same few ports, so their sets are shared. */
const SINGLE_PORTS = new Map<number, PortSet>();

export function getProtocol(text: string | undefined): Protocol {
  return PROTOCOLS.find((protocol) => protocol === text?.toUpperCase()) ?? 'TCP';
}

export function isPort(port: Read<number>): port is number {
  return typeof port === 'number' && Number.isInteger(port) && port >= 1 && port <= MAX_PORT;
}

function getPosition(port: number, protocol: Protocol): number {
  return PROTOCOLS.indexOf(protocol) * STRIDE + port;
}

/** A set of ports of any protocol. */
export class PortSet {
  static readonly NONE = new PortSet([]);
  static readonly ALL_TCP = PortSet.range(1, MAX_PORT);
  static readonly ALL = PortSet.union(PROTOCOLS.map((protocol) => PortSet.range(1, MAX_PORT, protocol)));

  /** @param bounds Ascending positions on the number line, where membership starts and stops in turn. */
  private constructor(private readonly bounds: readonly number[]) {}

  static of(port: number, protocol: Protocol = 'TCP'): PortSet {
    if (!isPort(port)) return PortSet.NONE;
    const position = getPosition(port, protocol);
    let set = SINGLE_PORTS.get(position);
    if (!set) SINGLE_PORTS.set(position, (set = new PortSet([position, position + 1])));
    return set;
  }

  static ofEach(ports: readonly number[], protocol?: Protocol): PortSet {
    return PortSet.union(ports.map((port) => PortSet.of(port, protocol)));
  }

  static range(first: number, last: number, protocol: Protocol = 'TCP'): PortSet {
    const low = getPosition(Math.max(first, 1), protocol);
    const high = getPosition(Math.min(last, MAX_PORT), protocol);
    return low <= high ? new PortSet([low, high + 1]) : PortSet.NONE;
  }

  static union(sets: readonly PortSet[]): PortSet {
    return sets.reduce((all, set) => all.union(set), PortSet.NONE);
  }

  get isEmpty(): boolean {
    return this.bounds.length === 0;
  }

  union(other: PortSet): PortSet {
    if (this.isEmpty || this === other) return other;
    return other.isEmpty ? this : this.combine(other, (ours, theirs) => ours || theirs);
  }

  intersect(other: PortSet): PortSet {
    if (this === PortSet.ALL || this === other || other.isEmpty) return other;
    return other === PortSet.ALL || this.isEmpty ? this : this.combine(other, (ours, theirs) => ours && theirs);
  }

  subtract(other: PortSet): PortSet {
    if (other === PortSet.ALL || this === other) return PortSet.NONE;
    return other.isEmpty || this.isEmpty ? this : this.combine(other, (ours, theirs) => ours && !theirs);
  }

  has(port: number, protocol: Protocol = 'TCP'): boolean {
    const position = getPosition(port, protocol);
    return isPort(port) && this.bounds.findLastIndex((bound) => bound <= position) % 2 === 0;
  }

  overlaps(other: PortSet): boolean {
    return !this.intersect(other).isEmpty;
  }

  covers(other: PortSet): boolean {
    return other.subtract(this).isEmpty;
  }

  ranges(protocol: Protocol): PortRange[] {
    const base = getPosition(0, protocol);
    const ranges: PortRange[] = [];
    for (let at = 0; at < this.bounds.length; at += 2) {
      const [first, last] = [(this.bounds[at] ?? 0) - base, (this.bounds[at + 1] ?? 0) - base - 1];
      if (first >= 1 && last <= MAX_PORT) ranges.push([first, last]);
    }
    return ranges;
  }

  toJSON(): Partial<Record<Protocol, PortRange[]>> {
    const byProtocol = PROTOCOLS.map((protocol) => [protocol, this.ranges(protocol)] as const);
    return Object.fromEntries(byProtocol.filter(([, ranges]) => ranges.length > 0));
  }

  /** For messages: "port 9443", "ports 80 and 443", "UDP port 53", "all TCP ports". TCP alone is not named. */
  toString(): string {
    if (this.covers(PortSet.ALL)) return 'all ports';
    const used = PROTOCOLS.filter((protocol) => this.ranges(protocol).length > 0);
    const parts = used.map((protocol) => {
      const ranges = this.ranges(protocol).map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
      if (ranges[0] === `1-${MAX_PORT}`) return `all ${protocol} ports`;
      const prefix = protocol === 'TCP' && used.length === 1 ? '' : `${protocol} `;
      return `${prefix}${/^\d+$/.test(ranges.join()) ? 'port' : 'ports'} ${formatList(ranges, 'and', 6)}`;
    });
    return parts.length > 0 ? formatList(parts) : 'no port';
  }

  private combine(other: PortSet, keep: (ours: boolean, theirs: boolean) => boolean): PortSet {
    const bounds: number[] = [];
    let i = 0;
    let j = 0;
    while (i < this.bounds.length || j < other.bounds.length) {
      const at = Math.min(this.bounds[i] ?? Infinity, other.bounds[j] ?? Infinity);
      if (this.bounds[i] === at) i += 1;
      if (other.bounds[j] === at) j += 1;
      if (keep(i % 2 === 1, j % 2 === 1) !== (bounds.length % 2 === 1)) bounds.push(at);
    }
    // The copy drops the array's spare capacity.
    return bounds.length > 0 ? new PortSet(bounds.slice()) : PortSet.NONE;
  }
}

export const DNS_PORTS = PortSet.of(53).union(PortSet.of(53, 'UDP'));

/** The range from which Linux picks a port for a client or a listener, unless a node is set up otherwise. */
export const EPHEMERAL_PORTS = PortSet.range(32768, 60999);

import ipaddr from 'ipaddr.js';

/** A range of addresses. A single address is a range of one. */
export interface Cidr {
  readonly text: string;
  readonly family: 'ipv4' | 'ipv6';
  readonly first: bigint;
  readonly last: bigint;
}

/** The addresses of `cidr` that are in no range of `except`. */
export interface IpBlock {
  readonly cidr: Cidr;
  readonly except: readonly Cidr[];
}

/** The start of the IPv4-mapped addresses, `::ffff:0.0.0.0`. */
const IPV4_MAPPED = 0xffffn << 32n;

/** Reads `address/prefix` as the API server does: host bits are ignored, and leading zeros are decimal. */
export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', prefix] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const single = parseAddress(address);
  if (!single) return undefined;
  const hostBits = (address.includes(':') ? 128 : 32) - Number(prefix);
  if (hostBits < 0) return undefined;
  const hosts = (1n << BigInt(hostBits)) - 1n;
  // An IPv4 address in IPv6 form, with a prefix that reaches past the IPv4 addresses, is a range of IPv6.
  const isWider = single.family === 'ipv4' && hostBits > 32;
  const value = isWider ? IPV4_MAPPED | single.first : single.first;
  return { text, family: isWider ? 'ipv6' : single.family, first: value & ~hosts, last: value | hosts };
}

export function parseAddress(text: string): Cidr | undefined {
  // The library refuses a host's name by throwing inside itself, which is slow.
  if (!/^[\da-f:.]+$/i.test(text)) return undefined;
  const plain = withoutDottedEnd(text.replace(/\b0+(?=[\da-f])/gi, ''));
  const isValid = plain.includes('.') ? ipaddr.IPv4.isValidFourPartDecimal(plain) : ipaddr.IPv6.isValid(plain);
  if (!isValid) return undefined;
  const address = ipaddr.process(plain);
  const value = address.toByteArray().reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return { text, family: address.kind(), first: value, last: value };
}

/** Writes the end of an IPv6 address in hexadecimal, because the library takes `::1.2.3.4` for `::ffff:1.2.3.4`. */
function withoutDottedEnd(text: string): string {
  const cut = text.lastIndexOf(':') + 1;
  if (cut === 0 || !text.includes('.') || !ipaddr.IPv4.isValidFourPartDecimal(text.slice(cut))) return text;
  const groups = ipaddr.IPv4.parse(text.slice(cut)).toIPv4MappedAddress().parts.slice(-2);
  return text.slice(0, cut) + groups.map((group) => group.toString(16)).join(':');
}

/** Parses ranges and single addresses that are known to be valid. */
export function parseCidrs(texts: readonly string[]): Cidr[] {
  return texts.flatMap((text) => parseCidr(text) ?? parseAddress(text) ?? []);
}

/** The text of a range for an `ipBlock`, which needs a prefix even for one address. */
export function withPrefix({ text, family }: Cidr): string {
  return text.includes('/') ? text : `${text}/${family === 'ipv4' ? 32 : 128}`;
}

export const ALL_ADDRESSES = parseCidrs(['0.0.0.0/0', '::/0']);
export const PRIVATE_RANGES = parseCidrs(['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7']);

export function includes(outer: Cidr, inner: Cidr): boolean {
  return outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

/** Whether a block holds all, some or none of the addresses of a range. */
export function measureOverlap({ cidr, except }: IpBlock, range: Cidr): 'all' | 'some' | 'none' {
  // Two CIDRs are either nested or apart.
  const shared = includes(cidr, range) ? range : includes(range, cidr) ? cidr : undefined;
  if (!shared || except.some((hole) => includes(hole, shared))) return 'none';
  const holes = except.filter((hole) => includes(shared, hole)).sort((a, b) => Number(a.first - b.first));
  if (holes.length === 0) return shared === range ? 'all' : 'some';
  let next = shared.first;
  for (const hole of holes) if (hole.first <= next && hole.last >= next) next = hole.last + 1n;
  return next > shared.last ? 'none' : 'some';
}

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

/** Reads `address/prefix` as the API server does: host bits are ignored, and leading zeros are decimal. */
export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', prefix] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const single = parseAddress(address);
  if (!single) return undefined;
  const hostBits = (address.includes(':') ? 128 : 32) - Number(prefix);
  if (hostBits < 0) return undefined;
  const hosts = (1n << BigInt(hostBits)) - 1n;
  return { text, family: single.family, first: single.first & ~hosts, last: single.first | hosts };
}

export function parseAddress(text: string): Cidr | undefined {
  const decimal = text.includes(':') ? text : text.replace(/\b0+(?=\d)/g, '');
  const isValid = ipaddr.IPv4.isValidFourPartDecimal(decimal) || (ipaddr.IPv6.isValid(text) && !text.includes('%'));
  if (!isValid) return undefined;
  const address = ipaddr.process(decimal);
  const value = address.toByteArray().reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return { text, family: address.kind(), first: value, last: value };
}

/** For ranges that are known to be valid. */
export function cidrs(texts: readonly string[]): Cidr[] {
  return texts.flatMap((text) => parseCidr(text) ?? parseAddress(text) ?? []);
}

/** The text of a range for an `ipBlock`, which needs a prefix even for one address. */
export function withPrefix({ text, family }: Cidr): string {
  return text.includes('/') ? text : `${text}/${family === 'ipv4' ? 32 : 128}`;
}

export const PRIVATE_RANGES = cidrs(['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7']);

export function includes(outer: Cidr, inner: Cidr): boolean {
  return outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

/** How many addresses of a range a block holds. */
export function coverage({ cidr, except }: IpBlock, range: Cidr): 'all' | 'some' | 'none' {
  // Two CIDRs are either nested or apart.
  const shared = includes(cidr, range) ? range : includes(range, cidr) ? cidr : undefined;
  if (!shared || except.some((hole) => includes(hole, shared))) return 'none';
  const holes = except.filter((hole) => includes(shared, hole)).sort((a, b) => Number(a.first - b.first));
  if (holes.length === 0) return shared === range ? 'all' : 'some';
  let next = shared.first;
  for (const hole of holes) if (hole.first <= next && hole.last >= next) next = hole.last + 1n;
  return next > shared.last ? 'none' : 'some';
}

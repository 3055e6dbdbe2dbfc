/** Outside hosts that are known by name. */
import { measureOverlap, parseCidrs, type Cidr } from '../kubernetes/cidr';
import type { Address, Endpoint } from './endpoints';
import { INTERNET, makeAddress } from './platform';

const PRIVATE_NAME = /^[^.]+$|\.(svc|local|internal|lan|corp|intranet|home\.arpa)$/;

/** The names by which Google Cloud and AWS serve the metadata address. */
export const METADATA_HOSTS = ['metadata.google.internal', 'instance-data.ec2.internal'];
const METADATA_ADDRESS = parseCidrs(['169.254.169.254']);

/** A host that no rule lists, since its top-level domain is reserved. */
export const UNLISTED_HOST = 'unlisted.invalid';

/**
 * An outside host. A rule admits it by name where the dialect can, and otherwise by its ranges or all public addresses.
 * @param domain A name, in which a star stands for one label.
 * @param given The host's ranges. Empty if they are not known.
 */
export function makeDomainAddress(id: string, domain: string, given: readonly Cidr[] = []): Address {
  const ranges = given.length === 0 && METADATA_HOSTS.includes(domain) ? METADATA_ADDRESS : given;
  const placed = makeAddress(id, ranges);
  const [standIn] = ranges.length > 0 ? placed.admittedAs : INTERNET.admittedAs;
  return { ...placed, domain, admittedAs: [...placed.admittedAs, { ...standIn, domain }] };
}

/** Whether an end is the internet, or a named host whose addresses are not known. */
export function isOnInternet(end: Endpoint): boolean {
  if (end === INTERNET) return true;
  return end.kind === 'address' && end.admittedAs[0]?.domain !== undefined;
}

export function isPrivateName(host: string): boolean {
  return PRIVATE_NAME.test(host);
}

/** Whether a host matches a domain, in which a star stands for one label. */
export function holdsName(domain: string, host: string): boolean {
  const [wanted, labels] = [domain.split('.'), host.split('.')];
  return wanted.length === labels.length && wanted.every((label, at) => label === '*' || label === labels[at]);
}

/** The ranges that a rule for the internet admits. */
export function listPublicRanges(): Cidr[] {
  return INTERNET.admittedAs.flatMap(({ ipBlock }) => {
    const except = parseCidrs(ipBlock?.except ?? []);
    const carve = (range: Cidr, prefix: number): Cidr[] => {
      const share = measureOverlap({ cidr: range, except }, range);
      if (share !== 'some') return share === 'all' ? [range] : [];
      const halves = [range.first, (range.first + range.last + 1n) / 2n].map(
        (first) => `${[24n, 16n, 8n, 0n].map((shift) => (first >> shift) & 255n).join('.')}/${prefix + 1}`,
      );
      return parseCidrs(halves).flatMap((half) => carve(half, prefix + 1));
    };
    return parseCidrs(['0.0.0.0/0']).flatMap((all) => carve(all, 0));
  });
}

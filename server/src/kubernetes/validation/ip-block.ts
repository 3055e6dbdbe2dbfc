import ipaddr from 'ipaddr.js';
import type { Field } from '../../manifests/field';
import { includes, parseAddress, parseCidr, withPrefix, type Cidr } from '../cidr';
import { rejectField, warnOfField, type Check, type Problem } from './problem';
import { changeTo, listOf, struct, text, withHelp } from './shapes';

const cidrText = text(
  (value) => (parseCidr(value) ? undefined : 'must be an address and a prefix length, such as 10.0.0.0/8'),
  (field, value) => {
    const address = parseAddress(value);
    // An address that ends in zero is more likely a network, whose length only the author knows.
    return address && address.first % 256n !== 0n ? changeTo(field, withPrefix(address)) : undefined;
  },
);

export const ipBlock: Check = struct(
  {
    cidr: withHelp('A range of addresses, such as 10.0.0.0/8.', cidr),
    except: withHelp('Smaller ranges to leave out of it.', listOf(cidr)),
  },
  { required: ['cidr'], whole: checkExceptions },
);

function cidr(field: Field, problems: Problem[]): void {
  if (field.string() !== '' || typeof field.step === 'number') cidrText(field, problems);
  const range = parseCidr(field.string() ?? '');
  const warning = range && findAmbiguity(field, range);
  if (warning) problems.push(warning);
}

function findAmbiguity(field: Field, range: Cidr): Problem | undefined {
  const { text: written } = range;
  const [address = ''] = written.split('/');
  const meant = toCanonical(range);
  if (parseAddress(address)?.first !== range.first) {
    return warnOfField(field, `${written} has host bits set, so it means all of ${meant} and not one address.`);
  }
  const fix = changeTo(field, meant);
  if (range.family === 'ipv4' && address.includes(':')) {
    return warnOfField(field, `${written} is IPv4 in IPv6 form, which network plugins read differently.`, { fix });
  }
  if ((range.family === 'ipv4' ? /\b0\d/ : /\/0\d/).test(written)) {
    return warnOfField(field, `${written} has leading zeros, which some network plugins read as octal.`, { fix });
  }
  return undefined;
}

function toCanonical({ family, first, last }: Cidr): string {
  const length = family === 'ipv4' ? 4 : 16;
  const bytes = Array.from({ length }, (_, at) => Number((first >> BigInt(8 * (length - 1 - at))) & 0xffn));
  const hostBits = last === first ? 0 : (last - first).toString(2).length;
  return `${ipaddr.fromByteArray(bytes).toString()}/${length * 8 - hostBits}`;
}

function checkExceptions(block: Field, problems: Problem[]): void {
  const outer = parseCidr(block.get('cidr').string() ?? '');
  for (const field of block.get('except').items()) {
    const inner = parseCidr(field.string() ?? '');
    if (outer && inner && (!includes(outer, inner) || includes(inner, outer))) {
      problems.push(rejectField(field, `${inner.text} must be inside ${outer.text}, and smaller`));
    }
  }
}

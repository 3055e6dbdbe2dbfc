/** Checks of single values, for the policies and the objects that they refer to. */
import { parseAddress, parseCidr, withPrefix } from '../../../kubernetes/cidr';
import { isPort } from '../../../kubernetes/ports';
import { makeFix, quoteText, rejectField, type Check } from '../../../kubernetes/validation/problem';
import { changeTo, integer, isTemplated, oneOf, text, withSchema } from '../../../kubernetes/validation/shapes';
import { setField, type Fix } from '../../../manifests/edits/edit';
import { parseExpression } from './expression';
import { parseRange } from './ports';

/** Marks the problems of a check as faults that leave no doubt about what the author meant. */
export function plainly(check: Check): Check {
  return (field, problems) => {
    const before = problems.length;
    check(field, problems);
    problems.push(...problems.splice(before).map((problem) => ({ ...problem, isMeaningPlain: true })));
  };
}

const selectorText = text(findSelectorFault, (field, value) => {
  const repaired = repairSelector(value);
  return findSelectorFault(repaired) ? undefined : changeTo(field, repaired);
});

export const selector: Check = (field, problems) => {
  if (field.node?.kind !== 'map') selectorText(field, problems);
  else problems.push(rejectField(field, `it must be an expression such as "app == 'web'", not a map`));
};

const protocolName = oneOf('TCP', 'UDP', 'ICMP', 'ICMPv6', 'SCTP', 'UDPLite');
const protocolNumber = integer(1, 255);

export const protocol = withSchema(protocolName.schema, (field, problems) => {
  if (field.string() === undefined) protocolNumber(field, problems);
  else if (!/^[1-9]\d{0,2}$/.test(field.string() ?? '')) protocolName(field, problems);
});

export const port: Check = (field, problems) => {
  if (isTemplated(field)) return;
  const written = field.text();
  if (written === undefined) return void problems.push(rejectField(field, 'it must be a number, a range or a name'));
  const [range, dashed] = [parseRange(written), parseRange(written.replace('-', ':'))];
  if (range && !(range.every(isPort) && range[0] <= range[1])) {
    const reason = range.every(isPort) ? 'ends before it starts' : 'is not between 1 and 65535';
    problems.push(rejectField(field, `${written} ${reason}`));
  } else if (!range && dashed) {
    const message = `Calico takes ${quoteText(written)} for the name of a port. A range has a colon.`;
    problems.push({ severity: 'warning', at: field.span, message, fix: changeTo(field, dashed.join(':')) });
  } else if (!range && (field.string() === undefined || !/^[\w.-]{1,128}$/.test(written))) {
    problems.push(rejectField(field, `${quoteText(written)} is no number, range or name`));
  }
};

/** Checks an item of a network set, which may be a single address too. */
export const addressOrRange = text((value) =>
  (parseCidr(value) ?? parseAddress(value)) ? undefined : 'is no address or range',
);

/** Checks a range in a rule, about which Calico's API server is stricter than Felix is. */
export const exactRange: Check = (field, problems) => {
  const value = field.string() ?? '';
  const [single, range] = [parseAddress(value), parseCidr(value)];
  const hasHostBits = range && range.first !== parseAddress(value.split('/')[0] ?? '')?.first;
  if (!single && !hasHostBits) return addressOrRange(field, problems);
  const fix: Fix | undefined =
    single && makeFix(`Change to ${withPrefix(single)}`, setField(field, withPrefix(single)));
  const reason = single ? 'needs a prefix length' : 'has bits set beyond its prefix';
  problems.push({
    ...rejectField(field, `${quoteText(value)} ${reason}`, { fix }),
    isMeaningPlain: single !== undefined,
  });
};

export const number: Check = (field, problems) => {
  if (isTemplated(field) || (field.node?.kind === 'scalar' && typeof field.node.value === 'number')) return;
  const value = Number(field.text() || NaN);
  const fix = Number.isFinite(value) ? makeFix(`Write ${value} without quotes`, setField(field, value)) : undefined;
  problems.push({ ...rejectField(field, 'it must be a number', { fix }), isMeaningPlain: fix !== undefined });
};

function findSelectorFault(value: string): string | undefined {
  const parsed = parseExpression(value);
  if (parsed.kind !== 'fault' || parsed.isTooDeep) return undefined;
  return `is no selector: ${parsed.reason} at character ${parsed.at + 1}`;
}

/** Mends line breaks, a single equals sign, and values without quotes. */
function repairSelector(value: string): string {
  return value
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(?<=[\w./-]) ?= ?(?!=)/g, ' == ')
    .replace(/([=!]=) ?([\w./-]+)/g, "$1 '$2'");
}

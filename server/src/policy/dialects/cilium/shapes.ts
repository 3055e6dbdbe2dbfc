/** Checks of the parts of a rule. The API server holds a policy to Cilium's schema, and the agent checks the rest. */
import { includes, parseAddress, parseCidr, withPrefix } from '../../../kubernetes/cidr';
import { isPort, MAX_PORT, PROTOCOLS } from '../../../kubernetes/ports';
import { labelValue, portName, qualifiedName } from '../../../kubernetes/validation/formats';
import { makeSelectorCheck } from '../../../kubernetes/validation/labels';
import {
  makeFix,
  quoteText,
  rejectField,
  warnOfField,
  type Check,
  type Problem,
} from '../../../kubernetes/validation/problem';
import {
  changeTo,
  integer,
  isEmpty,
  isTemplated,
  isUnknownText,
  listOf,
  mapOf,
  oneOf,
  openStruct,
  text,
  withHelp,
  withSchema,
} from '../../../kubernetes/validation/shapes';
import { renameKey, setField, type Fix } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { NAMESPACE_LABELS, splitKey } from './keys';
import { ENTITIES, WORLDS } from './peers';

/** The problem for a fault that the API server lets through, and for which the agent drops the policy. */
export function warnOfDropped(field: Field, reason: string, { at = field.span, fix }: Partial<Problem> = {}): Problem {
  const message = `Cilium's agent drops the whole policy for ${field.path}: ${reason}. None of its rules takes effect.`;
  return { severity: 'error', at, message, isOmission: !field.exists, ...(fix && { fix }) };
}

export const anyText = text();
const valueText = text(labelValue);

export const selector = makeSelectorCheck({
  labels: mapOf((label, problems) => {
    checkKey(label.key, label, label.keySpan, problems);
    valueText(label, problems);
  }),
  key: anyText,
  value: anyText,
  expression: checkExpression,
});

const knownEntity = oneOf(...ENTITIES.keys());
export const entity = withSchema(knownEntity.schema, (field, problems) => {
  if (!WORLDS.has(field.string() ?? '')) knownEntity(field, problems);
});

/** Checks a range. A bare address is only a warning, since older releases take it. */
export const cidr: Check = (field, problems) => {
  const [written, before] = [field.string() ?? '', problems.length];
  cidrText(field, problems);
  const address = problems.length === before ? parseAddress(written) : undefined;
  if (!address) return;
  const message = `Recent releases of Cilium reject ${written}, an address without a prefix length.`;
  problems.push(warnOfField(field, message, { fix: changeTo(field, withPrefix(address)) }));
};

const cidrText = text((value) =>
  (parseCidr(value) ?? parseAddress(value)) ? undefined : 'must be an address and a prefix length, such as 10.0.0.0/8',
);

const CIDR_SOURCES = ['cidr', 'cidrGroupRef', 'cidrGroupSelector'];

export const cidrRule: Check = openStruct(
  {
    cidr: withHelp('A range of addresses outside the cluster.', cidr),
    except: withHelp('Smaller ranges to leave out of it.', listOf(cidr)),
    cidrGroupRef: withHelp('The name of a CiliumCIDRGroup.', anyText),
    cidrGroupSelector: withHelp('CiliumCIDRGroups by their labels.', selector),
  },
  { whole: checkCidrRule, rivals: [CIDR_SOURCES] },
);

const domainName = text(
  (value) =>
    /^[-\w.]+$/.test(value) && !/^\.|\.\./.test(value) ? undefined : 'must be a domain name with no wildcard',
  (field, value) =>
    value.includes('*') ? makeFix('Change to matchPattern', renameKey(field, 'matchPattern')) : undefined,
);
const domainPattern = text((value) =>
  /^[-\w.*]+$/.test(value) && !/^\.|\.\./.test(value) ? undefined : 'must be a domain name, in which "*" is a wildcard',
);
export const domain: Check = openStruct(
  {
    matchName: withHelp('One domain name.', domainName),
    matchPattern: withHelp(
      'Domain names, in which "*" stands for part of one label. Alone, it stands for all.',
      domainPattern,
    ),
  },
  { whole: checkDomain, rivals: [['matchName', 'matchPattern']] },
);

const protocol = oneOf(...PROTOCOLS, 'ANY', 'VRRP', 'IGMP', 'GRE', 'IPIP', 'IPV6', 'ESP', 'AH');
export const port: Check = openStruct({
  port: withHelp('A port of the pod: a number in quotes, or a name.', checkPortText),
  endPort: withHelp('The last port of a range that starts at "port".', integer(0, MAX_PORT)),
  protocol: withHelp('ANY unless it says otherwise.', protocol),
});

function checkPortText(field: Field, problems: Problem[]): void {
  const [written, before] = [field.string(), problems.length];
  anyText(field, problems);
  if (written === undefined) {
    const isPlain = isPort(field.integer());
    problems.push(...problems.splice(before).map((problem) => ({ ...problem, isMeaningPlain: isPlain })));
  } else if (!isUnknownText(written) && written !== '') {
    const fault = /^\d+$/.test(written)
      ? Number(written) > MAX_PORT && `is above ${MAX_PORT}`
      : portName(written.toLowerCase());
    if (fault)
      problems.push(warnOfDropped(field, `${quoteText(written)} ${fault}`, { fix: splitRange(field, written) }));
  }
}

function splitRange(field: Field, written: string): Fix | undefined {
  const [first, last] = /^(\d+)-(\d+)$/.exec(written)?.slice(1).map(Number) ?? [];
  const endPort = field.parent?.get('endPort');
  if (!endPort || endPort.exists || !isPort(first) || !isPort(last) || first > last) return undefined;
  return makeFix('Write the range with endPort', setField(field, String(first)), setField(endPort, last));
}

function checkKey(written: string, field: Field, at: Problem['at'], problems: Problem[]): void {
  const { source, key } = splitKey(written);
  if (isUnknownText(written) || source === 'cidr' || source === 'fqdn') return;
  const fault = qualifiedName(key.replace(NAMESPACE_LABELS, ''));
  if (fault) problems.push(warnOfDropped(field, `the key ${quoteText(written)} ${fault}`, { at }));
}

function checkExpression(item: Field, problems: Problem[]): void {
  const [key, operator, values] = [item.get('key'), item.get('operator').string(), item.get('values')];
  checkKey(key.string() ?? '', key, key.span, problems);
  if ((operator === 'In' || operator === 'NotIn') && isEmpty(values)) {
    problems.push(warnOfDropped(values, `the operator ${operator} needs at least one value`));
  } else if ((operator === 'Exists' || operator === 'DoesNotExist') && !isEmpty(values) && !isTemplated(values)) {
    problems.push(warnOfDropped(values, `the operator ${operator} takes no values`));
  }
}

function checkCidrRule(item: Field, problems: Problem[]): void {
  const [, second] = CIDR_SOURCES.filter((key) => item.get(key).exists);
  if (second !== undefined || item.entries().every(({ key }) => key === 'except'))
    problems.push(rejectField(item, 'it needs exactly one of cidr, cidrGroupRef and cidrGroupSelector'));
  const outer = parseCidr(item.get('cidr').string() ?? '');
  for (const field of item.get('except').items()) {
    const inner = parseCidr(field.string() ?? '');
    if (outer && inner && !includes(outer, inner))
      problems.push(warnOfDropped(field, `${inner.text} must be inside ${outer.text}`));
  }
}

function checkDomain(item: Field, problems: Problem[]): void {
  if (item.get('matchName').exists && item.get('matchPattern').exists)
    problems.push(rejectField(item, 'it can have matchName or matchPattern, not both'));
}

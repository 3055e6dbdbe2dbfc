/** Checks of the parts of a rule. The API server holds a policy to Cilium's schema, and the agent checks the rest. */
import { includes, parseAddress, parseCidr, withPrefix } from '../../../kubernetes/cidr';
import { isPort, MAX_PORT, PROTOCOLS } from '../../../kubernetes/ports';
import { OPERATORS } from '../../../kubernetes/selector';
import { labelValue, portName, qualifiedName } from '../../../kubernetes/validation/formats';
import { bareLabels } from '../../../kubernetes/validation/labels';
import { fixOf, quoted, rejected, treacherous, type Check, type Problem } from '../../../kubernetes/validation/problem';
import {
  anything,
  changeTo,
  integer,
  isEmpty,
  isUnknown,
  isUnknownText,
  listOf,
  mapOf,
  oneOf,
  struct,
  text,
} from '../../../kubernetes/validation/shapes';
import { rename, set, type Fix } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { closestTypo } from '../../../util/words';
import { NAMESPACE_LABELS, splitKey } from './keys';
import { ENTITIES, WORLDS } from './peers';

type Options = NonNullable<Parameters<typeof struct>[1]>;

/** For a fault that the API server lets through. */
export function dropped(field: Field, reason: string, { at = field.span, fix }: Partial<Problem> = {}): Problem {
  const message = `Cilium's agent drops the whole policy for ${field.path}: ${reason}. None of its rules takes effect.`;
  return { severity: 'error', at, message, ...(fix && { fix }) };
}

/** A map to which later releases may add fields, so a stray one is only reported if it resembles a known one. */
export function growing(fields: Readonly<Record<string, Check>>, options: Options = {}): Check {
  const [names, check] = [Object.keys(fields), struct(fields, options)];
  const isNovel = ({ key }: { key: string }): boolean =>
    !Object.hasOwn(fields, key) && !Object.hasOwn(options.confusions ?? {}, key) && !closestTypo(key, names);
  return (field, problems) => {
    const novel = field.node?.kind === 'map' ? field.node.entries.filter(isNovel) : [];
    if (novel.length === 0) check(field, problems);
    else {
      const more = novel.filter(({ key }) => !isUnknownText(key) && !key.startsWith('$'));
      struct({ ...fields, ...Object.fromEntries(more.map(({ key }) => [key, anything])) }, options)(field, problems);
    }
  };
}

export const anyText = text();
const valueText = text(labelValue);

const expression = struct(
  { key: anyText, operator: oneOf(...OPERATORS), values: listOf(anyText) },
  { required: ['key', 'operator'], confusions: { value: 'values' }, whole: checkExpression },
);

export const selector: Check = struct(
  {
    matchLabels: mapOf((label, problems) => {
      checkKey(label.key, label, label.keySpan, problems);
      valueText(label, problems);
    }),
    matchExpressions: listOf(expression),
  },
  { confusions: { labels: 'matchLabels' }, explain: bareLabels },
);

const knownEntity = oneOf(...ENTITIES.keys());
export const entity: Check = (field, problems) => {
  if (!WORLDS.has(field.string() ?? '')) knownEntity(field, problems);
};

/** Older releases take a bare address. */
export const cidr: Check = (field, problems) => {
  const [written, before] = [field.string() ?? '', problems.length];
  cidrText(field, problems);
  const address = problems.length === before ? parseAddress(written) : undefined;
  if (!address) return;
  const message = `Recent releases of Cilium reject ${written}, an address without a prefix length.`;
  problems.push(treacherous(field, message, { fix: changeTo(field, withPrefix(address)) }));
};

const cidrText = text((value) =>
  (parseCidr(value) ?? parseAddress(value)) ? undefined : 'must be an address and a prefix length, such as 10.0.0.0/8',
);

export const cidrRule: Check = growing(
  { cidr, except: listOf(cidr), cidrGroupRef: anyText, cidrGroupSelector: selector },
  { whole: checkCidrRule },
);

const domainName = text(
  (value) =>
    /^[-\w.]+$/.test(value) && !/^\.|\.\./.test(value) ? undefined : 'must be a domain name with no wildcard',
  (field, value) => (value.includes('*') ? fixOf('Change to matchPattern', rename(field, 'matchPattern')) : undefined),
);
const domainPattern = text((value) =>
  /^[-\w.*]+$/.test(value) && !/^\.|\.\./.test(value) ? undefined : 'must be a domain name, in which "*" is a wildcard',
);
export const domain: Check = growing({ matchName: domainName, matchPattern: domainPattern }, { whole: checkDomain });

const protocol = oneOf(...PROTOCOLS, 'ANY', 'VRRP', 'IGMP', 'GRE', 'IPIP', 'IPV6', 'ESP', 'AH');
export const port: Check = growing({ port: checkPortText, endPort: integer(0, MAX_PORT), protocol });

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
    if (fault) problems.push(dropped(field, `${quoted(written)} ${fault}`, { fix: splitRange(field, written) }));
  }
}

function splitRange(field: Field, written: string): Fix | undefined {
  const [first, last] = /^(\d+)-(\d+)$/.exec(written)?.slice(1).map(Number) ?? [];
  const endPort = field.parent?.get('endPort');
  if (!endPort || endPort.exists || !isPort(first) || !isPort(last) || first > last) return undefined;
  return fixOf('Write the range with endPort', set(field, String(first)), set(endPort, last));
}

function checkKey(written: string, field: Field, at: Problem['at'], problems: Problem[]): void {
  const { source, key } = splitKey(written);
  if (isUnknownText(written) || source === 'cidr' || source === 'fqdn') return;
  const fault = qualifiedName(key.replace(NAMESPACE_LABELS, ''));
  if (fault) problems.push(dropped(field, `the key ${quoted(written)} ${fault}`, { at }));
}

function checkExpression(item: Field, problems: Problem[]): void {
  const [key, operator, values] = [item.get('key'), item.get('operator').string(), item.get('values')];
  checkKey(key.string() ?? '', key, key.span, problems);
  if ((operator === 'In' || operator === 'NotIn') && isEmpty(values)) {
    problems.push(dropped(values, `the operator ${operator} needs at least one value`));
  } else if ((operator === 'Exists' || operator === 'DoesNotExist') && !isEmpty(values) && !isUnknown(values)) {
    problems.push(dropped(values, `the operator ${operator} takes no values`));
  }
}

function checkCidrRule(item: Field, problems: Problem[]): void {
  const [, second] = ['cidr', 'cidrGroupRef', 'cidrGroupSelector'].filter((key) => item.get(key).exists);
  if (second !== undefined || item.entries().every(({ key }) => key === 'except'))
    problems.push(rejected(item, 'it needs exactly one of cidr, cidrGroupRef and cidrGroupSelector'));
  const outer = parseCidr(item.get('cidr').string() ?? '');
  for (const field of item.get('except').items()) {
    const inner = parseCidr(field.string() ?? '');
    if (outer && inner && !includes(outer, inner))
      problems.push(dropped(field, `${inner.text} must be inside ${outer.text}`));
  }
}

function checkDomain(item: Field, problems: Problem[]): void {
  if (item.get('matchName').exists && item.get('matchPattern').exists)
    problems.push(rejected(item, 'it can have matchName or matchPattern, not both'));
}

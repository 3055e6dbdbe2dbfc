/** Checks of a value's type, as the API server makes them while it decodes. Null always reads as the zero value. */
import { renameKey, setField, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { KindSchema, Schema } from '../../manifests/schema';
import { dropUnknown } from '../../manifests/unknown';
import { findClosestTypo, formatList } from '../../util/words';
import { makeFix, quoteText, rejectField, rejectKey, type Check, type Problem } from './problem';

/** Says what is wrong with a text, as a predicate such as "has no name". Undefined if the text is valid. */
export type TextFormat = (text: string) => string | undefined;

interface StructOptions {
  readonly required?: readonly string[];
  /** Names that people write by mistake, with the field that they mean. */
  readonly confusions?: Readonly<Record<string, string>>;
  /** Reports unknown fields that have a better explanation than a misspelling. */
  readonly explain?: (strays: readonly Field[]) => Problem | undefined;
  /** Checks the fields together, once each of them is known to be valid. */
  readonly whole?: Check;
  /** What `{}` means here. */
  readonly whenEmpty?: string;
  /** The keys that completion keeps apart. To reject them together is the task of `whole`. */
  readonly rivals?: Schema['rivals'];
}

export const anything: Check = () => undefined;

export const flag = withSchema({ type: 'boolean' }, (field, problems) => {
  if (field.boolean() === undefined && !isTemplated(field))
    problems.push(rejectField(field, 'it must be true or false'));
});

export function withSchema(schema: Schema | undefined, check: Check): Check {
  return Object.assign(check.bind(undefined), { schema });
}

/** Gives a field its line of help. Completion offers no field without one, such as those that only a server writes. */
export function withHelp(description: string, check: Check): Check {
  return withSchema({ ...check.schema, description }, check);
}

/** Offers a shape in completion and takes any value, for a part that JobNet does not read and releases differ on. */
export function unchecked({ schema }: Check): Check {
  return withSchema(schema, anything);
}

/** The schema of a kind, from the check that `objectWith` makes for it. */
export function describeKind(apiVersion: string, kind: string, description: string, whole: Check): KindSchema {
  return { ...whole.schema, apiVersion, kind, description };
}

/** Whether a template, or a variable of Kustomize or a pipeline, fills in this value, which can then have any type. */
export function isTemplated(field: Field): boolean {
  const value = field.string();
  return value !== undefined && isUnknownText(value);
}

export function isUnknownText(value: string): boolean {
  return !isLiteral(value) || (value.includes('$(') && /\$\([A-Za-z_][\w.-]*\)/.test(value));
}

export function struct(fields: Readonly<Record<string, Check>>, options: StructOptions = {}): Check {
  const checks = new Map(Object.entries(fields));
  const { required, whole, whenEmpty, rivals } = options;
  const properties = Object.fromEntries(
    [...checks].flatMap(([key, { schema }]) => (schema?.description ? [[key, schema] as const] : [])),
  );
  return withSchema({ type: 'object', properties, required, whenEmpty, rivals }, (field, problems) => {
    if (!hasKind(field, 'map', problems)) return;
    const before = problems.length;
    const strays: Field[] = [];
    let isOpen = false;
    for (const child of field.entries()) {
      const check = checks.get(child.key);
      if (!check && isOpenKey(child.key)) isOpen = true;
      else if (!check) strays.push(child);
      else if (child.exists) check(child, problems);
    }
    if (strays.length > 0) {
      const explained = options.explain?.(strays);
      if (explained) problems.push(explained);
      else for (const stray of strays) problems.push(rejectUnknownField(stray, [...checks.keys()], options));
    }
    // A misspelt field is one mistake, and not a missing field as well.
    if (isOpen || strays.length > 0) return;
    required?.forEach((name) => {
      if (isEmpty(field.get(name))) problems.push(rejectField(field.get(name), 'it is required'));
    });
    if (whole && problems.slice(before).every(({ severity }) => severity !== 'error')) whole(field, problems);
  });
}

/** Describes a map that takes just one of its fields. */
export function choiceOf(fields: Readonly<Record<string, Check>>): Check {
  return struct(fields, { rivals: [Object.keys(fields)] });
}

/** Checks a map to which later releases may add fields. A stray field is only reported if it resembles a known one. */
export function openStruct(fields: Readonly<Record<string, Check>>, options: StructOptions = {}): Check {
  const [names, known] = [Object.keys(fields), struct(fields, options)];
  const isNovel = ({ key }: { key: string }): boolean =>
    !Object.hasOwn(fields, key) &&
    !Object.hasOwn(options.confusions ?? {}, key) &&
    !isOpenKey(key) &&
    !findClosestTypo(key, names);
  return withSchema(known.schema, (field, problems) => {
    const novel = field.node?.kind === 'map' ? field.node.entries.filter(isNovel) : [];
    if (novel.length === 0) known(field, problems);
    else
      struct({ ...fields, ...Object.fromEntries(novel.map(({ key }) => [key, anything])) }, options)(field, problems);
  });
}

export function listOf(item: Check, whole?: Check): Check {
  return withSchema({ type: 'array', items: item.schema }, (field, problems) => {
    if (!hasKind(field, 'list', problems)) return;
    for (const child of field.items()) item(child, problems);
    whole?.(field, problems);
  });
}

export function mapOf(entry: Check): Check {
  return withSchema({ type: 'object' }, (field, problems) => {
    if (hasKind(field, 'map', problems)) for (const child of field.entries()) entry(child, problems);
  });
}

export function text(format?: TextFormat, repair?: (field: Field, value: string) => Fix | undefined): Check {
  return (field, problems) => {
    const value = field.exists ? field.string() : '';
    if (value === undefined) return void problems.push(rejectNonText(field));
    const fault = isUnknownText(value) ? undefined : format?.(value);
    if (fault) problems.push(rejectField(field, `${quoteText(value)} ${fault}`, { fix: repair?.(field, value) }));
  };
}

export function oneOf(...allowed: readonly string[]): Check {
  const check = text(
    (value) => (allowed.includes(value) ? undefined : `must be ${formatList(allowed, 'or', allowed.length)}`),
    (field, value) => changeTo(field, findClosestTypo(value, allowed)),
  );
  return withSchema({ enum: allowed }, check);
}

export function integer(least: number, most: number): Check {
  return (field, problems) => {
    if (isTemplated(field)) return;
    const value = dropUnknown(field.integer());
    if (value === undefined) {
      problems.push(rejectField(field, `it must be a whole number, not ${describeValue(field)}`));
    } else if (field.string() !== undefined) {
      problems.push(
        rejectField(field, 'it must be a number, and the quotes make it text', { fix: suggestUnquoting(field) }),
      );
    } else if (value < least || value > most) {
      problems.push(rejectField(field, `${value} is not between ${least} and ${most}`));
    }
  };
}

export function integerAmong(...allowed: readonly number[]): Check {
  const whole = integer(-Infinity, Infinity);
  return withSchema({ enum: allowed }, (field, problems) => {
    const value = dropUnknown(field.integer());
    if (value === undefined || allowed.includes(value)) whole(field, problems);
    else problems.push(rejectField(field, `it must be ${formatList(allowed.map(String), 'or', allowed.length)}`));
  });
}

/** Checks that the items of a list, or their values at `path`, all differ. */
export function distinct(...path: readonly string[]): Check {
  return (list, problems) => {
    const seen = new Set<string>();
    for (const field of list.items().map((item) => item.get(...path))) {
      const value = field.string();
      if (!value) continue;
      if (seen.has(value)) problems.push(rejectField(field, `${quoteText(value)} is used twice`));
      seen.add(value);
    }
  };
}

export function changeTo(field: Field, value: string | undefined): Fix | undefined {
  return value === undefined ? undefined : makeFix(`Change to ${value}`, setField(field, value));
}

export function suggestUnquoting(field: Field): Fix | undefined {
  const value = dropUnknown(field.integer());
  return value === undefined ? undefined : makeFix(`Write ${value} without quotes`, setField(field, value));
}

/** A scalar as the user typed it: `1.10`, where its value is 1.1. */
export function getWrittenText(field: Field): string {
  const { node } = field;
  return node && !node.derived ? node.file.text.slice(node.start, node.end) : (field.text() ?? '');
}

export function isEmpty(field: Field): boolean {
  return !field.exists || field.string() === '' || (field.node?.kind === 'list' && field.node.items.length === 0);
}

/**
 * Whether a key leaves the map's fields open: a template may stand for any key, and `$patch` marks a partial object.
 */
function isOpenKey(key: string): boolean {
  return isUnknownText(key) || key.startsWith('$');
}

function hasKind(field: Field, kind: 'map' | 'list', problems: Problem[]): boolean {
  if (!field.exists || field.node?.kind === kind) return true;
  if (isTemplated(field)) return false;
  const value = field.json();
  const fix = kind === 'list' && value ? makeFix('Make it a list', setField(field, [value])) : undefined;
  problems.push(rejectField(field, `it must be a ${kind}, not ${describeValue(field)}`, { fix }));
  return false;
}

function rejectNonText(field: Field): Problem {
  if (field.node?.kind !== 'scalar') return rejectField(field, `it must be text, not ${describeValue(field)}`);
  const written = getWrittenText(field);
  const reason = `it must be text, and without quotes ${written} is ${describeValue(field)}`;
  return rejectField(field, reason, { fix: makeFix(`Quote ${written}`, setField(field, written)) });
}

function describeValue({ node }: Field): string {
  if (node?.kind !== 'scalar') return node ? `a ${node.kind}` : 'nothing';
  if (node.value === null) return 'nothing';
  return typeof node.value === 'string' ? quoteText(node.value) : `the ${typeof node.value} ${String(node.value)}`;
}

function rejectUnknownField(stray: Field, names: readonly string[], { confusions = {} }: StructOptions): Problem {
  const meant =
    Object.entries(confusions).find(([written]) => written === stray.key)?.[1] ?? findClosestTypo(stray.key, names);
  if (meant === undefined || stray.parent?.get(meant).node) {
    return rejectKey(stray, `there is no such field, only ${formatList(names, 'and', 6)}`);
  }
  const fix = makeFix(`Rename to ${meant}`, renameKey(stray, meant));
  return rejectKey(stray, `there is no such field, and "${meant}" is probably meant`, fix);
}

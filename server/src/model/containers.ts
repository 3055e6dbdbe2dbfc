/** Reads what a container is told: its environment and its command line. */
import { toTruth, type Truth } from '../kubernetes/truth';
import type { Field } from '../manifests/field';
import { isPlaceholder } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import type { Objects } from './objects';

export interface EnvVariable {
  readonly name: string;
  /** Holds nothing when the value comes from somewhere that the files do not show. */
  readonly value: Field;
}

export interface Flag {
  /** The flag's value. Empty for a flag that stands alone. */
  readonly value: string;
  /** The argument that holds the name, and the one that holds the value. They are the same in `--name=value`. */
  readonly field: Field;
  readonly valueField: Field;
}

/** The literal value of a variable in `env`. */
export function readEnvValue(container: Field, name: string): string | undefined {
  return container.get('env').named(name)?.get('value').text();
}

/** The variables of a container, with those from ConfigMaps in the workspace. */
export function listVariables(container: Field, owner: Resource, objects: Objects): EnvVariable[] {
  const dataOf = (reference: Field): Field | undefined => {
    const name = reference.exists ? reference.get('name').text() : undefined;
    return name === undefined
      ? undefined
      : objects.resolve(owner, 'ConfigMap', owner.namespace, name)?.root.get('data');
  };
  const variables: EnvVariable[] = [];
  for (const source of container.get('envFrom').items()) {
    const prefix = source.get('prefix').text() ?? '';
    for (const value of dataOf(source.get('configMapRef'))?.entries() ?? [])
      variables.push({ name: prefix + value.key, value });
  }
  for (const item of container.get('env').items()) {
    const reference = item.get('valueFrom', 'configMapKeyRef');
    const value = dataOf(reference)?.get(reference.get('key').text() ?? '') ?? item.get('value');
    variables.push({ name: item.get('name').text() ?? '', value });
  }
  return variables.length < 2 ? variables : [...new Map(variables.map((each) => [each.name, each])).values()];
}

/** Wraps fields that a custom resource spells in its own way as the `env` or `args` of a container. */
export function asContainer(parts: { readonly env?: Field; readonly args?: Field }): Field[] {
  return Object.entries(parts).flatMap(([key, field]) => (field.exists ? field.under(key) : []));
}

export function readCommandLine(container: Field): Field[] {
  return container.get('command').items().concat(container.get('args').items());
}

/** The last `--name=value`, `--name value` or `--name` among arguments, with one dash or two. */
export function findFlag(words: readonly Field[], name: string): Flag | undefined {
  let found: Flag | undefined;
  for (const [at, field] of words.entries()) {
    const [, written, value] = /^--?([^=\s]+)(?:=(.*))?$/s.exec(field.text() ?? '') ?? [];
    if (written !== name) continue;
    const next = words[at + 1];
    const nextText = next?.text() ?? '-';
    found =
      value === undefined && next && !nextText.startsWith('-')
        ? { value: nextText, field, valueField: next }
        : { value: value ?? '', field, valueField: field };
  }
  return found;
}

/** Whether a template fills in a whole argument that is no flag's value, and so may be any flag. */
export function mayHideFlag(words: readonly Field[]): boolean {
  return words.some((word, at) => isPlaceholder(word.text() ?? '') && !/^-[^=]+$/.test(words[at - 1]?.text() ?? ''));
}

/** Whether a template fills in the program, or the whole script of a shell. */
export function runsUnknownCommand(container: Field): boolean {
  const words = readCommandLine(container).map((word) => word.text() ?? '');
  const option = /(^|\/)[a-z]{0,2}sh$/.test(words[0] ?? '')
    ? words.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word))
    : -1;
  return isPlaceholder((option === -1 ? container.get('command', 0).text() : words[option + 1]) ?? '');
}

/** Whether a boolean flag is on. A value after `=` may be unknown, but the next word is just another argument. */
export function isSwitchedOn(flag: Flag | undefined): Truth {
  if (!flag) return 'no';
  const value = parseGoBoolean(flag.value);
  if (value !== undefined) return toTruth(value);
  return flag.value === '' || flag.valueField !== flag.field ? 'yes' : 'unknown';
}

/** Reads a boolean as Go's `strconv.ParseBool` does. */
export function parseGoBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}

/** The words of a container's command line, and the literal values of its variables. */
export function listSettings(container: Field): Field[] {
  const variables = container.get('env').items();
  return [...readCommandLine(container), ...variables.map((variable) => variable.get('value'))];
}

export function isInitContainer({ parent }: Field): boolean {
  return parent?.key === 'initContainers';
}

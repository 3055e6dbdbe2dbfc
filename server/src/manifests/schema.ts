/** The part of JSON Schema that says what may be written at a place. */
import type { Step } from './field';

export interface Schema {
  /** One line of help. */
  readonly description?: string | undefined;
  readonly type?: string | undefined;
  readonly properties?: Readonly<Record<string, Schema>> | undefined;
  readonly required?: readonly string[] | undefined;
  readonly additionalProperties?: Schema | boolean | undefined;
  readonly items?: Schema | undefined;
  readonly anyOf?: readonly Schema[] | undefined;
  readonly enum?: readonly (string | number)[] | undefined;
  readonly const?: string | number | undefined;
  /** What an empty map means here. This keyword is not part of JSON Schema. */
  readonly whenEmpty?: string | undefined;
  /** Groups of keys, of each of which a map takes only one. This keyword is not part of JSON Schema. */
  readonly rivals?: readonly (readonly string[])[] | undefined;
}

/** The schema of one kind of object. Its description says what the kind is for. */
export interface KindSchema extends Schema {
  readonly apiVersion: string;
  readonly kind: string;
}

/** Each form that the value at a path may take. Empty if the schema has no such path. */
export function findForms(root: Schema, path: readonly Step[]): Schema[] {
  return path.reduce(
    (parents, step) => parents.flatMap((parent) => listForms(findChild(parent, step))),
    listForms(root),
  );
}

/** The keys that a map may have, each with the schema of its value. Empty if the map takes any key. */
export function listKeys(map: Schema): [key: string, value: Schema][] {
  return Object.entries(map.properties ?? {});
}

/** Whether a map that has some keys can take one more. */
export function takesKey({ rivals = [] }: Schema, key: string, present: readonly string[]): boolean {
  const excluding = [key, ...rivals.filter((group) => group.includes(key)).flat()];
  return !excluding.some((each) => present.includes(each));
}

/** The only values that a scalar may have. Empty if it may have any. */
export function listValues(scalar: Schema): readonly (string | number | boolean)[] {
  if (scalar.type === 'boolean') return [true, false];
  return scalar.enum ?? (scalar.const === undefined ? [] : [scalar.const]);
}

function findChild({ items, properties = {}, additionalProperties }: Schema, step: Step): Schema | undefined {
  if (typeof step === 'number') return items;
  if (Object.hasOwn(properties, step)) return properties[step];
  return typeof additionalProperties === 'object' ? additionalProperties : undefined;
}

function listForms(schema: Schema | undefined): Schema[] {
  if (!schema?.anyOf) return schema ? [schema] : [];
  return schema.anyOf.flatMap((form) => listForms({ description: schema.description, ...form }));
}

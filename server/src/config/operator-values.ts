/** The value types that the parts of an operator's description share. */
import * as z from 'zod';
import { formatList } from '../util/words';
import { FIELD_PATH, isReference, listReferencesIn, WORDS } from './references';
import { port } from './values';

export const path = z.string().regex(FIELD_PATH, 'Expected the path of a field, such as spec.worker.template');

export const text = z
  .string()
  .refine(
    (value) => listReferencesIn(value).every(isReference),
    `Expected each $(…) to hold the path of a field, ${formatList(WORDS, 'or', WORDS.length)}`,
  );

export const labelTexts = z.record(z.string(), text);

/** Written in place of a port that the kernel picks. */
export const RANDOM_PORT = 'random';

const NOT_A_PORT = 'Expected a port number, or a reference such as $(spec.port:8080)';

function makePortTextSchema(pattern: RegExp): z.ZodString {
  const namesFields = (value: string): boolean => !pattern.test(value) || listReferencesIn(value).every(isReference);
  return z.string().regex(pattern, NOT_A_PORT).refine(namesFields, NOT_A_PORT);
}

export const portValue = z.union([port, makePortTextSchema(/^\$\(\w+[.[][^:)]+(:\d+)?\)$/)], NOT_A_PORT);
export const flowPort = z.union(
  [port, makePortTextSchema(/^(random|\$\(\w+[.[][^:)]+(:(\d+|random))?\))$/)],
  NOT_A_PORT,
);

function makeOneOrMoreSchema<Item extends z.ZodType>(item: Item, what: string): z.ZodUnion<[Item, z.ZodArray<Item>]> {
  return z.union([item, z.array(item).min(1)], { error: `Expected ${what}, or a list of them` });
}

export const paths = makeOneOrMoreSchema(path, 'the path of a field');
export const names = makeOneOrMoreSchema(z.string(), 'a name');
export const severity = z.enum(['error', 'warning', 'info']);
export const count = z.union([z.int().min(1), path], { error: 'Expected a number, or the path of a field' });

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const test = z.union([
  scalar,
  z.array(scalar).min(1),
  z.strictObject({ exists: z.boolean().describe('Whether the field must be there, or must not.') }),
  z.strictObject({ above: z.union([z.int(), text]).describe('The field must be greater than this.') }),
]);
const tests = z.record(z.string().refine(isReference), test);
const condition = z.union([tests, z.array(tests).min(1)], {
  error: 'Expected paths with what each must hold, such as { spec.mode: fast } or { spec.size: { above: 1 } }',
});

export const conditional = {
  when: condition.optional().describe('It only applies if all of these hold. Of a list of such maps, one must.'),
  unless: condition.optional().describe('It does not apply if this condition holds.'),
};

export type PortValue = z.infer<typeof portValue>;
export type Test = z.infer<typeof test>;
export type FieldCondition = z.infer<typeof condition>;

export interface Conditional {
  readonly when?: FieldCondition | undefined;
  readonly unless?: FieldCondition | undefined;
}

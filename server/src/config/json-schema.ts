import * as z from 'zod';
import type { Step } from '../manifests/field';
import { configSchema } from './schema';

type Schema = z.core.JSONSchema.JSONSchema;

/** The schema of `.jobnet.yaml` that editors use, kept in `syntaxes/jobnet.schema.json`. */
export function configJsonSchema(): Schema {
  return z.toJSONSchema(configSchema, { target: 'draft-7', io: 'input' });
}

/** The keys that the map at a path may have, or none if it takes any. */
export function knownKeys(path: readonly Step[]): string[] {
  const schema = path.reduce<Schema | undefined>((parent, step) => {
    const child =
      typeof step === 'number' ? parent?.items : (parent?.properties?.[step] ?? parent?.additionalProperties);
    return asSchema(child);
  }, configJsonSchema());
  return asSchema(schema?.propertyNames)?.enum?.map(String) ?? Object.keys(schema?.properties ?? {});
}

function asSchema(value: Schema['items']): Schema | undefined {
  return typeof value === 'object' && !Array.isArray(value) ? value : undefined;
}

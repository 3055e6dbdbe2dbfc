import * as z from 'zod';
import type { Step } from '../manifests/field';
import { findForms, listKeys, type Schema } from '../manifests/schema';
import { configSchema } from './schema';

let derived: Schema | undefined;

/** The schema of `.jobnet.yaml`, which is also kept in `syntaxes/jobnet.schema.json` for other tools. */
export function buildConfigJsonSchema(): Schema {
  return (derived ??= z.toJSONSchema(configSchema, { target: 'draft-7', io: 'input' }) as Schema);
}

/** The keys that the map at a path may have, or none if it takes any. */
export function listKnownKeys(path: readonly Step[]): string[] {
  return findForms(buildConfigJsonSchema(), path)
    .flatMap(listKeys)
    .map(([key]) => key);
}

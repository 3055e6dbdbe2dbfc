import * as z from 'zod';
import type { Step } from '../manifests/field';
import { findForms, listKeys, type Schema } from '../manifests/schema';
import { RULE_SUMMARIES } from './rule-ids';
import { configSchema, rulesSection } from './schema';

let derived: Schema | undefined;

/** The schema of `.jobnet.yaml`, which is also kept in `syntaxes/jobnet.schema.json` for other tools. */
export function buildConfigJsonSchema(): Schema {
  return (derived ??= z.toJSONSchema(configSchema, {
    target: 'draft-7',
    io: 'input',
    override: describeRules,
  }) as Schema);
}

/** The keys that the map at a path may have, or none if it takes any. */
export function listKnownKeys(path: readonly Step[]): string[] {
  return findForms(buildConfigJsonSchema(), path)
    .flatMap(listKeys)
    .map(([key]) => key);
}

/** Gives each key under `rules` the summary of its rule. A zod schema for each would slow the start of every command. */
function describeRules({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: unknown;
  jsonSchema: z.core.JSONSchema.BaseSchema;
}): void {
  if (zodSchema !== rulesSection) return;
  const severity = jsonSchema.additionalProperties as z.core.JSONSchema.BaseSchema;
  const rules = Object.entries(RULE_SUMMARIES).map(([id, description]) => [id, { description, ...severity }] as const);
  jsonSchema.properties = Object.fromEntries(rules);
  jsonSchema.additionalProperties = false;
  delete jsonSchema.propertyNames;
}

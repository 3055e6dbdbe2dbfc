/** Reads the entries of `flows` and `never`, each whole or not at all, since dropping a key would widen an entry. */
import type * as z from 'zod';
import type { Field } from '../manifests/field';
import { findClosestTypo } from '../util/words';
import type { ConfiguredEnd } from './ends';
import { flowsSection, neverSection } from './intent';
import type { Config, ConfigFile, ConfigProblem } from './schema';

/** @param valueOf Turns a field into the value that the schema validates. */
export function readIntent(root: Field, { destinations = {} }: Config, valueOf: (field: Field) => unknown): ConfigFile {
  const problems: ConfigProblem[] = [];
  const readEntries = <T extends { from: ConfiguredEnd; to: ConfiguredEnd }>(
    key: string,
    schema: z.ZodType<T>,
  ): (T & { field: Field })[] =>
    root
      .get(key)
      .items()
      .flatMap((field) => {
        const { data } = schema.safeParse(valueOf(field));
        const own = data ? [...findBlanks(field), ...findUnknownDestinations(field, Object.keys(destinations))] : [];
        problems.push(...own);
        return data && own.length === 0 ? { ...data, field } : [];
      });
  const [flows, never] = [readEntries('flows', flowsSection.element), readEntries('never', neverSection.element)];
  return { config: { ...(flows.length > 0 && { flows }), ...(never.length > 0 && { never }) }, problems };
}

function listEnds(entry: Field): Field[] {
  return [entry.get('from'), entry.get('to')].flatMap((end) => [end, ...end.get('except').items()]);
}

/** Reports keys with no value. Elsewhere those are just unset, but here a half-typed end would mean "anything". */
function findBlanks(entry: Field): ConfigProblem[] {
  return listEnds(entry)
    .flatMap((end) => end.entries())
    .flatMap((setting) => [setting, ...setting.entries()])
    .filter(({ exists }) => !exists)
    .map(({ keySpan, path }) => ({ at: keySpan, message: `"${path}" is not valid. It has no value.` }));
}

function findUnknownDestinations(entry: Field, names: readonly string[]): ConfigProblem[] {
  return listEnds(entry).flatMap((end) => {
    const field = end.get('destination');
    const name = field.text();
    if (name === undefined || names.includes(name)) return [];
    const meant = findClosestTypo(name, names);
    const advice = meant === undefined ? '' : ` Did you mean "${meant}"?`;
    return { at: field.span, message: `"${field.path}" is not valid. No destination is named "${name}".${advice}` };
  });
}

import { Field } from '../manifests/field';

/** The keys that say where a value was written, and so have no bearing on a verdict. */
const PROVENANCE = new Set([
  'field',
  'resource',
  'origin',
  'cause',
  'rulesAt',
  'peersAt',
  'portsAt',
  'single',
  'at',
  'fix',
  'types',
  'asWritten',
  'editedAs',
  'spelling',
]);

/** A text that is equal for two parts of a model that say the same, wherever and however they are written. */
export function serializeMeaning(value: unknown): string {
  return JSON.stringify([value], (key, item: unknown) => {
    if (PROVENANCE.has(key)) return undefined;
    if (item instanceof Field) return item.json();
    return typeof item === 'bigint' ? String(item) : item;
  });
}

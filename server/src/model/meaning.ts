import { Field } from '../manifests/field';

/** What says where a value was written, and has no bearing on a verdict. */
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

/** Equal for two parts of a model that say the same, wherever and however they are written. */
export function serializeMeaning(value: unknown): string {
  return JSON.stringify([value], (key, item: unknown) => {
    if (PROVENANCE.has(key)) return undefined;
    if (item instanceof Field) return item.json();
    return typeof item === 'bigint' ? String(item) : item;
  });
}

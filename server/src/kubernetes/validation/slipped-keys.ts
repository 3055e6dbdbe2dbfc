import { renameKey } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isTypoOf } from '../../util/words';
import { makeFix, rejectKey, type Problem } from './problem';

/** Finds the fields of a spec that stand outside it. Any other stray field may be one of a later release. */
export function checkSlippedKeys(root: Field, specKeys: readonly string[], problems: Problem[]): void {
  const metadata = root.get('metadata');
  for (const field of [...root.entries(), ...metadata.entries()]) {
    if (specKeys.includes(field.key))
      problems.push(rejectKey(field, 'it belongs under "spec", so check its indentation'));
  }
  const nested = metadata.get('spec');
  if (nested.node) problems.push(rejectKey(nested, 'it belongs beside "metadata"'));
  if (root.get('spec').node) return;
  const misspelt = root
    .entries()
    .find(({ key }) => !specKeys.includes(key) && key !== 'specs' && isTypoOf(key, 'spec'));
  if (!misspelt) return;
  const fix = makeFix('Rename to spec', renameKey(misspelt, 'spec'));
  problems.push(rejectKey(misspelt, 'there is no such field, and "spec" is probably meant', fix));
}

/** Changes one setting in the text of `.jobnet.yaml`. */
import type { Edit, Value } from '../manifests/edits/edit';
import { printBlock } from '../manifests/edits/print';
import { toSplices } from '../manifests/edits/splices';
import { Field } from '../manifests/field';
import { parseFile } from '../manifests/parse';
import { applySplices, type SourceFile } from '../manifests/source-file';

/**
 * The new text, or undefined if the file cannot take the change.
 * @param first The value of the setting in a file that has none yet.
 */
export function editSetting(
  file: SourceFile,
  keys: readonly string[],
  first: Value,
  edit: (setting: Field) => Edit,
): string | undefined {
  const roots = parseFile(file).flatMap(({ root }) => (root ? Field.root(root) : []));
  const settings = roots.find(({ exists }) => exists);
  if (!settings) return withFirstSetting(file.text, keys, first);
  const splices = toSplices([edit(settings.get(...keys))]);
  return splices && applySplices(file.text, splices);
}

/** Adds a setting to a file that is empty, or holds only comments. */
function withFirstSetting(text: string, keys: readonly string[], value: Value): string {
  const block = printBlock(keys.reduceRight<Value>((inner, key) => ({ [key]: inner }), value));
  const added = `${text === '' || text.endsWith('\n') ? '' : '\n'}${block}\n`;
  return text + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added);
}

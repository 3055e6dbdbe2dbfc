/** Writes the answers for missing settings into the text of `.jobnet.yaml`. */
import { set, type Value } from '../../manifests/edits/edit';
import { printBlock } from '../../manifests/edits/print';
import { toSplices } from '../../manifests/edits/splices';
import { Field } from '../../manifests/field';
import { parseFile } from '../../manifests/parse';
import { applySplices, type SourceFile } from '../../manifests/source-file';
import { readAnswer } from './answers';
import type { Answers, MissingSetting } from './view';

export interface StoredAnswers {
  readonly text: string;
  /** The names of the settings that were written. */
  readonly names: readonly string[];
}

/** An answer for a setting that is not missing is left out, so what the user has written since is never replaced. */
export function storeAnswers(file: SourceFile, missing: readonly MissingSetting[], answers: Answers): StoredAnswers {
  let { text } = file;
  const names: string[] = [];
  for (const setting of missing) {
    const answer = readAnswer(setting, answers[setting.name] ?? '');
    if (!answer) continue;
    if ('problem' in answer) throw new Error(`The answer for ${setting.name} is not valid. ${answer.problem}`);
    text = withSetting({ path: file.path, text }, setting, answer.value);
    names.push(setting.name);
  }
  return { text, names };
}

function withSetting(file: SourceFile, { name, keys }: MissingSetting, value: Value): string {
  const roots = parseFile(file).flatMap(({ root }) => (root ? Field.root(root) : []));
  const settings = roots.find(({ exists }) => exists);
  if (!settings) return withFirstSetting(file.text, keys, value);
  const splices = toSplices([set(settings.get(...keys), value)]);
  if (!splices)
    throw new Error(`JobNet cannot add ${name} to .jobnet.yaml safely. Set it there, or skip the question.`);
  return applySplices(file.text, splices);
}

/** For a file that is empty, or holds only comments. */
function withFirstSetting(text: string, keys: readonly string[], value: Value): string {
  const block = printBlock(keys.reduceRight<Value>((inner, key) => ({ [key]: inner }), value));
  const added = `${text === '' || text.endsWith('\n') ? '' : '\n'}${block}\n`;
  return text + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added);
}

/** Writes the answers for missing settings into the text of `.jobnet.yaml`. */
import { setField, type Value } from '../../manifests/edits/edit';
import type { SourceFile } from '../../manifests/source-file';
import { editSetting } from '../settings-edit';
import { readAnswer } from './answers';
import type { Answers, MissingSetting } from './view';

export interface StoredAnswers {
  readonly text: string;
  /** The names of the settings that were written. */
  readonly names: readonly string[];
}

/**
 * Stores answers for the settings that are still missing, so that what the user has written since is never replaced.
 */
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
  const text = editSetting(file, keys, value, (setting) => setField(setting, value));
  if (text === undefined)
    throw new Error(`JobNet cannot add ${name} to .jobnet.yaml safely. Set it there, or skip the question.`);
  return text;
}

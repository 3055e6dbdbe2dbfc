import { window, type Memento } from 'vscode';
import { readAnswer } from '../../../server/src/features/generation/answers';
import type { Answers, MissingSetting } from '../../../server/src/features/generation/view';
import { withoutLinks } from '../messages';

/** What was last typed for each setting. An empty text means that the question was skipped. */
const ANSWERS_KEY = 'jobnet.answers';

const PLACEHOLDERS = { namespace: 'The name of a namespace', addresses: 'IP addresses or CIDRs, separated by commas' };

/**
 * Asks for each setting that was never skipped in this workspace. An answer that never reached `.jobnet.yaml`, because
 * its review was closed, is filled in. Undefined if the user cancels.
 */
export async function askMissingSettings(
  missing: readonly MissingSetting[],
  memory: Memento,
): Promise<Answers | undefined> {
  const remembered = (): Answers => memory.get<Answers>(ANSWERS_KEY, {});
  const open = missing.filter(({ name }) => remembered()[name] !== '');
  const answers: Record<string, string> = {};
  for (const [at, setting] of open.entries()) {
    const step = open.length > 1 ? ` (${at + 1}/${open.length})` : '';
    const typed = await askForSetting(setting, step, remembered()[setting.name]);
    if (typed === undefined) return undefined;
    if (typed !== '') answers[setting.name] = typed;
    await memory.update(ANSWERS_KEY, { ...remembered(), [setting.name]: typed });
  }
  return answers;
}

async function askForSetting(
  setting: MissingSetting,
  step: string,
  value: string | undefined,
): Promise<string | undefined> {
  const typed = await window.showInputBox({
    title: setting.question + step,
    value,
    placeHolder: PLACEHOLDERS[setting.type],
    prompt: withoutLinks(
      `${setting.hint} The answer goes into .jobnet.yaml. Leave it empty to skip, and JobNet will not ask again.`,
    ),
    ignoreFocusOut: true,
    validateInput: (text) => {
      const answer = readAnswer(setting, text);
      return answer && 'problem' in answer ? answer.problem : undefined;
    },
  });
  return typed?.trim();
}

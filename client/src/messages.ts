import { commands, window, type Disposable } from 'vscode';
import { messageOf } from '../../server/src/util/words';

export function inform(message: string): void {
  void window.showInformationMessage(withoutLinks(message));
}

/** A notification with a button for each action. */
export function offer(message: string, failure: string, actions: Readonly<Record<string, () => Promise<void>>>): void {
  void window
    .showInformationMessage(withoutLinks(message), ...Object.keys(actions))
    .then((chosen) => reportingFailure(failure, async () => (chosen === undefined ? undefined : actions[chosen]?.())));
}

/** Registers a command whose failure is shown as "`failure`: the cause". */
export function registerCommand(
  id: string,
  failure: string,
  run: (...args: unknown[]) => Promise<void> | void,
): Disposable {
  return commands.registerCommand(id, (...args: unknown[]) => reportingFailure(failure, () => run(...args)));
}

export async function reportingFailure(failure: string, work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
  } catch (error) {
    void window.showErrorMessage(withoutLinks(`${failure}: ${messageOf(error)}`));
  }
}

/** Messages quote manifests, and a notification would turn `[text](command:…)` into a link that runs the command. */
function withoutLinks(message: string): string {
  return message.replaceAll('](', '] (');
}

/** Names come from the workspace, and `$(name)` in a label would be drawn as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

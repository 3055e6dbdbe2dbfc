import { commands, window, type Disposable } from 'vscode';
import { LSPErrorCodes, ResponseError } from 'vscode-languageclient/node';
import { REFUSAL_CODE } from '../../server/src/lsp/protocol';
import { describeError } from '../../server/src/util/words';

export function showInformation(message: string): void {
  void window.showInformationMessage(withoutLinks(message));
}

/** Registers a command whose failure is shown as "`failure`: the cause". */
export function registerCommand(
  id: string,
  failure: string,
  run: (...args: unknown[]) => Promise<void> | void,
): Disposable {
  return commands.registerCommand(id, (...args: unknown[]) => runReportingFailure(failure, () => run(...args)));
}

export async function runReportingFailure(failure: string, work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof ResponseError && error.code === REFUSAL_CODE) {
      // A notification would show its first line only, and the remedy comes last.
      void window.showErrorMessage(failure, { modal: true, detail: error.message });
    } else {
      void window.showErrorMessage(withoutLinks(`${failure}: ${describeError(error)}`));
    }
  }
}

/** Gives undefined for a request that the user cancelled. */
export async function catchCancellation<T>(request: Thenable<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return undefined;
    throw error;
  }
}

/** Breaks up links. Messages quote manifests, and a notification would make `[text](command:…)` run the command. */
export function withoutLinks(message: string): string {
  return message.replaceAll('](', '] (');
}

/** Escapes `$(name)`, which in a label would be drawn as an icon. Names come from the workspace. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

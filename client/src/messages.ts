import { commands, window, type Disposable } from 'vscode';

export function inform(message: string): void {
  void window.showInformationMessage(withoutLinks(message));
}

/** Registers a command whose failure is shown as "`failure`: the cause". */
export function registerCommand(id: string, failure: string, run: (...args: unknown[]) => Promise<void>): Disposable {
  return commands.registerCommand(id, async (...args: unknown[]) => {
    try {
      await run(...args);
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      void window.showErrorMessage(withoutLinks(`${failure}: ${cause}`));
    }
  });
}

/** Messages quote manifests, and a notification would turn `[text](command:…)` into a link that runs the command. */
function withoutLinks(message: string): string {
  return message.replaceAll('](', '] (');
}

import { QuickInputButtons, QuickPickItemKind, window, type QuickPickItem } from 'vscode';
import type { Question } from '../../../server/src/generate/questions';
import type { QuestionsResult } from '../../../server/src/lsp/protocol';

interface Checkbox extends QuickPickItem {
  readonly question?: Question;
}

/** One quick pick for all the choices. It gives the ids of the ticked boxes, or `back` for another target. */
export function askChoices({ title, questions }: QuestionsResult): Promise<string[] | 'back' | undefined> {
  const pick = window.createQuickPick<Checkbox>();
  pick.title = `Generate Network Policy for ${title}`;
  pick.placeholder = 'Known flows are always admitted. Press Enter to continue.';
  pick.canSelectMany = true;
  pick.ignoreFocusOut = true;
  pick.buttons = [QuickInputButtons.Back];
  pick.items = questions.flatMap((question, at): Checkbox[] => [
    ...(question.heading === questions[at - 1]?.heading
      ? []
      : [{ label: question.heading, kind: QuickPickItemKind.Separator }]),
    { label: question.label, detail: question.detail, question },
  ]);
  let ticked = questions.filter(({ isTicked }) => isTicked);
  const show = (): void => {
    pick.selectedItems = pick.items.filter(({ question }) => question && ticked.includes(question));
  };
  show();
  return new Promise<string[] | 'back' | undefined>((resolve) => {
    pick.onDidChangeSelection((items) => {
      const now = items.flatMap(({ question }) => question ?? []);
      ticked = reconcileTicks(now, ticked, questions);
      if (ticked.length !== now.length || ticked.some((question) => !now.includes(question))) show();
    });
    pick.onDidAccept(() => resolve(ticked.map(({ id }) => id)));
    pick.onDidTriggerButton(() => resolve('back'));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
  }).finally(() => pick.dispose());
}

/**
 * Makes the ticks agree: a new one brings what it requires and clears what it excludes, and none outlasts what it
 * needs.
 */
function reconcileTicks(now: readonly Question[], before: readonly Question[], all: readonly Question[]): Question[] {
  const added = now.filter((question) => !before.includes(question));
  const kept = all.filter(
    (question) =>
      (now.includes(question) || added.some(({ requires }) => requires === question.id)) &&
      !added.at(-1)?.excludes?.includes(question.id),
  );
  return kept.filter(({ requires }) => requires === undefined || kept.some(({ id }) => id === requires));
}

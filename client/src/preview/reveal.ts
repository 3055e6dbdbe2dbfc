import { Range, window, type TextEditor, type Uri, type ViewColumn } from 'vscode';
import type { PreviewPlace } from '../../../server/src/features/preview/view';

/** The last selection that a panel made, which must not count as the user moving on to another job. */
let revealed: { readonly uri: string; readonly selection: Range } | undefined;
let isRevealing = false;

export async function revealPlace(
  uri: Uri,
  { start, end }: PreviewPlace['range'],
  viewColumn: ViewColumn,
): Promise<void> {
  const selection = new Range(start.line, start.character, end.line, end.character);
  revealed = { uri: uri.toString(), selection };
  isRevealing = true;
  try {
    await window.showTextDocument(uri, { viewColumn, selection });
  } finally {
    isRevealing = false;
  }
}

export function wasRevealed({ document, selection }: TextEditor): boolean {
  return isRevealing || (revealed?.uri === document.uri.toString() && revealed.selection.isEqual(selection));
}

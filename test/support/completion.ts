import { expect } from 'vitest';
import type { CompletionItem, CompletionList, TextEdit } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Editor } from './lsp';

/** Marks the cursor in a text. */
const CURSOR = '¦';

export async function complete(editor: Editor, text: string, name = 'new.yaml', context?: object) {
  await editor.type(name, text.replace(CURSOR, ''));
  // Lenses wait for the analysis, however slow the machine is, and completion does not.
  await editor.request('textDocument/codeLens', { textDocument: { uri: editor.uri(name) } });
  const position = editor.document(name).positionAt(text.indexOf(CURSOR));
  const params = { textDocument: { uri: editor.uri(name) }, position, context };
  return (await editor.request<CompletionList | null>('textDocument/completion', params))?.items ?? [];
}

export async function labelsAt(...place: Parameters<typeof complete>) {
  return (await complete(...place)).map(({ label }) => label);
}

export async function expectLabels(editor: Editor, cases: [text: string, labels: string[]][], name?: string) {
  for (const [text, labels] of cases) {
    expect.soft((await labelsAt(editor, text, name)).sort(), text).toEqual(labels.toSorted());
  }
}

/** The text after choosing an item, with the cursor where it is left. */
export async function choose(editor: Editor, text: string, label: string, name = 'new.yaml') {
  const items = await complete(editor, text, name);
  const item = items.find((each) => each.label === label) ?? expect.fail(`no ${label} at:\n${text}`);
  return insert(item, editor.document(name));
}

/** The text after choosing an item. */
export async function accept(...choice: Parameters<typeof choose>) {
  return (await choose(...choice)).replace(CURSOR, '');
}

/** Expands a snippet as editors do, which add the indentation of its line. */
export function insert(
  { textEdit, insertTextFormat, additionalTextEdits = [] }: CompletionItem,
  document: TextDocument,
) {
  const { range, newText } = textEdit as TextEdit;
  const indent = /^ */.exec(document.getText().split('\n')[range.start.line])![0];
  const expanded =
    insertTextFormat === 2
      ? newText
          .replace(/\$\{1:(.*?)\}/g, '$1')
          .replace('$0', CURSOR)
          .replaceAll('\n', `\n${indent}`)
      : newText + CURSOR;
  return TextDocument.applyEdits(document, [...additionalTextEdits, { range, newText: expanded }]);
}

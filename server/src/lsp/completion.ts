import {
  CompletionItemKind,
  InsertTextFormat,
  InsertTextMode,
  type CompletionItem,
  type CompletionList,
} from 'vscode-languageserver';
import { completionsAt, type Completion } from '../features/completion';
import { textOf } from '../manifests/documents';
import { lineStart, type Span } from '../manifests/source-file';
import { toRange } from './convert';
import type { Feature } from './session';

const KINDS = {
  key: CompletionItemKind.Property,
  value: CompletionItemKind.Value,
  snippet: CompletionItemKind.Snippet,
} satisfies Record<Completion['kind'], CompletionItemKind>;

const SUGGEST_AGAIN = { title: 'Suggest values', command: 'editor.action.triggerSuggest' };

export const completion: Feature = (session) => {
  const takesSnippets = session.client.capabilities.textDocument?.completion?.completionItem?.snippetSupport ?? false;
  session.connection.onCompletion(({ textDocument, position }): CompletionList | null => {
    const place = session.placeAt(textDocument.uri, position);
    const found = place && completionsAt(place);
    if (!found) return null;
    const items = found.items.map((item) => ({
      ...toItem(item, found.replaces, takesSnippets),
      command: session.options.commands && item.text.endsWith(': ') ? SUGGEST_AGAIN : undefined,
    }));
    return { isIncomplete: found.isCut || place.isPartial, items };
  });
  return { completionProvider: { triggerCharacters: [' '] } };
};

function toItem(
  { kind, label, detail, text, blank }: Completion,
  replaces: Span,
  takesSnippets: boolean,
): CompletionItem {
  const isSnippet = kind === 'snippet' && takesSnippets;
  const before = textOf({ ...replaces, start: lineStart(replaces.file.text, replaces.start), end: replaces.start });
  // An editor adds the indentation of the line to a snippet, and nothing to plain text.
  const indented = text.replaceAll('\n', `\n${' '.repeat((isSnippet ? before.trimStart() : before).length)}`);
  return {
    label,
    detail,
    kind: KINDS[kind],
    documentation: kind === 'snippet' ? text : undefined,
    // Editors filter by the text that is replaced, which may begin with a quote.
    filterText: (/^["']/.exec(textOf(replaces))?.[0] ?? '') + label,
    insertTextFormat: isSnippet ? InsertTextFormat.Snippet : InsertTextFormat.PlainText,
    insertTextMode: isSnippet ? InsertTextMode.adjustIndentation : InsertTextMode.asIs,
    textEdit: { range: toRange(replaces), newText: isSnippet ? withTabStop(indented, blank) : indented },
  };
}

function withTabStop(text: string, blank: string | undefined): string {
  const escaped = text.replace(/[\\$]/g, '\\$&');
  return blank === undefined ? escaped : escaped.replace(blank, () => `\${1:${blank}}`);
}

import {
  CompletionItemKind,
  CompletionTriggerKind,
  InsertTextFormat,
  InsertTextMode,
  type Command,
  type CompletionClientCapabilities,
  type CompletionItem,
  type CompletionList,
} from 'vscode-languageserver';
import { isConfigFile } from '../config/schema';
import { findCompletions } from '../features/completion';
import type { Completion } from '../features/completion/suggestion';
import { getText } from '../manifests/documents';
import { getLineStart, type Span } from '../manifests/source-file';
import { toRange } from './convert';
import { GENERATE_COMMAND } from './protocol';
import type { Feature } from './session';

const KINDS = {
  key: CompletionItemKind.Property,
  value: CompletionItemKind.Value,
  snippet: CompletionItemKind.Snippet,
} satisfies Record<Completion['kind'], CompletionItemKind>;

/** The characters that fit in a row of the list. Past that, an editor cuts off the label as well as its detail. */
const ROW_WIDTH = 46;
const LEAST_ROOM_FOR_DETAIL = 12;

const SUGGEST_AGAIN = { title: 'Suggest', command: 'editor.action.triggerSuggest' };

export const registerCompletion: Feature = (session) => {
  const { client, options, yamlServer } = session;
  const capabilities = client.capabilities.textDocument?.completion ?? {};
  session.connection.onCompletion(async ({ textDocument, position, context }): Promise<CompletionList | null> => {
    const { uri } = textDocument;
    // Each key in the settings starts the whole analysis over, so their completion does not wait for it.
    const place = isConfigFile(uri)
      ? session.findPlaceAt(uri, position)
      : await session.findPlaceAfterEdits(uri, position);
    if (!place) return null;
    const found = findCompletions(place, session.workspace, {
      isAsked: context?.triggerKind !== CompletionTriggerKind.TriggerCharacter,
      earlierCandidates: session.earlierCandidates,
    });
    if (!found) return null;
    const taken = new Set(await yamlServer?.listCompletionLabels({ textDocument, position }));
    const usable = found.items.filter(
      ({ label, generates }) => !taken.has(label) && (generates === undefined || options.commands),
    );
    const items = usable.map((item, index) => ({
      ...toItem(item, found.replaces, capabilities),
      sortText: String(index).padStart(String(usable.length).length, '0'),
      command: options.commands ? toCommand(item) : undefined,
    }));
    // The editor must filter numbers itself. If it asked again, Enter after `80` would accept the 8080 still shown.
    const hasNumbers = found.items.some(({ label }) => /^\d+$/.test(label));
    return { isIncomplete: !hasNumbers && (found.isCut === true || place.isPartial), items };
  });
  return { completionProvider: { triggerCharacters: [' '] } };
};

function toItem(item: Completion, replaces: Span, capabilities: CompletionClientCapabilities): CompletionItem {
  const { kind, label, detail, help, filter = label, text, tail = '', blank, also } = item;
  const { snippetSupport, insertTextModeSupport, labelDetailsSupport } = capabilities.completionItem ?? {};
  const isSnippet = snippetSupport === true && (tail !== '' || blank !== undefined);
  const takesAsIs = insertTextModeSupport?.valueSet.includes(InsertTextMode.asIs) ?? false;
  // Editors that do not say otherwise add the indentation of the line to a snippet, and nothing to plain text.
  const addsIndent = !takesAsIs && (isSnippet || capabilities.insertTextMode === InsertTextMode.adjustIndentation);
  const written = isSnippet ? toSnippet(item) : text + tail;
  const newText = addsIndent ? removeIndent(written, replaces) : written;
  // An editor lays out the lines of a snippet itself, but may insert plain text as it is.
  const fitLineEnds = (plain: string): string =>
    replaces.file.text.includes('\r\n') ? plain.replaceAll('\n', '\r\n') : plain;
  return {
    label,
    detail,
    // The detail shows only on the row in focus, and a list of ports says little without their names.
    labelDetails: labelDetailsSupport ? fitDetail(item) : undefined,
    kind: KINDS[kind],
    documentation: kind === 'snippet' ? text : help,
    // Editors filter by the text that is replaced, which may begin with a quote.
    filterText: (/^["']/.exec(getText(replaces))?.[0] ?? '') + filter,
    insertTextFormat: isSnippet ? InsertTextFormat.Snippet : InsertTextFormat.PlainText,
    insertTextMode: takesAsIs ? InsertTextMode.asIs : undefined,
    textEdit: { range: toRange(replaces), newText: isSnippet ? newText : fitLineEnds(newText) },
    additionalTextEdits: also && [{ range: toRange(also), newText: fitLineEnds(also.text) }],
  };
}

function fitDetail({ label, detail }: Completion): CompletionItem['labelDetails'] {
  const room = ROW_WIDTH - label.length;
  if (detail === '' || room < LEAST_ROOM_FOR_DETAIL) return undefined;
  return { description: detail.length <= room ? detail : `${detail.slice(0, room - 1)}…` };
}

function toSnippet({ text, tail = '', blank }: Completion): string {
  const escape = (part: string): string => part.replace(/[\\$]/g, '\\$&');
  const head = blank === undefined ? escape(text) : escape(text).replaceAll(blank, () => `\${1:${blank}}`);
  return `${head}$0${escape(tail)}`;
}

function removeIndent(text: string, { file, start }: Span): string {
  const indent = /^ */.exec(file.text.slice(getLineStart(file.text, start), start))?.[0] ?? '';
  return text.replaceAll(`\n${indent}`, '\n');
}

function toCommand({ leadsOn, generates }: Completion): Command | undefined {
  if (generates !== undefined) return { title: 'Generate', command: GENERATE_COMMAND, arguments: [generates] };
  return leadsOn ? SUGGEST_AGAIN : undefined;
}

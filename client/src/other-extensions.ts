/** Drops what another extension, such as Red Hat's YAML, already offers or reports at the same place. */
import {
  commands,
  CompletionItemKind,
  CompletionList,
  DiagnosticSeverity,
  languages,
  MarkdownString,
  workspace,
  type CompletionItem,
  type Diagnostic,
  type ExtensionContext,
  type Hover,
} from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';
import { isAboutStructure, isHelpRepeated, isRepeated } from '../../server/src/lsp/repeats';

/** A trigger character by which JobNet knows its own request, since the editor can only ask all providers at once. */
const OWN_QUESTION = '\uE000';

export function dropRepeats(extension: ExtensionContext): Middleware {
  return { ...dropRepeatedCompletions(), ...dropRepeatedHelp(), ...dropRepeatedDiagnostics(extension) };
}

function dropRepeatedCompletions(): Middleware {
  return {
    async provideCompletionItem(document, position, context, token, next) {
      if (context.triggerCharacter === OWN_QUESTION) return undefined;
      const own = await next(document, position, context, token);
      if (!(own instanceof CompletionList) || own.items.length === 0 || token.isCancellationRequested) return own;
      const others = await commands.executeCommand<CompletionList>(
        'vscode.executeCompletionItemProvider',
        document.uri,
        position,
        OWN_QUESTION,
      );
      // The editor falls back on the words of the document, which it does not show beside real items.
      const taken = new Set(others.items.filter(({ kind }) => kind !== CompletionItemKind.Text).map(getLabel));
      const left = own.items.filter((item) => !taken.has(getLabel(item)));
      return new CompletionList(left, own.isIncomplete);
    },
  };
}

/** Only the hovers of `.jobnet.yaml` say what a schema can say. */
function dropRepeatedHelp(): Middleware {
  /** The places that JobNet is asking all providers about, itself among them. */
  const asked = new Set<string>();
  return {
    async provideHover(document, position, token, next) {
      const place = `${document.uri.toString()}:${document.offsetAt(position)}`;
      if (asked.delete(place)) return undefined;
      const own = await next(document, position, token);
      if (!own || !document.uri.path.endsWith('/.jobnet.yaml')) return own;
      asked.add(place);
      const others = await commands.executeCommand<Hover[]>('vscode.executeHoverProvider', document.uri, position);
      return others.some((other) => isHelpRepeated(getHoverText(own), getHoverText(other))) ? undefined : own;
    },
  };
}

function dropRepeatedDiagnostics({ subscriptions }: ExtensionContext): Middleware {
  /**
   * Refreshes each file with a finding about its structure, since the YAML server may report before JobNet or after it.
   */
  const refreshers = new Map<string, () => void>();
  subscriptions.push(
    languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) refreshers.get(uri.toString())?.();
    }),
  );
  return {
    handleDiagnostics(uri, own, next) {
      let shown: Diagnostic[] | undefined;
      const refresh = (): void => {
        const errors = languages.getDiagnostics(uri).filter(({ severity }) => severity === DiagnosticSeverity.Error);
        const document = workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
        const left = document ? own.filter((each) => !isRepeated(each, errors, document)) : own;
        // Showing diagnostics is a change of diagnostics too, which must not lead to another.
        if (shown?.length !== left.length || left.some((each, at) => each !== shown?.[at])) next(uri, (shown = left));
      };
      if (own.some(isAboutStructure)) refreshers.set(uri.toString(), refresh);
      else refreshers.delete(uri.toString());
      refresh();
    },
  };
}

function getHoverText({ contents }: Hover): string {
  return contents.map((part) => (part instanceof MarkdownString ? part.value : '')).join('\n');
}

function getLabel({ label }: CompletionItem): string {
  return typeof label === 'string' ? label : label.label;
}

/** Drops what another extension, such as Red Hat's YAML, already offers or reports at the same place. */
import {
  commands,
  CompletionItemKind,
  CompletionList,
  DiagnosticSeverity,
  languages,
  type CompletionItem,
  type Diagnostic,
  type ExtensionContext,
} from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';

/** The sources of yaml-language-server's diagnostics. */
const YAML_SERVER = /^(YAML|yaml-schema)/;

/** The rules that can say what a parser or a schema says too. */
const STRUCTURE_RULES: readonly unknown[] = ['yaml-syntax', 'invalid-manifest', 'invalid-config'];

/** From this code on, the YAML server says that it cannot load a schema. Its codes for matters of style are words. */
const FIRST_LOADING_ERROR = 0x300;

/** A trigger character by which JobNet knows its own request, since the editor can only ask all providers at once. */
const OWN_QUESTION = '\uE000';

export function dropRepeats(extension: ExtensionContext): Middleware {
  return { ...dropRepeatedCompletions(), ...dropRepeatedDiagnostics(extension) };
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
        const others = languages.getDiagnostics(uri).filter(isFaultOfYamlServer);
        const left = own.filter((each) => !isAboutStructure(each) || !others.some((other) => isRepeatOf(each, other)));
        // Showing diagnostics is a change of diagnostics too, which must not lead to another.
        if (shown?.length !== left.length || left.some((each, at) => each !== shown?.[at])) next(uri, (shown = left));
      };
      if (own.some(isAboutStructure)) refreshers.set(uri.toString(), refresh);
      else refreshers.delete(uri.toString());
      refresh();
    },
  };
}

function isFaultOfYamlServer({ source = '', code = 0, severity }: Diagnostic): boolean {
  const isFault = severity === DiagnosticSeverity.Error && typeof code === 'number' && code < FIRST_LOADING_ERROR;
  return isFault && YAML_SERVER.test(source);
}

/**
 * Whether another server's diagnostic repeats ours. An overlap will not do: it may mark a whole map for another fault.
 */
function isRepeatOf(own: Diagnostic, other: Diagnostic): boolean {
  if (getRule(own) !== 'yaml-syntax') return own.range.start.isEqual(other.range.start);
  return other.source === 'YAML' && own.range.start.line === other.range.start.line;
}

function isAboutStructure(own: Diagnostic): boolean {
  return STRUCTURE_RULES.includes(getRule(own));
}

function getRule({ code }: Diagnostic): unknown {
  return typeof code === 'object' ? code.value : code;
}

function getLabel({ label }: CompletionItem): string {
  return typeof label === 'string' ? label : label.label;
}

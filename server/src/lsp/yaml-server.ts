/**
 * A second copy of the editor's yaml-language-server, which shows JobNet what the first one says. LSP lets no server see
 * another, and what a schema reports cannot be told from its name. VS Code needs no copy: see `other-extensions.ts`.
 */
import { setTimeout } from 'node:timers/promises';
import { TextDocument } from 'vscode-languageserver-textdocument';
import {
  CompletionRequest,
  ConfigurationRequest,
  createProtocolConnection,
  DiagnosticSeverity,
  DidChangeTextDocumentNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  HoverRequest,
  InitializedNotification,
  InitializeRequest,
  MarkupContent,
  MessageType,
  PublishDiagnosticsNotification,
  ShowMessageNotification,
  type Connection,
  type Diagnostic,
  type InitializeParams,
  type ProtocolConnection,
  type TextDocumentPositionParams,
} from 'vscode-languageserver/node';
import * as z from 'zod';
import { startCompanion } from '../sources/companion';
import { toPath } from './convert';
import type { InitializationOptions } from './protocol';
import { isRepeated } from './repeats';

const OPTION = z.object({
  command: z.tuple([z.string().min(1)], z.string()).default(['yaml-language-server', '--stdio']),
  settings: z.record(z.string(), z.unknown()).default({}),
});

/** How long an answer waits for the copy, which may be downloading a schema. */
const PATIENCE_MS = 1000;

interface Host {
  readonly connection: Connection;
  readonly client: InitializeParams;
  readonly options: InitializationOptions;
  readonly shutdownSignal: AbortSignal;
}

/** Starts the copy that the client asks for, if any. */
export function startYamlServer(host: Host): YamlServer | undefined {
  const { yamlServer, trusted } = host.options;
  if (!yamlServer) return undefined;
  // Lua sends an empty table as a list.
  const { data } = OPTION.safeParse({ ...yamlServer });
  if (data && trusted === true) return new YamlServer(host, data);
  warnOfRepeats(
    host,
    data ? '"yamlServer" needs "trusted"' : '"command" must be a list of words, and "settings" a map',
  );
  return undefined;
}

export class YamlServer {
  /** Hears of each file whose errors have changed. */
  onReported: ((path: string) => void) | undefined;
  private readonly open = new Map<string, { readonly document: TextDocument; errors: readonly Diagnostic[] }>();
  private readonly connection: ProtocolConnection;
  private readonly ready: Promise<void>;

  constructor(host: Host, { command, settings }: z.output<typeof OPTION>) {
    const { stdin, stdout } = startCompanion(command, host.shutdownSignal, (cause) => {
      warnOfRepeats(host, cause);
      this.connection.dispose();
      for (const path of this.open.keys()) this.setErrors(path, []);
    });
    this.connection = createProtocolConnection(stdout, stdin);
    this.connection.onRequest(ConfigurationRequest.type, ({ items }) =>
      items.map(({ section = '' }) => settings[section] ?? null),
    );
    this.connection.onNotification(PublishDiagnosticsNotification.type, ({ uri, diagnostics }) => {
      const errors = diagnostics.filter(({ severity }) => severity === DiagnosticSeverity.Error);
      this.setErrors(toPath(uri) ?? '', errors);
    });
    this.connection.listen();
    this.ready = this.initialize(host.client).catch(() => undefined);
  }

  /** Editors give the YAML server only the documents whose language is YAML. */
  onTyped(path: string, document: TextDocument): void {
    const { uri, languageId, version } = document;
    if (languageId !== 'yaml') return;
    const [text, known] = [document.getText(), this.open.get(path)];
    this.open.set(path, { document, errors: known?.errors ?? [] });
    void this.send((copy) =>
      known
        ? copy.sendNotification(DidChangeTextDocumentNotification.type, {
            textDocument: { uri, version },
            contentChanges: [{ text }],
          })
        : copy.sendNotification(DidOpenTextDocumentNotification.type, {
            textDocument: { uri, languageId, version, text },
          }),
    );
  }

  onClosed(path: string): void {
    const uri = this.open.get(path)?.document.uri;
    if (uri === undefined) return;
    this.open.delete(path);
    this.onReported?.(path);
    void this.send((copy) => copy.sendNotification(DidCloseTextDocumentNotification.type, { textDocument: { uri } }));
  }

  /** Leaves out the diagnostics of a file that the YAML server has reported too. */
  sift(path: string, own: Diagnostic[]): Diagnostic[] {
    const other = this.open.get(path);
    return other ? own.filter((each) => !isRepeated(each, other.errors, other.document)) : own;
  }

  async listCompletionLabels(place: TextDocumentPositionParams): Promise<string[]> {
    const answer = await this.ask((copy) => copy.sendRequest(CompletionRequest.type, place));
    return (Array.isArray(answer) ? answer : (answer?.items ?? [])).map(({ label }) => label);
  }

  async getHoverText(place: TextDocumentPositionParams): Promise<string> {
    const answer = await this.ask((copy) => copy.sendRequest(HoverRequest.type, place));
    return answer && MarkupContent.is(answer.contents) ? answer.contents.value : '';
  }

  private async initialize(client: InitializeParams): Promise<void> {
    await this.connection.sendRequest(InitializeRequest.type, {
      ...client,
      processId: process.pid,
      // Errors are compared by their English wording.
      locale: 'en',
      initializationOptions: undefined,
      capabilities: { workspace: { configuration: true } },
    });
    await this.connection.sendNotification(InitializedNotification.type, {});
  }

  private setErrors(path: string, errors: readonly Diagnostic[]): void {
    const other = this.open.get(path);
    if (!other) return;
    other.errors = errors;
    this.onReported?.(path);
  }

  private ask<Answer>(request: (copy: ProtocolConnection) => Promise<Answer>): Promise<Answer | undefined> {
    return Promise.race([this.send(request), setTimeout(PATIENCE_MS, undefined)]);
  }

  /** A copy that fails has said nothing, so JobNet leaves nothing out. */
  private send<Answer>(message: (copy: ProtocolConnection) => Promise<Answer>): Promise<Answer | undefined> {
    return this.ready.then(() => message(this.connection)).catch(() => undefined);
  }
}

function warnOfRepeats({ connection }: Host, cause: string): void {
  const message = `JobNet cannot run yaml-language-server, so you may see some things twice: ${cause}.`;
  void connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Warning, message });
}

import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { TextDocument } from 'vscode-languageserver-textdocument';
import {
  createProtocolConnection,
  type ClientCapabilities,
  type CodeAction,
  type Diagnostic,
  type InitializeParams,
  type InitializeResult,
  type ProtocolConnection,
  type WorkspaceEdit,
} from 'vscode-languageserver/node';
import { CLI } from './cli';
import { temporaryFolder } from './folder';
import { textOf, type Files } from './workspace';

/** What VS Code declares, as far as the server asks. */
export const CAPABILITIES = {
  window: { workDoneProgress: true },
  textDocument: {
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: [] } }, isPreferredSupport: true },
    completion: { completionItem: { snippetSupport: true } },
    hover: { contentFormat: ['markdown', 'plaintext'] },
    publishDiagnostics: { relatedInformation: true, codeDescriptionSupport: true },
    rename: { prepareSupport: true },
  },
  workspace: {
    codeLens: { refreshSupport: true },
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true, resourceOperations: ['create'] },
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
} satisfies ClientCapabilities;

/** Reading starts by asking for a progress bar, so it stands still until this is done. */
type BeforeReading = (editor: Editor, progress: { token: string }) => Promise<void>;

/** Starts `jobnet lsp --stdio` on a folder with these files, and waits until it has read them. */
export async function startServer(
  files: Files,
  options: object = {},
  spawnOptions: SpawnOptions = {},
  beforeReading?: BeforeReading,
) {
  const editor = launchServer(files, spawnOptions);
  const ended = editor.exited.then(([status]) => expect.fail(`The server ended with status ${status}.`));
  // The connection leaves a request unanswered for ever when the other end is gone.
  await Promise.race([editor.initialize({ trusted: true, commands: true, ...options }, beforeReading), ended]);
  return editor;
}

/** Starts the server, and sends it nothing. */
export function launchServer(files: Files, spawnOptions: SpawnOptions = {}) {
  const folder = temporaryFolder(files);
  const child = spawn(process.execPath, [CLI, 'lsp', '--stdio'], {
    ...spawnOptions,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const connection = createProtocolConnection(child.stdout!, child.stdin!);
  connection.listen();
  const editor = new Editor(connection, folder, child);
  onTestFinished(() => {
    connection.dispose();
    child.kill();
    expect(editor.errors).toEqual([]);
  });
  return editor;
}

/** The client's side of the protocol, with files named by their path below the folder. */
export class Editor {
  readonly diagnostics = new Map<string, Diagnostic[]>();
  /** Everything that was published, in order. */
  readonly published: { uri: string; diagnostics: Diagnostic[] }[] = [];
  readonly progress: { kind: string; percentage?: number; cancellable?: boolean }[] = [];
  readonly errors: string[] = [];
  /** Gives the server's exit status and the signal that ended it. */
  readonly exited: Promise<unknown[]>;
  lensRefreshes = 0;
  onProgressBegin: (() => void) | undefined;
  onPublished: (() => void) | undefined;
  readonly buffers = new Map<string, string>();
  private version = 0;

  constructor(
    readonly connection: ProtocolConnection,
    readonly folder: string,
    readonly server: ChildProcess,
  ) {
    this.exited = once(server, 'exit');
  }

  /** @param params Replace those of a capable client with one folder. */
  async initialize(
    initializationOptions: object,
    beforeReading?: BeforeReading,
    params: Partial<InitializeParams> = {},
  ) {
    const { connection } = this;
    const { promise: indexed, resolve, reject } = withResolvers();
    connection.onNotification('textDocument/publishDiagnostics', ({ uri, diagnostics }) => {
      this.diagnostics.set(uri, diagnostics);
      this.published.push({ uri, diagnostics });
      this.onPublished?.();
    });
    connection.onNotification(
      'window/logMessage',
      ({ type, message }) => void (type === 1 && this.errors.push(message)),
    );
    connection.onRequest('client/registerCapability', () => null);
    connection.onRequest('workspace/codeLens/refresh', () => void (this.lensRefreshes += 1));
    connection.onRequest('window/workDoneProgress/create', (progress) => beforeReading?.(this, progress).catch(reject));
    connection.onNotification('$/progress', ({ value }) => {
      this.progress.push(value);
      if (value.kind === 'begin') this.onProgressBegin?.();
      if (value.kind === 'end') resolve();
    });
    const { capabilities = CAPABILITIES } = params;
    const result = await connection.sendRequest<InitializeResult>('initialize', {
      processId: process.pid,
      workspaceFolders: [{ uri: this.uri(''), name: 'test' }],
      initializationOptions,
      capabilities,
      ...params,
    });
    await connection.sendNotification('initialized', {});
    if (capabilities.window?.workDoneProgress) await indexed;
    return result;
  }

  /** A name such as `untitled:Untitled-1` stands for itself. */
  uri(name: string) {
    return name.startsWith('untitled:') ? name : pathToFileURL(path.join(this.folder, name)).href;
  }

  text(name: string) {
    return this.buffers.get(name) ?? readFileSync(path.join(this.folder, name), 'utf8');
  }

  /** Opens the file if need be, and replaces its text without saving. */
  async type(name: string, contents: string | object = this.text(name)) {
    const [text, textDocument] = [textOf(contents), { uri: this.uri(name), version: ++this.version }];
    const isOpen = this.buffers.has(name);
    this.buffers.set(name, text);
    await (isOpen
      ? this.connection.sendNotification('textDocument/didChange', { textDocument, contentChanges: [{ text }] })
      : this.connection.sendNotification('textDocument/didOpen', {
          textDocument: { ...textDocument, languageId: 'yaml', text },
        }));
  }

  async close(name: string) {
    this.buffers.delete(name);
    await this.connection.sendNotification('textDocument/didClose', { textDocument: { uri: this.uri(name) } });
  }

  async onChangedOnDisk(changes: Record<string, 'created' | 'changed' | 'deleted'>) {
    const types = { created: 1, changed: 2, deleted: 3 };
    await this.connection.sendNotification('workspace/didChangeWatchedFiles', {
      changes: Object.entries(changes).map(([name, type]) => ({ uri: this.uri(name), type: types[type] })),
    });
  }

  /** The errors and warnings of a file by rule id, polled: `await editor.problems('a.yaml').toEqual([])`. */
  problems(name: string) {
    const current = () => (this.diagnostics.get(this.uri(name)) ?? []).filter(({ severity }) => severity! <= 2);
    return expect.poll(() => current().map(({ code }) => code), { timeout: 30_000 });
  }

  /** The parameters of a request at the first occurrence of some text. A `|` in it marks the cursor. */
  at(name: string, text: string) {
    const found = this.text(name).indexOf(text.replace('|', ''));
    expect(found, `"${text}" in ${name}`).toBeGreaterThanOrEqual(0);
    const position = this.document(name).positionAt(found + Math.max(text.indexOf('|'), 0));
    return { textDocument: { uri: this.uri(name) }, position };
  }

  request<Result>(method: string, params: object) {
    return this.connection.sendRequest<Result>(method, params);
  }

  codeActions(name: string, text: string, only?: string[]) {
    const { textDocument, position } = this.at(name, text);
    const params = { textDocument, range: { start: position, end: position }, context: { diagnostics: [], only } };
    return this.request<CodeAction[]>('textDocument/codeAction', params);
  }

  async apply({ changes = {} }: WorkspaceEdit) {
    for (const [uri, edits] of Object.entries(changes)) {
      const name = uri.startsWith('untitled:') ? uri : decodeURIComponent(uri.slice(this.uri('').length + 1));
      await this.type(name, TextDocument.applyEdits(this.document(name), edits));
    }
  }

  document(name: string) {
    return TextDocument.create(this.uri(name), 'yaml', 0, this.text(name));
  }
}

function withResolvers() {
  let resolve = () => {};
  let reject: (error: unknown) => void = () => {};
  const promise = new Promise<void>((...settlers) => ([resolve, reject] = settlers));
  return { promise, resolve, reject };
}

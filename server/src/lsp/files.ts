/** Keeps the workspace equal to what the user sees: the files on disk, under the text of open editors. */
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  DidChangeWatchedFilesNotification,
  FileChangeType,
  TextDocuments,
  TextDocumentSyncKind,
  type FileEvent,
  type ServerCapabilities,
} from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { isManifestName, isWithin } from '../analysis/files';
import { CONFIG_FILE } from '../config/schema';
import { kindOf, loadFile } from '../sources/disk';
import { loadFound, scannerFor } from '../sources/load';
import type { Found } from '../sources/scan';
import { toPath, toUri } from './convert';
import { timeSlice, type Session } from './session';

/** A change to one of these can change which files belong to the workspace. */
const SCOPE_FILES = new Set([CONFIG_FILE, '.gitignore']);

export class FileSync {
  readonly capabilities: ServerCapabilities = {
    textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
    workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
  };
  private readonly documents = new TextDocuments(TextDocument);
  private readonly open = new Map<string, TextDocument>();
  /** Reading goes on in the background, one job after another. */
  private queue = Promise.resolve();

  constructor(private readonly session: Session) {
    const { connection } = session;
    this.documents.onDidChangeContent(({ document }) => this.typed(document));
    this.documents.onDidClose(({ document }) => this.closed(document));
    this.documents.onDidSave(({ document }) => session.changedOnDisk(document.uri));
    this.documents.listen(connection);
    connection.onDidChangeWatchedFiles(({ changes }) => this.enqueue(() => this.changedOnDisk(changes)));
  }

  /** Call it once the client is ready for requests. */
  start(): void {
    const { connection, client } = this.session;
    const { didChangeWatchedFiles, workspaceFolders } = client.capabilities.workspace ?? {};
    if (didChangeWatchedFiles?.dynamicRegistration) {
      // Everything is watched, because moving or deleting a folder is reported for the folder alone.
      connection.client
        .register(DidChangeWatchedFilesNotification.type, { watchers: [{ globPattern: '**/*' }] })
        .catch((error: unknown) => this.session.logFailure(error));
    }
    if (workspaceFolders) {
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        const kept = this.session.folders.filter((folder) => !removed.some(({ uri }) => toPath(uri) === folder));
        this.session.useFolders([...kept.map(toUri), ...added.map(({ uri }) => uri)], this.session.workspace.cluster);
        this.session.isIndexing = true;
        this.enqueue(() => this.index());
      });
    }
    this.enqueue(() => this.index());
  }

  private enqueue(job: () => Promise<void>): void {
    this.queue = this.queue.then(job).catch((error: unknown) => this.session.logFailure(error));
  }

  private typed(document: TextDocument): void {
    const path = toPath(document.uri);
    if (path === undefined || !isManifestName(path)) return;
    this.open.set(path, document);
    this.session.workspace.setFile(path, document.getText(), { typing: true });
    this.session.changed();
  }

  private closed({ uri }: TextDocument): void {
    const path = toPath(uri);
    if (path === undefined || !this.open.delete(path)) return;
    if (this.belongs(path)) loadFile(this.session.workspace, path);
    else this.session.workspace.removeFile(path);
    this.session.changed();
  }

  private belongs(path: string): boolean {
    const { folders, workspace } = this.session;
    return folders.some((folder) => !scannerFor(workspace, folder).leavesOut(path));
  }

  private async index(): Promise<void> {
    const { session } = this;
    const { workspace, folders, connection } = session;
    session.isIndexing = true;
    const progress = await connection.window.createWorkDoneProgress();
    progress.begin('JobNet', 0, 'Reading manifests', true);
    try {
      for (const folder of folders) this.read({ path: posix.join(folder, CONFIG_FILE) });
      for (const [path, document] of this.open) workspace.setFile(path, document.getText(), { typing: true });
      const found: Found[] = [];
      for (const folder of folders) await inSlices(scannerFor(workspace, folder).scan(), (each) => found.push(each));
      const wanted = new Set([...found.map(({ path }) => path), ...this.open.keys()]);
      for (const path of workspace.paths()) if (!wanted.has(path)) workspace.removeFile(path);
      await inSlices(found.entries(), ([at, each]) => {
        if (!progress.token.isCancellationRequested) this.read(each);
        if (at % 500 === 0) progress.report(Math.floor((100 * at) / found.length));
      });
    } finally {
      progress.done();
      session.isIndexing = false;
      session.changed();
    }
  }

  private async changedOnDisk(changes: readonly FileEvent[]): Promise<void> {
    const { workspace, folders } = this.session;
    for (const { uri } of changes) this.session.changedOnDisk(uri);
    const scanners = folders.map((folder) => scannerFor(workspace, folder));
    const events = changes.flatMap(({ uri, type }) => {
      const path = toPath(uri);
      const scanner = scanners.find((each) => path !== undefined && !each.leavesOut(path));
      return path === undefined || !scanner ? [] : [{ path, type, scanner }];
    });
    if (events.some(({ path }) => SCOPE_FILES.has(posix.basename(path)))) return this.index();
    await inSlices(events, ({ path, type, scanner }) => {
      if (isManifestName(path)) {
        this.read({ path });
      } else if (type === FileChangeType.Deleted) {
        for (const known of workspace.paths()) if (isWithin(path, known)) this.read({ path: known });
      } else if (type === FileChangeType.Created && kindOf(path) === 'folder' && !scanner.leavesOut(`${path}/`)) {
        for (const found of scanner.scan(path)) this.read(found);
      }
    });
    this.session.changed();
  }

  private read(found: Found): void {
    if (!this.open.has(found.path)) loadFound(this.session.workspace, found);
  }
}

async function inSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let isOver = timeSlice();
  for (const item of items) {
    work(item);
    if (!isOver()) continue;
    await setImmediate();
    isOver = timeSlice();
  }
}

/** Keeps the workspace equal to what the user sees: the files on disk, under the text of open editors. */
import { posix } from 'node:path';
import {
  FileChangeType,
  TextDocuments,
  TextDocumentSaveReason,
  TextDocumentSyncKind,
  type FileEvent,
  type ServerCapabilities,
} from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { describeTestData } from '../analysis/coverage/wording';
import { isManifestName } from '../analysis/files/root';
import { CONFIG_FILE } from '../config/schema';
import { withLineFeeds } from '../manifests/line-ends';
import { isUntitledPath } from '../manifests/source-file';
import { findKind, loadFile } from '../sources/disk';
import { loadScannedFile, makeScanner } from '../sources/load';
import type { ScannedFile, Scanner } from '../sources/scan';
import { listFoldersAbove } from '../util/paths';
import type { Steps } from '../util/steps';
import { toPath, toUri } from './convert';
import type { Session } from './session';
import { runInSlices } from './slices';
import { Watcher } from './watcher';

/** A change to one of these can change which files belong to the workspace. */
const SCOPE_FILES = new Set([CONFIG_FILE, '.gitignore']);

/**
 * This many changes at once, as from a switch of branch, are read like a new workspace: with progress, and as a whole.
 */
const MANY_CHANGES = 100;

const READ_THE_REST = { title: 'Read the Rest' };

interface DiskChange {
  readonly path: string;
  readonly type: FileChangeType;
  readonly scanner: Scanner;
}

/** Work that yields wherever it can pause, with the share of it that is done if that is known. */
type FileReading = Generator;

export class FileSync {
  readonly capabilities: ServerCapabilities = {
    textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, willSave: true, save: true },
    workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
  };
  private readonly documents = new TextDocuments(TextDocument);
  private readonly watcher: Watcher;
  /** Reading goes on in the background, one job after another. */
  private queue = Promise.resolve();
  /** The editor is saving by itself. Such a save comes at any pause between two keys, and so finishes no line. */
  private isAutoSaving = false;

  constructor(private readonly session: Session) {
    const { connection } = session;
    this.documents.onDidChangeContent(({ document }) => this.onTyped(document));
    this.documents.onDidClose(({ document }) => this.onClosed(document));
    this.documents.onWillSave(({ reason }) => (this.isAutoSaving = reason === TextDocumentSaveReason.AfterDelay));
    this.documents.onDidSave(({ document }) => this.onSaved(document));
    this.documents.listen(connection);
    this.watcher = new Watcher(session, {
      enqueue: (job) => this.enqueue(job),
      readChanges: (events) => this.onChangedOnDisk(events),
      readAll: () => this.index(),
    });
  }

  /** Asks the client to watch files, if it can. Call it once the client is ready for requests. */
  start(): void {
    const { connection, client } = this.session;
    this.watcher.askClient();
    if (client.capabilities.workspace?.workspaceFolders) {
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        const kept = this.session.folders.filter((folder) => !removed.some(({ uri }) => toPath(uri) === folder));
        this.session.useFolders([...kept.map(toUri), ...added.map(({ uri }) => uri)], this.session.workspace.cluster);
        this.session.background.beginIndexing();
        this.enqueue(() => this.index());
      });
    }
    this.enqueue(() => this.index());
  }

  private enqueue(job: () => Promise<void>): void {
    this.queue = this.queue.then(job).catch((error: unknown) => this.session.logFailure(error));
  }

  private onTyped(document: TextDocument): void {
    const path = toPath(document.uri);
    if (path === undefined) return;
    const isManifest = isUntitledPath(path) ? document.languageId === 'yaml' : isManifestName(path);
    if (!isManifest) return;
    this.session.yamlServer?.onTyped(path, document);
    this.session.onTyped(path, withLineFeeds(document.getText()));
  }

  private onSaved({ uri }: TextDocument): void {
    if (!this.isAutoSaving) this.session.typing.finish();
    this.isAutoSaving = false;
    this.session.onChangedOnDisk(uri);
  }

  private onClosed({ uri }: TextDocument): void {
    const path = toPath(uri);
    if (path === undefined || !this.session.open.delete(path)) return;
    this.session.yamlServer?.onClosed(path);
    this.session.typing.finish();
    if (this.belongs(path)) loadFile(this.session.workspace, path);
    else this.session.workspace.removeFile(path);
    this.session.background.onChanged();
  }

  private belongs(path: string): boolean {
    const { folders, workspace } = this.session;
    return folders.some((folder) => !makeScanner(workspace, folder).leavesOut(path));
  }

  private async index(): Promise<void> {
    await this.watcher.renew();
    const { workspace } = this.session;
    if (await this.withProgress(this.readAll())) workspace.setPartial(false);
  }

  /** Reads with a progress bar, and holds findings back meanwhile. Returns false if the user cancelled. */
  private async withProgress(reading: FileReading): Promise<boolean> {
    const { session } = this;
    session.background.beginIndexing();
    let isWhole = false;
    try {
      // A client may refuse to show progress.
      const progress = await session.connection.window.createWorkDoneProgress().catch(() => undefined);
      progress?.begin('JobNet', 0, 'Reading manifests', true);
      const steps = reportInPercent(reading, (percent) => progress?.report(percent));
      const isWanted = (): boolean => !progress?.token.isCancellationRequested;
      const ended = await runInSlices(steps, isWanted).finally(() => progress?.done());
      isWhole = ended !== undefined;
      return isWhole;
    } finally {
      if (!isWhole) this.onStoppedShort();
      session.background.endIndexing();
    }
  }

  private onStoppedShort(): void {
    const { workspace, connection } = this.session;
    workspace.setPartial(true);
    connection.window
      .showInformationMessage('JobNet has not read all files, so findings across files are only notes.', READ_THE_REST)
      .then((choice) => choice && this.enqueue(() => this.index()))
      .catch((error: unknown) => this.session.logFailure(error));
  }

  private *readAll(): FileReading {
    const { workspace, folders, open } = this.session;
    for (const folder of folders) yield* this.read({ path: posix.join(folder, CONFIG_FILE) });
    for (const [path, text] of open) workspace.setFile(path, text, { typing: true });
    const found: ScannedFile[] = [];
    for (const folder of folders) {
      if (findKind(folder) === undefined) {
        this.session.connection.console.warn(`The workspace folder ${folder} does not exist.`);
        continue;
      }
      const scanner = makeScanner(workspace, folder);
      for (const step of scanner.walk()) {
        if (step) found.push(step);
        yield;
      }
      for (const line of describeTestData(scanner.testData)) this.session.connection.console.info(line);
    }
    const wanted = new Set([...found.map(({ path }) => path), ...open.keys()]);
    for (const path of workspace.listPaths()) if (!wanted.has(path)) workspace.removeFile(path);
    for (const [at, each] of found.entries()) {
      yield* this.read(each);
      yield at / found.length;
    }
  }

  private async onChangedOnDisk(events: readonly FileEvent[]): Promise<void> {
    const changes: DiskChange[] = [];
    await runInSlices(this.sortOut(events, changes));
    if (changes.some(({ path }) => SCOPE_FILES.has(posix.basename(path)))) return this.index();
    if (changes.length >= MANY_CHANGES) await this.withProgress(this.readChanges(changes));
    else await this.session.background.waitWhileReading(runInSlices(this.readChanges(changes)));
  }

  /** Adds the events that concern the workspace's own files to `changes`. */
  private *sortOut(events: readonly FileEvent[], changes: DiskChange[]): Steps {
    const { workspace, folders } = this.session;
    const scanners = folders.map((folder) => makeScanner(workspace, folder));
    for (const { uri, type } of events) {
      this.session.onChangedOnDisk(uri);
      const path = toPath(uri);
      const scanner = scanners.find((each) => path !== undefined && !each.leavesOut(path));
      if (path !== undefined && scanner) changes.push({ path, type, scanner });
      yield;
    }
  }

  private *readChanges(changes: readonly DiskChange[]): FileReading {
    const { workspace, open } = this.session;
    // A folder that goes is reported without its files.
    const deleted = new Set(changes.flatMap(({ path, type }) => (type === FileChangeType.Deleted ? path : [])));
    for (const path of deleted.size > 0 ? workspace.listPaths() : []) {
      if (listFoldersAbove(path).some((folder) => deleted.has(folder))) yield* this.read({ path });
      yield;
    }
    for (const [at, { path, type, scanner }] of changes.entries()) {
      const isFound = !scanner.leadsInside(path);
      if (isManifestName(path) && isFound) yield* this.read({ path });
      else if (type !== FileChangeType.Changed && !open.has(path)) workspace.removeFile(path);
      const isNewFolder = isFound && type === FileChangeType.Created && findKind(path) === 'folder';
      for (const step of isNewFolder && !scanner.leavesOut(`${path}/`) ? scanner.walk(path) : []) {
        if (step) yield* this.read(step);
        yield;
      }
      yield at / changes.length;
    }
  }

  private *read(found: ScannedFile): Steps {
    if (!this.session.open.has(found.path)) yield* loadScannedFile(this.session.workspace, found);
  }
}

function* reportInPercent(reading: FileReading, report: (percent: number) => void): Steps {
  let shown = 0;
  for (const share of reading) {
    const percent = typeof share === 'number' ? Math.floor(100 * share) : 0;
    if (percent > shown) report((shown = percent));
    yield;
  }
}

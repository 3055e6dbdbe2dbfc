import { setImmediate } from 'node:timers/promises';
import type { Connection, InitializeParams, Position, ServerCapabilities } from 'vscode-languageserver';
import type { LiveCluster } from '../analysis/live/cluster';
import type { Finding } from '../analysis/findings';
import { Workspace } from '../analysis/workspace';
import { viewOf, type Place } from '../features/view';
import { offsetAt, type SourceFile } from '../manifests/source-file';
import { readRegularFile } from '../sources/disk';
import { workspacePath } from '../sources/paths';
import { toPath } from './convert';
import type { InitializationOptions } from './protocol';
import { inSlices, timeSlice } from './slices';

/** How long a request at the cursor waits for the analysis before it answers from what is there. */
const PATIENCE_MS = 150;

/** One part of the server. It registers its handlers, and returns what it adds to the capabilities. */
export type Feature = (session: Session) => ServerCapabilities;

export interface Cursor {
  readonly file: SourceFile;
  readonly offset: number;
}

/** The state that all features share. */
export class Session {
  readonly options: InitializationOptions;
  folders: readonly string[] = [];
  workspace: Workspace;
  /** While many files are being read, findings across files could be false, so none is published. */
  isIndexing = true;
  /** The text of each file that is open in an editor. */
  readonly open = new Map<string, string>();
  /** The file that was opened or changed in an editor last. */
  typingIn: string | undefined;
  /** The analysis has not caught up since files were last read in bulk, so open files are served ahead of it. */
  private isFarBehind = true;
  private readonly typingListeners: ((path: string, text: string) => void)[] = [];
  private readonly firstListeners: ((findings: ReadonlyMap<string, readonly Finding[]>) => void)[] = [];
  private readonly loggedFailures = new Set<string>();
  private readonly listeners: (() => void)[] = [];
  private readonly diskListeners: ((path: string) => void)[] = [];
  private readonly waiting: (() => void)[] = [];
  private isSettling = false;

  constructor(
    readonly connection: Connection,
    readonly client: InitializeParams,
  ) {
    this.options = (client.initializationOptions as InitializationOptions | null | undefined) ?? {};
    // Older clients name one folder in a field that the protocol has since deprecated.
    const { rootUri } = client as { rootUri?: string | null };
    this.workspace = this.useFolders(client.workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []));
  }

  /** Starts over with an empty workspace. */
  useFolders(uris: readonly string[], cluster?: LiveCluster): Workspace {
    this.folders = uris.flatMap((uri) => toPath(uri) ?? []);
    const [first = workspacePath('.'), ...rest] = this.folders;
    const workspace = new Workspace({ roots: [first, ...rest], readFile: readRegularFile });
    workspace.setCluster(cluster);
    return (this.workspace = workspace);
  }

  cursorAt(uri: string, position: Position): Cursor | undefined {
    const file = this.workspace.file(toPath(uri) ?? '');
    return file && { file, offset: offsetAt(file, position) };
  }

  /** Never waits long. `isPartial` says that files are still being read or analysed. */
  placeAt(uri: string, position: Position): (Place & { readonly isPartial: boolean }) | undefined {
    const cursor = this.cursorAt(uri, position);
    if (!cursor) return undefined;
    const isOver = timeSlice(PATIENCE_MS);
    const view = viewOf(this.workspace, cursor.file, isOver);
    const isPartial = this.isIndexing || this.workspace.isPartial || !this.workspace.settle(isOver);
    return { ...view, offset: cursor.offset, isPartial };
  }

  /** For answers that would be wrong if they were partial. Other messages are served meanwhile. */
  async caughtUp(): Promise<void> {
    while (this.isIndexing || this.isSettling) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  /** The listener runs each time that the analysis has caught up with a change. */
  onSettled(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** The listener hears of each file that is opened or edited while the analysis is far behind. */
  onEarlyTyping(listener: (path: string, text: string) => void): void {
    this.typingListeners.push(listener);
  }

  /** After indexing, the listener gets the findings of the open files before the others are checked. */
  onFirstFindings(listener: (findings: ReadonlyMap<string, readonly Finding[]>) => void): void {
    this.firstListeners.push(listener);
  }

  /** The listener hears of every file and folder that is saved, created or removed, be it in the workspace or not. */
  onDiskChange(listener: (path: string) => void): void {
    this.diskListeners.push(listener);
  }

  typed(path: string, text: string): void {
    this.open.set(path, text);
    this.typingIn = path;
    this.workspace.setFile(path, text, { typing: true });
    if (this.isFarBehind) for (const listener of this.typingListeners) listener(path, text);
    this.changed();
  }

  beginIndexing(): void {
    this.isIndexing = this.isFarBehind = true;
  }

  endIndexing(): void {
    this.isIndexing = false;
    this.changed();
  }

  changedOnDisk(uri: string): void {
    const path = toPath(uri);
    if (path === undefined) return;
    this.workspace.refresh(path);
    for (const listener of this.diskListeners) listener(path);
    this.changed();
  }

  /** Call it after changing the workspace. Changes that arrive together are analysed together. */
  changed(): void {
    if (this.isSettling || this.isIndexing) return;
    this.isSettling = true;
    this.settle().catch((error: unknown) => this.logFailure(error));
  }

  logFailure(error: unknown): void {
    this.connection.console.error(error instanceof Error ? (error.stack ?? error.message) : String(error));
  }

  /** Logs each failure that the analysis has recorded, once. */
  logRecordedFailures(): void {
    for (const { path, message } of this.workspace.failures()) {
      if (!this.loggedFailures.has(message)) this.connection.console.error(`${path}: ${message}`);
      this.loggedFailures.add(message);
    }
  }

  private async settle(): Promise<void> {
    try {
      if (this.isFarBehind && this.open.size > 0) await this.checkOpenFiles();
      do await setImmediate();
      while (!this.isIndexing && !this.workspace.settle(timeSlice()));
    } finally {
      this.isSettling = false;
      for (const resume of this.waiting.splice(0)) resume();
    }
    if (this.isIndexing) return;
    this.isFarBehind = false;
    for (const listener of this.listeners) listener();
    this.logRecordedFailures();
  }

  private async checkOpenFiles(): Promise<void> {
    await setImmediate();
    const paths = [...this.open.keys()];
    if (!(await inSlices(this.workspace.checkFirst(paths), () => !this.isIndexing))) return;
    const findings = this.workspace.firstFindingsIn(paths);
    for (const listener of this.firstListeners) listener(findings);
  }
}

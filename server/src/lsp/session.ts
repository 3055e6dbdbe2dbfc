import { setImmediate } from 'node:timers/promises';
import type { Connection, InitializeParams, Position, ServerCapabilities } from 'vscode-languageserver';
import type { LiveCluster } from '../analysis/live/cluster';
import { Workspace } from '../analysis/workspace';
import { viewOf, type Place } from '../features/view';
import { offsetAt, type SourceFile } from '../manifests/source-file';
import { readRegularFile } from '../sources/disk';
import { workspacePath } from '../sources/paths';
import { toPath } from './convert';
import type { InitializationOptions } from './protocol';

/** How long the server works before it lets messages in. */
const SLICE_MS = 10;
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
  /** While files are still being read, findings that rest on absence would be false, so none is published. */
  isIndexing = true;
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
    return { ...view, offset: cursor.offset, isPartial: this.isIndexing || !this.workspace.settle(isOver) };
  }

  /** For answers that would be wrong if they were partial. Other messages are served meanwhile. */
  async caughtUp(): Promise<void> {
    while (this.isIndexing || this.isSettling) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  /** The listener runs each time that the analysis has caught up with a change. */
  onSettled(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** The listener hears of every file and folder that is saved, created or removed, be it in the workspace or not. */
  onDiskChange(listener: (path: string) => void): void {
    this.diskListeners.push(listener);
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

  private async settle(): Promise<void> {
    try {
      do await setImmediate();
      while (!this.workspace.settle(timeSlice()));
    } finally {
      this.isSettling = false;
      for (const resume of this.waiting.splice(0)) resume();
    }
    if (!this.isIndexing) for (const listener of this.listeners) listener();
  }
}

/** Returns a function that says whether it is time to let messages in. */
export function timeSlice(milliseconds = SLICE_MS): () => boolean {
  const deadline = performance.now() + milliseconds;
  return () => performance.now() > deadline;
}

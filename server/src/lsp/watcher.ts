/** Learns of changes on disk: from the client if it can watch files, and otherwise by watching them itself. */
import type { FSWatcher } from 'chokidar';
import {
  DidChangeWatchedFilesNotification,
  FileChangeType,
  MessageType,
  ShowMessageNotification,
  type FileEvent,
} from 'vscode-languageserver';
import { findKind } from '../sources/disk';
import { watchExistence, watchTree } from '../sources/watch';
import { describeError } from '../util/words';
import { toUri } from './convert';
import type { Session } from './session';

/** How long changes are gathered: long enough for those of one checkout to arrive together. */
const BATCH_MS = 250;

interface Reader {
  /** Runs a job after those before it. */
  enqueue(job: () => Promise<void>): void;
  readChanges(events: readonly FileEvent[]): Promise<void>;
  readAll(): Promise<void>;
}

export class Watcher {
  private clientWatches = false;
  private trees: FSWatcher[] = [];
  private existenceWatches: (() => void)[] = [];
  /** For each changed path, whether it came, went or was replaced. */
  private readonly pending = new Map<string, boolean>();
  private hasWarned = false;

  constructor(
    private readonly session: Session,
    private readonly reader: Reader,
  ) {
    session.connection.onDidChangeWatchedFiles(({ changes }) => reader.enqueue(() => reader.readChanges(changes)));
  }

  /** Asks the client to watch files, if it can. Call it once the client is ready for requests. */
  askClient(): void {
    const { connection, client } = this.session;
    if (!client.capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration) return;
    this.clientWatches = true;
    // Everything is watched, because moving or deleting a folder is reported for the folder alone.
    const options = { watchers: [{ globPattern: '**/*' }] };
    connection.client.register(DidChangeWatchedFilesNotification.type, options).catch(() => {
      this.clientWatches = false;
      this.reader.enqueue(() => this.reader.readAll());
    });
  }

  /** Watches the folders as they are now. Files that are read afterwards cannot change unnoticed. */
  async renew(): Promise<void> {
    const { folders } = this.session;
    // No watcher within a folder, be it the client's, sees the folder come back after it was deleted.
    const readAll = (): void => this.reader.enqueue(() => this.reader.readAll());
    for (const end of this.existenceWatches) end();
    this.existenceWatches = folders.map((folder) => watchExistence(folder, readAll));
    if (this.clientWatches) return;
    const listener = { onChange: this.noteChange.bind(this), onError: this.warnOnce.bind(this) };
    const old = this.trees;
    this.trees = await Promise.all(folders.map((folder) => watchTree(folder, listener)));
    await Promise.all(old.map((tree) => tree.close()));
  }

  private noteChange(path: string, isRenamed: boolean): void {
    if (this.pending.size === 0) setTimeout(() => this.reader.enqueue(() => this.readPending()), BATCH_MS);
    this.pending.set(path, isRenamed || (this.pending.get(path) ?? false));
  }

  private async readPending(): Promise<void> {
    const changes = Array.from(this.pending, ([path, isRenamed]) => ({
      path,
      types: listChangeTypes(path, isRenamed),
    }));
    this.pending.clear();
    // A folder that took the place of another, as in a checkout, has lost its watch.
    if (changes.some(({ types }) => types.length > 1)) await this.renew();
    await this.reader.readChanges(
      changes.flatMap(({ path, types }) => types.map((type) => ({ uri: toUri(path), type }))),
    );
  }

  private warnOnce(error: unknown): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    const message = `JobNet may miss files that change outside the editor: ${describeError(error)}`;
    void this.session.connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Warning, message });
  }
}

/** The events for a changed path. A folder that is there may have replaced another, whose files then went with it. */
function listChangeTypes(path: string, isRenamed: boolean): FileChangeType[] {
  if (!isRenamed) return [FileChangeType.Changed];
  const kind = findKind(path);
  if (kind === 'folder') return [FileChangeType.Deleted, FileChangeType.Created];
  return [kind === 'file' ? FileChangeType.Created : FileChangeType.Deleted];
}

import type { Connection, InitializeParams, Position, ServerCapabilities } from 'vscode-languageserver';
import type { LiveCluster } from '../analysis/live/cluster';
import { Workspace } from '../analysis/workspace';
import { isConfigFile } from '../config/schema';
import { findEndCandidates, type EndCandidates } from '../features/completion/end-candidates';
import { LabelHistory } from '../features/labels/history';
import { openView, type CursorPlace } from '../features/view';
import { isUntitledPath, toOffset, type SourceFile } from '../manifests/source-file';
import { DISK } from '../sources/load';
import { getWorkingFolder } from '../sources/paths';
import { Background } from './background';
import { toPath } from './convert';
import { Typing } from './half-typed';
import type { InitializationOptions } from './protocol';
import { startYamlServer, type YamlServer } from './yaml-server';

/** One part of the server. It registers its handlers, and returns what it adds to the capabilities. */
export type Feature = (session: Session) => ServerCapabilities;

export interface Cursor {
  readonly file: SourceFile;
  readonly offset: number;
}

interface PartialPlace extends CursorPlace {
  /** Files are still being read or analysed. */
  readonly isPartial: boolean;
}

/** The state that all features share. */
export class Session {
  readonly options: InitializationOptions;
  readonly yamlServer: YamlServer | undefined;
  readonly background = new Background(this);
  readonly labelHistory = new LabelHistory();
  readonly typing = new Typing(this.background);
  folders: readonly string[] = [];
  workspace: Workspace;
  /** The text of each file that is open in an editor. */
  readonly open = new Map<string, string>();
  /** The file that was opened or changed in an editor last. */
  typingIn: string | undefined;
  /** Serves completion while keys in the settings keep starting the analysis over. */
  earlierCandidates: EndCandidates | undefined;
  private readonly shutdown = new AbortController();
  private readonly loggedFailures = new Set<string>();
  private readonly diskListeners: ((path: string) => void)[] = [];

  constructor(
    readonly connection: Connection,
    readonly client: InitializeParams,
  ) {
    this.options = (client.initializationOptions as InitializationOptions | null | undefined) ?? {};
    this.yamlServer = startYamlServer(this);
    // Older clients name one folder in a field that the protocol has since deprecated.
    const { rootUri } = client as { rootUri?: string | null };
    this.workspace = this.useFolders(client.workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []));
    this.background.onSettled(() => {
      this.earlierCandidates = undefined;
      this.logRecordedFailures();
    });
  }

  /** Starts over with an empty workspace. */
  useFolders(uris: readonly string[], cluster?: LiveCluster): Workspace {
    this.folders = uris.flatMap((uri) => toPath(uri) ?? []);
    const [first = getWorkingFolder(), ...rest] = this.folders;
    const workspace = new Workspace({ roots: [first, ...rest], disk: DISK });
    workspace.setCluster(cluster);
    return (this.workspace = workspace);
  }

  findCursorAt(uri: string, position: Position): Cursor | undefined {
    const file = this.workspace.file(toPath(uri) ?? '');
    return file && { file, offset: toOffset(file, position) };
  }

  /** The cursor's place in the analysis so far. It never waits long, so the place may be partial. */
  findPlaceAt(uri: string, position: Position): PartialPlace | undefined {
    const cursor = this.findCursorAt(uri, position);
    return cursor && this.getViewAround(cursor);
  }

  /** As `findPlaceAt`, for an answer that would mislead if it came from half of an edit's analysis. */
  async findPlaceAfterEdits(uri: string, position: Position): Promise<PartialPlace | undefined> {
    const place = this.findPlaceAt(uri, position);
    if (!place?.isBehind) return place;
    await this.background.waitForEdits();
    // The text may have changed meanwhile, and the answer is for the one that was asked about.
    return this.getViewAround(place);
  }

  /** The place at a cursor once the analysis has caught up, for answers that must miss nothing. */
  async findSettledPlaceAt(uri: string, position: Position): Promise<CursorPlace | undefined> {
    await this.background.waitForAnalysis();
    const cursor = this.findCursorAt(uri, position);
    return cursor && { ...openView(this.workspace, cursor.file), offset: cursor.offset };
  }

  /** The listener hears of every file and folder that is saved, created or removed, be it in the workspace or not. */
  onDiskChange(listener: (path: string) => void): void {
    this.diskListeners.push(listener);
  }

  onTyped(path: string, text: string): void {
    this.typing.onEdited(path, this.open.get(path), text);
    this.open.set(path, text);
    this.typingIn = path;
    if (isConfigFile(path)) this.earlierCandidates = findEndCandidates(this.workspace) ?? this.earlierCandidates;
    this.workspace.setFile(path, text, { typing: true });
    this.background.onChanged();
  }

  onChangedOnDisk(uri: string): void {
    const path = toPath(uri);
    if (path === undefined || isUntitledPath(path)) return;
    this.workspace.refresh(path);
    this.typing.onChangedOnDisk(path);
    for (const listener of this.diskListeners) listener(path);
    this.background.onChanged();
  }

  /** Aborts when the client asks the server to shut down. */
  get shutdownSignal(): AbortSignal {
    return this.shutdown.signal;
  }

  shutDown(): void {
    this.shutdown.abort();
  }

  logFailure(error: unknown): void {
    this.connection.console.error(error instanceof Error ? (error.stack ?? error.message) : String(error));
  }

  /** Logs each failure that the analysis has recorded, once. */
  logRecordedFailures(): void {
    for (const { path, message } of this.workspace.listFailures()) {
      if (!this.loggedFailures.has(message)) this.connection.console.error(`${path}: ${message}`);
      this.loggedFailures.add(message);
    }
  }

  private getViewAround({ file, offset }: Cursor): PartialPlace {
    const view = this.background.getView(file);
    return { ...view, offset, isPartial: this.background.isIndexing || this.workspace.isPartial || view.isBehind };
  }
}

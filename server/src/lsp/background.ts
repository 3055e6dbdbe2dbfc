import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Finding } from '../analysis/findings/finding';
import type { Workspace } from '../analysis/workspace';
import { openView, type FileView } from '../features/view';
import type { SourceFile } from '../manifests/source-file';
import { runInSlices, startTimeSlice } from './slices';

/** How long a request at the cursor waits for the analysis before it answers from what is there. */
const PATIENCE_MS = 150;
/** How long completion waits for the analysis of an edit. The editor goes on taking keys meanwhile. */
const LONG_PATIENCE_MS = 2000;
/** The most waiting files that can be analysed within `PATIENCE_MS`. */
const SHORT_BACKLOG = 100;

interface BackgroundOwner {
  readonly workspace: Workspace;
  readonly open: ReadonlyMap<string, string>;
  logFailure(error: unknown): void;
}

/** Receives findings as they come, from the least complete to the final ones. */
export interface Publisher {
  /** The findings of the open files after indexing, before the other files are checked. */
  first(findings: ReadonlyMap<string, readonly Finding[]>): void;
  /**
   * Publishes everything once the analysis has caught up. This work runs in slices, and is dropped at the next change.
   */
  all(): Generator;
}

/** Runs the analysis in slices between requests, and serves open files first. */
export class Background {
  publisher: Publisher | undefined;
  /** While many files are being read, findings across files could be false, so none is published. */
  isIndexing = true;
  /** Grows whenever the workspace changes or is about to, so that long work can tell that it is out of date. */
  revision = 0;
  private isReadingChanges = false;
  private isRunning = false;
  /** The workspace has changed since the analysis last set out to catch up. */
  private isOutdated = false;
  /** The analysis has not caught up since files were last read in bulk. */
  private isFarBehind = true;
  /** A request has run out of patience, so the next ones do not wait until the analysis has caught up. */
  private hasWaitedInVain = false;
  private readonly listeners: (() => void)[] = [];
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly owner: BackgroundOwner) {}

  /** A view of a file from what the analysis has so far. It never waits long. */
  getView(file: SourceFile): FileView {
    const { workspace } = this.owner;
    const isWorthWaiting = !this.hasWaitedInVain && workspace.backlog <= SHORT_BACKLOG;
    const view = openView(workspace, file, startTimeSlice(isWorthWaiting ? PATIENCE_MS : 0));
    this.hasWaitedInVain = view.isBehind;
    this.start();
    return view;
  }

  /**
   * Waits for the analysis, for answers that would be wrong if they were partial. Other messages are served meanwhile.
   */
  async waitForAnalysis(): Promise<void> {
    this.start();
    while (this.isHeldBack || this.isRunning) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  /** Gives the analysis of an edit more time than `getView` does, but does not wait for files that are read in bulk. */
  async waitForEdits(): Promise<void> {
    if (!this.isFarBehind)
      await Promise.race([this.waitForAnalysis(), setTimeout(LONG_PATIENCE_MS, undefined, { ref: false })]);
  }

  /** The listener runs each time that the analysis has caught up with a change. */
  onSettled(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Call it after changing the workspace. Changes that arrive together are analysed together. */
  onChanged(): void {
    this.isOutdated = true;
    this.revision += 1;
    this.start();
  }

  beginIndexing(): void {
    this.isIndexing = this.isFarBehind = true;
    this.revision += 1;
  }

  endIndexing(): void {
    this.isIndexing = false;
    this.onChanged();
  }

  /** Holds the analysis back while a few files are read, so that no finding comes from half of a change. */
  async waitWhileReading(reading: Promise<unknown>): Promise<void> {
    this.isReadingChanges = true;
    this.revision += 1;
    try {
      await reading;
    } finally {
      this.isReadingChanges = false;
      this.onChanged();
    }
  }

  private get isHeldBack(): boolean {
    return this.isIndexing || this.isReadingChanges;
  }

  /**
   * Whether work is waiting. That includes what a trial leaves when it restores its files, of which it tells nobody.
   */
  private get canWork(): boolean {
    return !this.isHeldBack && (this.isOutdated || !this.owner.workspace.settle(() => true));
  }

  private start(): void {
    if (this.isRunning || !this.canWork) return;
    this.isRunning = true;
    this.run().catch((error: unknown) => this.owner.logFailure(error));
  }

  private async run(): Promise<void> {
    try {
      while (this.canWork) {
        await setImmediate();
        // The findings after a trial are those before it, so listeners hear nothing.
        const work = this.isOutdated ? this.catchUp() : this.settle();
        this.isOutdated = false;
        await runInSlices(work, () => !this.isOutdated && !this.isHeldBack);
      }
    } finally {
      this.isRunning = false;
      for (const resume of this.waiting.splice(0)) resume();
    }
  }

  private *catchUp(): Generator {
    const { workspace, open } = this.owner;
    if (this.isFarBehind && open.size > 0) {
      const findings = yield* workspace.findFirstFindingsIn([...open.keys()]);
      this.publisher?.first(findings);
    }
    yield* this.settle();
    this.isFarBehind = false;
    yield* this.publisher?.all() ?? [];
    for (const listener of this.listeners) listener();
  }

  private *settle(): Generator {
    while (!this.owner.workspace.settle(startTimeSlice())) yield;
    this.hasWaitedInVain = false;
  }
}

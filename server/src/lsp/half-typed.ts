/** Follows the line that is being typed. What such a line seems to mean is an accident, and gone a few keys later. */
import { isManifestName } from '../analysis/files/root';
import { getLineStart, toOffset, toPosition, type SourceFile } from '../manifests/source-file';
import { isUnfinishedAt } from '../manifests/unfinished';
import { addsNoValue, findChange, isKeystroke, isWriting, type TypedChange } from './keystrokes';

/** How long no key must come for a line to count as finished, when nothing else says so. */
const [SHORT_PAUSE_MS, LONG_PAUSE_MS] = [3000, 10_000];

/** The file as it was before the first key. The same object stands for the line until that is finished. */
export interface Origin {
  readonly file: SourceFile;
  /** The revision of the analysis at that moment. */
  readonly revision: number;
}

/** A line that is being typed. It takes in the lines below for as long as they only open further keys and lists. */
export interface HalfTypedLine {
  readonly origin: Origin;
  readonly file: SourceFile;
  readonly cursor: number;
  /** The text itself shows that something is missing at the cursor. */
  readonly isBlank: boolean;
}

/** A place that its author is writing at, from line to line, by keys and by completion. */
interface Pen {
  readonly file: SourceFile;
  readonly cursor: number;
}

interface Analysis {
  readonly revision: number;
  onChanged(): void;
}

export class Typing {
  private current: HalfTypedLine | undefined;
  private pen: Pen | undefined;
  private pause: NodeJS.Timeout | undefined;
  private isCursorReported = false;

  constructor(private readonly analysis: Analysis) {}

  get line(): HalfTypedLine | undefined {
    return this.current;
  }

  /** The file whose author is writing on, though each line so far may be finished. */
  get pathInProgress(): string | undefined {
    return this.pen?.file.path;
  }

  /**
   * Follows an edit. Call it before the analysis hears of the edit.
   * @param before The earlier text. Undefined for a file that has just been opened.
   */
  onEdited(path: string, before: string | undefined, text: string): void {
    if (before === text) return;
    if (before === undefined) return this.follow(undefined, undefined);
    const [file, change] = [{ path, text }, findChange(before, text)];
    this.follow(this.findLineAfterEdit({ path, text: before }, file, change), this.findPenAfterEdit(file, change));
  }

  /** @param cursor Undefined when it is in no manifest. */
  onCursorMoved(cursor: { readonly file: SourceFile; readonly offset: number } | undefined): void {
    this.isCursorReported = true;
    const place = this.current ?? this.pen;
    if (!place) return;
    if (cursor?.file.path !== place.file.path || !isOnLine(place, cursor.offset)) this.finish();
  }

  /** Finishes the line when another manifest changes, since the findings that this causes must not wait. */
  onChangedOnDisk(path: string): void {
    if (isManifestName(path) && path !== (this.current ?? this.pen)?.file.path) this.finish();
  }

  finish(): void {
    if (!this.current && !this.pen) return;
    this.follow(undefined, undefined);
    this.analysis.onChanged();
  }

  private findLineAfterEdit(
    before: SourceFile,
    file: SourceFile,
    change: TypedChange | undefined,
  ): HalfTypedLine | undefined {
    const line = this.current?.file.path === file.path ? this.current : undefined;
    if (file.text === line?.origin.file.text) return undefined;
    if (!change) return line && { ...line, ...carryOver(line, file) };
    const { cursor, start, inserted, isWithinLine } = change;
    const isBlank = isUnfinishedAt(file, cursor);
    // Enter at the end of a line shows as a new line below it.
    const goesOn =
      line && (isOnLine(line, start) || (!isWithinLine && inserted.trim() === '' && isOnLine(line, start - 1)));
    if (!isKeystroke(change) && !(isBlank && (goesOn === true || addsNoValue(change)))) return undefined;
    return { origin: goesOn ? line.origin : { file: before, revision: this.analysis.revision }, file, cursor, isBlank };
  }

  private findPenAfterEdit(file: SourceFile, change: TypedChange | undefined): Pen | undefined {
    if (change) return isWriting(change) ? { file, cursor: change.cursor } : undefined;
    return this.pen?.file.path === file.path ? carryOver(this.pen, file) : undefined;
  }

  private follow(line: HalfTypedLine | undefined, pen: Pen | undefined): void {
    [this.current, this.pen] = [line, pen];
    clearTimeout(this.pause);
    if ((!line && !pen) || (line?.isBlank && this.isCursorReported)) return;
    const delay = line?.isBlank === true || this.isCursorReported ? LONG_PAUSE_MS : SHORT_PAUSE_MS;
    this.pause = setTimeout(() => this.finish(), delay).unref();
  }
}

/** The same line and column in a later text of the file. */
function carryOver(pen: Pen, file: SourceFile): Pen {
  return { file, cursor: toOffset(file, toPosition(pen.file, pen.cursor)) };
}

/** Whether an offset is on a line. Adjacent blank lines count as one, as an edit does not show which has the cursor. */
function isOnLine({ file: { text }, cursor }: Pen, offset: number): boolean {
  const between = text.slice(Math.min(cursor, offset), Math.max(cursor, offset));
  return !between.includes('\n') || (text.slice(getLineStart(text, cursor), cursor) + between).trim() === '';
}

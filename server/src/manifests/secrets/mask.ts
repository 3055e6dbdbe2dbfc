import type { Span } from '../source-file';

type Range = Pick<Span, 'start' | 'end'>;

/** Puts a star in place of each character, so that columns stay where they are. */
export function toStars(text: string): string {
  return '*'.repeat(text.length);
}

/** Records which characters of a span are hidden. Offsets are those of its file. */
export class Mask {
  private readonly hidden: Uint8Array;

  constructor(readonly span: Span) {
    this.hidden = new Uint8Array(span.end - span.start);
  }

  hide(range: Range): void {
    this.fill(1, range);
  }

  show(range: Range): void {
    this.fill(0, range);
  }

  /** The text of the span with stars for what is hidden. Line ends and indentation stay. */
  apply(): string {
    const { hidden, span } = this;
    const text = span.file.text.slice(span.start, span.end);
    let [result, start] = ['', hidden.indexOf(1)];
    while (start !== -1) {
      const next = hidden.indexOf(0, start);
      const end = next === -1 ? text.length : next;
      result += text.slice(result.length, start) + text.slice(start, end).replace(/\S(?:[^\r\n]*\S)?/g, toStars);
      start = hidden.indexOf(1, end);
    }
    return result + text.slice(result.length);
  }

  private fill(value: number, { start, end }: Range): void {
    this.hidden.fill(value, Math.max(start - this.span.start, 0), Math.max(end - this.span.start, 0));
  }
}

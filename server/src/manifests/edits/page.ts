import { getText, isJsonText } from '../documents';
import type { Field } from '../field';
import { getLineEnd, getLineStart, type Span, type Splice } from '../source-file';
import { tokeniseYaml } from '../syntax';
import type { Value } from './edit';
import { detectIndentation, printAsJson, printBlock, printFlow } from './print';

/** The text of one document, and the form that new text must take to fit in. Offsets are those of the file. */
export class Page {
  readonly text: string;
  readonly isJson: boolean;
  private comments: { readonly start: number; readonly text: string }[] | undefined;

  constructor(
    readonly span: Span,
    readonly root: Field,
  ) {
    this.text = span.file.text;
    this.isJson = isJsonText(getText(span));
  }

  /** A splice whose text, given with LF line ends, gets the line ends of the file. */
  splice(start: number, end: number, text: string): Splice {
    const lineBreak = this.text[this.text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
    return { file: this.span.file, start, end, text: text.replaceAll('\n', lineBreak) };
  }

  insert(at: number, text: string): Splice {
    return this.splice(at, at, text);
  }

  /** Prints a value as block YAML, with every line after the first indented to `column`. */
  block(value: Value, column: number): string {
    return printBlock(value, detectIndentation(this.text)).replace(/\n(?=[^\n])/g, `\n${' '.repeat(column)}`);
  }

  /** Prints a value as flow YAML or JSON, to be inserted on the line of the offset `near`. */
  inline(value: Value, near: number): string {
    if (!this.isJson) return printFlow(value);
    const isInOneLiner = /[[{]/.test(this.text.slice(this.lineStart(near), near));
    const unit = isInOneLiner ? undefined : /^\s*\{[ \t]*\r?\n([ \t]+)/.exec(getText(this.span))?.[1];
    return printAsJson(value, unit).replaceAll('\n', `\n${this.margin(near)}`);
  }

  /** Prints a string in the quotes of the scalar at a span. Undefined if that scalar has none. */
  quoteLike({ start, end }: Span, value: Value): string | undefined {
    const quote = start < end ? this.text[start] : undefined;
    if (typeof value !== 'string' || (quote !== '"' && quote !== "'")) return undefined;
    const needsEscapes = /[\p{C}\u2028\u2029]/u.test(value);
    return quote === '"' || needsEscapes ? printAsJson(value) : `'${value.replaceAll("'", "''")}'`;
  }

  listCommentsIn(start: number, end: number): string[] {
    if (!this.text.slice(start, end).includes('#')) return [];
    this.comments ??= [...tokeniseYaml(getText(this.span))]
      .filter(({ type }) => type === 'comment')
      .map((token) => ({ start: this.span.start + token.start, text: token.text.trimEnd() }));
    return this.comments.filter((comment) => start <= comment.start && comment.start < end).map(({ text }) => text);
  }

  /** The comments of a range that is being removed, as text to insert at `at`. The line resumes at the same column. */
  rescueComments(start: number, end: number, inFlow: boolean, at = start): string {
    const lines = this.listCommentsIn(start, end).map((comment) => `${comment}\n${' '.repeat(this.column(at))}`);
    // A comment needs a space before it, and in a flow collection that space may have been removed with a member.
    return (inFlow && lines.length > 0 ? ' ' : '') + lines.join('');
  }

  /** The end of the line at an offset, extended over any following comment lines that are indented past `column`. */
  getBlockEnd(offset: number, column: number): number {
    const deeperComment = new RegExp(`\\r?\\n {${column + 1},}#`, 'y');
    let end = getLineEnd(this.text, offset);
    for (deeperComment.lastIndex = end; deeperComment.test(this.text); deeperComment.lastIndex = end) {
      end = getLineEnd(this.text, deeperComment.lastIndex);
    }
    return end;
  }

  /** The offset of the next character that is not white space. */
  getNextTextOffset(offset: number): number {
    return offset + Math.max(this.text.slice(offset).search(/\S/), 0);
  }

  column(offset: number): number {
    return offset - this.lineStart(offset);
  }

  margin(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? '';
  }

  startsLine(offset: number): boolean {
    return this.margin(offset).length === this.column(offset);
  }

  /** The start of the line at an offset, not counting a byte order mark before the document. */
  private lineStart(offset: number): number {
    return Math.max(getLineStart(this.text, offset), this.span.start);
  }
}

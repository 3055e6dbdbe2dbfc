import type { Edit } from '../../manifests/edits/edit';
import type { SourceFile, Span, Splice, TemplateMap } from '../../manifests/source-file';
import { alignLines, isSeparator, type OutputLine } from './alignment';
import { findOrigin, redirectEdit } from './origins';
import { findPassages, type Passage, type RenderContext } from './passages';
import { measureDepth, parseTemplateLines, type TemplateLine } from './template-lines';

export interface RenderedFile extends SourceFile {
  readonly template: LineMap;
}

/**
 * A file of Helm's output that maps back to its template.
 * @param text What Helm made of the template, with LF line ends.
 * @param context Is needed to trace the output to the values.
 */
export function makeRenderedFile(template: SourceFile, text: string, context?: RenderContext): RenderedFile {
  return new LineMap(template, text, context).output;
}

/** Maps output to its template line by line. Most files never have a finding, so nothing is aligned until asked. */
export class LineMap implements TemplateMap {
  readonly output: RenderedFile;
  private aligned?: { readonly source: TemplateLine[]; readonly output: OutputLine[] };
  private traced?: readonly Passage[];

  constructor(
    readonly file: SourceFile,
    private readonly text: string,
    private readonly context: RenderContext | undefined,
  ) {
    this.output = { path: file.path, text, template: this };
  }

  get passages(): readonly Passage[] {
    this.traced ??= this.context ? findPassages(this.output, this, this.context) : [];
    return this.traced;
  }

  get lines(): { readonly source: readonly TemplateLine[]; readonly output: readonly OutputLine[] } {
    if (!this.aligned) {
      const source = parseTemplateLines(this.file.text);
      this.aligned = { source, output: alignLines(source, this.text) };
    }
    return this.aligned;
  }

  locate({ start, end }: Span): Span {
    const [first, last] = [this.findLineAt(start), this.findLineAt(end)];
    const { file } = this;
    if (!first?.source) return { file, start: 0, end: 0 };
    const from = findExactOffset(first, start) ?? getComputedPart(first, first.source).start;
    const to = last?.source && (findExactOffset(last, end) ?? getComputedPart(last, last.source).end);
    return { file, start: from, end: to !== undefined && to >= from ? to : getComputedPart(first, first.source).end };
  }

  transfer(splice: Splice): Splice | undefined {
    const { text } = splice;
    // In a template, `{{` would start an action.
    if (text.includes('{{')) return undefined;
    const addsLines = splice.start === splice.end && text.startsWith('\n');
    const span = addsLines ? this.placeForLines(splice) : this.findSameText(splice);
    return span && { ...span, text: this.file.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text };
  }

  findOrigin(span: Span): Span | undefined {
    return findOrigin(this.passages, span);
  }

  /** Turns an edit of a copied value into an edit of its source. Only a trial shows whether the effect is the same. */
  redirect(edit: Edit): Edit | undefined {
    return redirectEdit(this.passages, edit);
  }

  findLineAt(offset: number): OutputLine | undefined {
    return this.lines.output.findLast(({ start }) => start <= offset);
  }

  private findSameText({ start, end }: Span): Span | undefined {
    const [first, last] = [this.findLineAt(start), this.findLineAt(end)];
    if (first?.match !== 'certain' || last?.match !== 'certain') return undefined;
    const [from, to] = [findExactOffset(first, start), findExactOffset(last, end)];
    if (from === undefined || to === undefined) return undefined;
    const isSame = this.file.text.slice(from, to).replaceAll('\r\n', '\n') === this.text.slice(start, end);
    return isSame ? { file: this.file, start: from, end: to } : undefined;
  }

  /** Where to add lines in the template: in the block of their collection, not under a condition on its last item. */
  private placeForLines({ start, text }: Splice): Span | undefined {
    const { source, output } = this.lines;
    const before = output.filter((line) => line.start <= start);
    const [last, parent] = [before.at(-1), findParent(text, before)];
    if (last?.match !== 'certain' || !last.source || parent?.match !== 'certain') return undefined;
    const written = new Set(output.flatMap((line) => (line.match === 'near' ? [] : [line.source])));
    for (const line of source.slice(source.indexOf(last.source))) {
      if (line !== last.source && (written.has(line) || line.kind === 'computed')) return undefined;
      if (line.blockAfter !== parent.source?.block) continue;
      const end = line.start + line.text.length;
      return line.endsCleanly ? { file: this.file, start: end, end } : undefined;
    }
    return undefined;
  }
}

/** The line with the key of the collection that new lines extend, or the first line of the document. */
function findParent(added: string, before: readonly OutputLine[]): OutputLine | undefined {
  const document = before.slice(before.findLastIndex(isSeparator) + 1).filter(({ text }) => /^\s*[^\s#]/.test(text));
  const depth = measureDepth(added.slice(1));
  return added.startsWith('\n---')
    ? document[0]
    : (document.findLast(({ text }) => measureDepth(text) < depth) ?? document[0]);
}

/** The offset in the template for an offset in the output, if that lies in text that the template has literally. */
function findExactOffset({ start, text, source, match }: OutputLine, offset: number): number | undefined {
  if (!source || match === 'near') return undefined;
  const column = offset - start;
  if (column < source.prefix.length) return source.start + column;
  const fromEnd = Math.max(text.length - column, 0);
  if (column === source.prefix.length && fromEnd > 0) return source.start + column;
  return fromEnd <= source.suffix.length ? source.start + source.text.length - fromEnd : undefined;
}

/** The range of a template line's actions, or of its whole text if it is only near to what wrote the output. */
function getComputedPart(
  { match }: OutputLine,
  { start, text, prefix, suffix }: TemplateLine,
): { start: number; end: number } {
  return match === 'near'
    ? { start: start + Math.max(text.search(/\S/), 0), end: start + text.length }
    : { start: start + prefix.length, end: start + text.length - suffix.length };
}

/** Works out which line of a template wrote each line of its output. */
import { diffArrays } from 'diff';
import { groupBy, minBy } from '../../util/collections';
import { couldWrite, listEnclosingBlocks, type TemplateBlock, type TemplateLine } from './template-lines';

export interface OutputLine {
  readonly start: number;
  /** Where the next line starts. */
  readonly end: number;
  /** The line without its trailing spaces. */
  readonly text: string;
  /** The template line that wrote this line, or else the best place to look. */
  readonly source: TemplateLine | undefined;
  /** How sure `source` is: `likely` if another line could have written this one, or the source wrote several. */
  readonly match: 'certain' | 'likely' | 'near';
}

type RenderedLine = Pick<OutputLine, 'start' | 'end' | 'text'>;
type Pairs = Map<RenderedLine, TemplateLine>;

/** Bounds the work of a diff, which grows with the square of the difference. */
const MOST_DIFFERENCES = 2000;

/** Pairs each output line with its template line. Helm reorders documents, so each takes the part that fits it best. */
export function alignLines(template: readonly TemplateLine[], output: string): OutputLine[] {
  let start = 0;
  const lines = output.split('\n').map((text) => {
    const line = { start, end: start + text.length + 1, text: text.trimEnd() };
    start = line.end;
    return line;
  });
  const parts = splitDocuments(template);
  return splitDocuments(lines).flatMap((document) => {
    const fits = parts.map((part) => ({ part, pairs: pairLines(part, document) }));
    const best = minBy(fits, ({ pairs }) => -pairs.size);
    const isTie = fits.some((fit) => fit !== best && fit.pairs.size === best?.pairs.size);
    return best ? alignDocument(best.part, document, best.pairs, isTie) : [];
  });
}

function splitDocuments<T extends RenderedLine | TemplateLine>(lines: readonly T[]): T[][] {
  let count = 0;
  return [...groupBy(lines, (line) => (isSeparator(line) ? ++count : count)).values()];
}

export function isSeparator({ text }: RenderedLine | TemplateLine): boolean {
  return /^---(\s|$)/.test(text);
}

function pairLines(template: readonly TemplateLine[], output: readonly RenderedLine[]): Pairs {
  const sources = template.filter((line) => hasText(line) && !isSeparator(line));
  const literals = new Set(sources.map(({ text }) => text));
  const mixed = sources.filter(({ kind }) => kind === 'mixed');
  const written = output.filter(({ text }) => literals.has(text) || mixed.some((line) => couldWrite(line, text)));
  const changes = diffArrays<RenderedLine | TemplateLine>(sources, written, {
    comparator: (source, { text }) => 'kind' in source && couldWrite(source, text),
    maxEditLength: MOST_DIFFERENCES,
  });
  const pairs: Pairs = new Map();
  let [sourceAt, writtenAt] = [0, 0];
  for (const { added, removed, count } of changes ?? []) {
    for (let at = 0; at < count && !added && !removed; at += 1) {
      const [line, source] = [written[writtenAt + at], sources[sourceAt + at]];
      if (line && source) pairs.set(line, source);
    }
    if (!added) sourceAt += count;
    if (!removed) writtenAt += count;
  }
  return pairs;
}

function alignDocument(
  template: readonly TemplateLine[],
  output: readonly RenderedLine[],
  pairs: Pairs,
  isTie: boolean,
): OutputLine[] {
  // A pair is only certain if a diff from the other end finds it too.
  const backwards = pairLines(template.toReversed(), output.toReversed());
  const doubtful = listDoubtfulBlocks(template, new Set(pairs.values()));
  const repeated = template.filter(({ block }) => listEnclosingBlocks(block).some(({ repeats }) => repeats));
  let previous: TemplateLine | undefined;
  return output.map((line) => {
    const source = pairs.get(line);
    if (source) {
      previous = source;
      const isDoubtful = listEnclosingBlocks(source.block).some((block) => block.repeats || doubtful.has(block));
      return { ...line, source, match: isTie || isDoubtful || backwards.get(line) !== source ? 'likely' : 'certain' };
    }
    const again = repeated.find((each) => couldWrite(each, line.text));
    if (again) return { ...line, source: again, match: 'likely' };
    return {
      ...line,
      source: findActionAfter(previous, template, pairs) ?? previous ?? template.find(hasText),
      match: 'near',
    };
  });
}

/**
 * The branches that may not have been taken: some of their text is missing, or a sibling could have written any text.
 */
function listDoubtfulBlocks(template: readonly TemplateLine[], paired: ReadonlySet<TemplateLine>): Set<TemplateBlock> {
  const doubtful = new Set<TemplateBlock>();
  for (const line of template) {
    if (line.block && hasText(line) && !isSeparator(line) && !paired.has(line)) doubtful.add(line.block);
    if (line.kind !== 'computed' || !line.block) continue;
    const hasOwnText = template.some((each) => each.block === line.block && hasText(each));
    if (!hasOwnText) for (const rival of line.block.branches) if (rival !== line.block) doubtful.add(rival);
  }
  return doubtful;
}

/** The first action that writes whole lines, between a paired line and the next. */
function findActionAfter(
  previous: TemplateLine | undefined,
  template: readonly TemplateLine[],
  pairs: Pairs,
): TemplateLine | undefined {
  const after = previous?.start ?? -1;
  const action = template.find(({ start, kind }) => start > after && kind === 'computed');
  if (!action) return undefined;
  for (const { start } of pairs.values()) if (start > after && start < action.start) return undefined;
  return action;
}

function hasText({ kind }: TemplateLine): boolean {
  return kind === 'literal' || kind === 'mixed';
}

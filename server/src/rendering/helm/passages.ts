/** Finds the parts of Helm's output that copy a value: the template names the value there, and the two are equal. */
import { Field } from '../../manifests/field';
import { runWithinLimits } from '../../manifests/limits';
import { parseFile } from '../../manifests/parse';
import type { SourceFile } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import type { OutputLine } from './alignment';
import { findObstacles } from './conditions';
import { listChildren, listFieldsAt } from './expressions';
import { printSorted } from './release';
import type { StandIns } from './stand-ins';
import { listValueUsesIn, readStatements, type ValueUse } from './statements';
import { couldWrite, measureDepth, type TemplateLine } from './template-lines';
import type { Chart } from './values';

/** What a template was rendered with. */
export interface RenderContext {
  readonly chart: Chart;
  readonly standIns: StandIns;
}

export interface Passage {
  readonly output: Field;
  readonly value: Field;
  /** The uses of the value in the template, one of which wrote the passage. */
  readonly uses: readonly ValueUse[];
  /** The value is only part of the collection, to which the template adds entries or items of its own. */
  readonly isPart: boolean;
  /** In a list, the index of the first item that is copied. */
  readonly offset: number;
}

/** A template whose lines are paired with those of its output. */
interface AlignedTemplate {
  readonly file: SourceFile;
  readonly lines: { readonly source: readonly TemplateLine[] };
  findLineAt(offset: number): OutputLine | undefined;
}

export function findPassages(file: SourceFile, map: AlignedTemplate, context: RenderContext): Passage[] {
  const uses = listValueUsesIn(readStatements(map.file)).filter(
    ({ statement: { role, isInDefine } }) => (role === 'write' || role === 'pairs') && !isInDefine,
  );
  if (uses.length === 0) return [];
  const finder = new PassageFinder(map, uses, context.chart.values);
  return (runWithinLimits(() => parseFile(file)) ?? []).flatMap(({ root, incomplete }) =>
    root && !incomplete ? finder.findBelow(Field.root(context.standIns.restore(root))) : [],
  );
}

/** The children of the output that a passage covers, each with the value that it copies. */
export function pairChildren({
  output,
  value,
  offset,
}: Pick<Passage, 'output' | 'value' | 'offset'>): [Field, Field][] {
  return listChildren(value).map((child) => [
    output.get(typeof child.step === 'number' ? child.step + offset : child.step),
    child,
  ]);
}

class PassageFinder {
  constructor(
    private readonly map: AlignedTemplate,
    private readonly uses: readonly ValueUse[],
    private readonly values: Field,
  ) {}

  findBelow(output: Field): Passage[] {
    const own = this.findAt(output);
    if (own.some(({ isPart }) => !isPart)) return own;
    const covered = new Set(own.flatMap(pairChildren).map(([{ step }]) => step));
    const others = listChildren(output).filter(({ step }) => !covered.has(step));
    return [...own, ...others.flatMap((child) => this.findBelow(child))];
  }

  /** The passages at a field of the output. Where two values would give the same text, neither is taken. */
  private findAt(output: Field): Passage[] {
    const candidates = this.listUsesAround(output).flatMap((use) => {
      const obstacles = findObstacles(use.statement.guards, { values: this.values });
      if (obstacles?.length) return [];
      return listFieldsAt(this.values, use.path)
        .flatMap((value) => matchValue(output, value, use) ?? [])
        .filter((passage) => !this.isSpelt(passage, obstacles !== undefined));
    });
    const stepsOf = (passage: Passage): unknown[] => pairChildren(passage).map(([{ step }]) => step);
    const clash = (a: Passage, b: Passage): boolean =>
      a.value.path !== b.value.path && (!a.isPart || !b.isPart || stepsOf(a).some((step) => stepsOf(b).includes(step)));
    const clear = candidates.filter((each) => !candidates.some((other) => clash(each, other)));
    return uniqueBy(clear, ({ value }) => value.path).map((passage) => ({
      ...passage,
      uses: clear.filter(({ value }) => value.path === passage.value.path).flatMap(({ uses }) => uses),
    }));
  }

  /** The uses of values that could have written a field: on the line of a scalar, or under the key of a collection. */
  private listUsesAround(output: Field): readonly ValueUse[] {
    if (!output.parent) return this.uses;
    const line = this.findLine(output);
    if (!line?.source || line.match === 'near') return [];
    const { source } = this.map.lines;
    const writers = line.match === 'certain' ? [line.source] : source.filter((each) => couldWrite(each, line.text));
    return writers.flatMap((writer) => {
      const end = output.node?.kind === 'scalar' ? writer.start + writer.text.length : getEndOfEntry(writer, source);
      return this.uses.filter(({ statement: { start } }) => writer.start <= start && start < end);
    });
  }

  /** Whether the template has a passage's lines as literal text, as it may in the other branch of a condition. */
  private isSpelt(passage: Passage, isKnownToRun: boolean): boolean {
    return pairChildren(passage).some(([child]) => {
      const line = this.findLine(child);
      return line?.source?.kind === 'literal' && line.match !== 'near' && !isKnownToRun;
    });
  }

  private findLine({ entry, node }: Field): OutputLine | undefined {
    return this.map.findLineAt((entry ?? node)?.start ?? 0);
  }
}

function getEndOfEntry(key: TemplateLine, lines: readonly TemplateLine[]): number {
  const isNext = ({ start, kind, text }: TemplateLine): boolean =>
    start > key.start &&
    (kind === 'literal' || kind === 'mixed') &&
    !/^\s*#/.test(text) &&
    measureDepth(text) <= measureDepth(key.text);
  return lines.find(isNext)?.start ?? Infinity;
}

function matchValue(output: Field, value: Field, use: ValueUse): Passage | undefined {
  if (!value.exists || output.node?.kind !== value.node?.kind) return undefined;
  const whole = { output, value, uses: [use], isPart: false, offset: 0 };
  if (value.node?.kind === 'scalar') return output.text() === value.text() ? whole : undefined;
  const [wanted, present] = [listChildren(value).length, listChildren(output).length];
  if (wanted > present || (wanted < present && (wanted === 0 || !output.parent))) return undefined;
  const isCopy = ([{ node }, original]: [Field, Field]): boolean =>
    use.statement.role === 'pairs' && node?.kind === 'scalar'
      ? String(node.value) === original.text()
      : node !== undefined && original.node !== undefined && printSorted(node) === printSorted(original.node);
  const offsets = Array.from({ length: value.node?.kind === 'list' ? present - wanted + 1 : 1 }, (_, at) => at);
  const [offset, rival] = offsets.filter((at) => pairChildren({ output, value, offset: at }).every(isCopy));
  return offset === undefined || rival !== undefined ? undefined : { ...whole, isPart: wanted < present, offset };
}

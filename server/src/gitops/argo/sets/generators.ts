/** The generators of an ApplicationSet, each of which gives the parameters of some Applications. */
import { isDeepStrictEqual } from 'node:util';
import { Labels, makeAddedLabels } from '../../../kubernetes/labels';
import { matches, readSelector } from '../../../kubernetes/selector';
import { Field } from '../../../manifests/field';
import { findEntry, toJson, type MapNode } from '../../../manifests/nodes';
import { isLiteral } from '../../../manifests/placeholders';
import { BuildError, Unsupported } from '../../../rendering/failure';
import type { Inputs } from '../../../rendering/inputs';
import { mergeMaps } from '../../../rendering/tree';
import { parseInlineYaml } from '../yaml';
import { generateFromGit } from './git';
import { describeClusters, describeLiveGenerator } from './live';
import { addValues, flattenParameters, toParameters } from './parameters';
import { GENERATE_THEM, PastLimit, Undecided, type Templating } from './templating';

const MOST_APPLICATIONS = 1000;
/** The deepest nesting of generators. Argo CD lets a matrix or a merge hold another, but no third. */
const DEEPEST_COMBINATION = 1;

/** Where a generator stands among others. */
interface Nesting {
  readonly depth: number;
  /** The parameters of the earlier generators in a matrix, which this generator's settings may use. */
  readonly outer?: MapNode | undefined;
}

export class Generators {
  /** How often a generator has asked for a running system. */
  private liveUses = 0;

  constructor(
    private readonly inputs: Inputs,
    private readonly templating: Templating,
  ) {}

  /** Runs a step. If it fails, gives no results and records why, unless the gap of a live generator explains it. */
  attempt<T>(step: () => T[]): T[] {
    let results: T[] = [];
    this.inputs.attempt(() => {
      try {
        results = step();
      } catch (error) {
        if (!(error instanceof Undecided && this.isLive)) throw error;
      }
    });
    return results;
  }

  get isLive(): boolean {
    return this.liveUses > 0;
  }

  /**
   * @param item An item of `generators`.
   * @throws BuildError, PastLimit
   */
  generate(item: Field, nesting: Nesting = { depth: 0 }): MapNode[] {
    const generator = getGeneratorIn(item);
    const rows = this.run(generator, nesting);
    checkParameterCount(rows.length, generator);
    this.templating.spend(1 + rows.length);
    if (!item.get('selector').exists) return rows;
    const selector = readSelector(this.fillSettings(item.get('selector'), nesting));
    return rows.filter((row) => matches(selector, toLabels(row)) === 'yes');
  }

  private run(generator: Field, nesting: Nesting): MapNode[] {
    const { inputs, templating } = this;
    const withValues = (rows: readonly MapNode[]): MapNode[] =>
      rows.map((row) => addValues(row, generator.get('values'), nesting.outer, templating));
    const gap = describeLiveGenerator(generator);
    if (gap) {
      this.liveUses += 1;
      inputs.failures.push(gap);
      if (generator.key !== 'clusters' || generator.get('flatList').boolean() === true) return [];
      return withValues([describeClusters(this.fillSettings(generator, nesting), templating)]);
    }
    if (generator.key === 'list') return this.list(this.fillSettings(generator, nesting));
    if (generator.key === 'git')
      return withValues(generateFromGit(this.fillSettings(generator, nesting), inputs, templating));
    if (generator.key !== 'matrix' && generator.key !== 'merge')
      throw new Unsupported(generator.keySpan, `JobNet does not know the generator "${generator.key}"`, GENERATE_THEM);
    if (nesting.depth > DEEPEST_COMBINATION)
      throw new BuildError(generator.keySpan, 'Argo CD nests matrix and merge generators only once');
    const inner = { ...nesting, depth: nesting.depth + 1 };
    return generator.key === 'matrix' ? this.multiply(generator, inner) : this.merge(generator, inner);
  }

  /** Fills the outer parameters into a generator's settings. `values` and `template` wait for its own parameters. */
  private fillSettings(settings: Field, { outer }: Nesting): Field {
    const { node } = settings;
    if (!outer || node?.kind !== 'map') return settings;
    const entries = node.entries.filter(({ key }) => key !== 'values' && key !== 'template');
    return Field.root(this.templating.fill({ ...node, entries }, outer));
  }

  private list(list: Field): MapNode[] {
    const lists = [list.get('elements').node, parseInlineYaml(list.get('elementsYaml'))];
    const elements = lists.flatMap((node) => (node?.kind === 'list' ? node.items : []));
    return elements.map((element) => toParameters(element, this.templating));
  }

  private multiply(matrix: Field, { depth, outer }: Nesting): MapNode[] {
    const [first, second, third] = matrix.get('generators').items();
    if (!first || !second || third) throw new BuildError(matrix.keySpan, 'a matrix takes exactly two generators');
    const lefts = this.generate(first, { depth, outer });
    const isDependent = JSON.stringify(second.json()).includes('{{');
    const fixed = isDependent ? undefined : this.generate(second, { depth });
    let count = lefts.length * (fixed?.length ?? 0);
    checkParameterCount(count, matrix);
    return lefts.flatMap((left) => {
      const both = outer ? mergeMaps(left, outer) : left;
      const rights = fixed ?? this.attempt(() => this.generate(second, { depth, outer: both }));
      if (!fixed) checkParameterCount((count += rights.length), matrix);
      if (!this.templating.isGo) for (const right of rights) refuseClash(left, right, matrix);
      return rights.map((right) => mergeMaps(right, left));
    });
  }

  /**
   * Runs a merge generator. A row that a running system may override is left out, as any of its values may be wrong.
   */
  private merge(merge: Field, nesting: Nesting): MapNode[] {
    const [[base, ...overrides], keys] = [merge.get('generators').items(), merge.get('mergeKeys').texts()];
    if (!base || overrides.length === 0 || keys.length === 0)
      throw new BuildError(merge.keySpan, 'a merge takes "mergeKeys" and at least two generators');
    const keyOf = (row: MapNode): string => JSON.stringify(keys.map((key) => Field.root(row).get(key).json()));
    let rows = this.generate(base, nesting);
    for (const override of overrides) {
      const [liveUses, failures] = [this.liveUses, this.inputs.failures.length];
      const byKey = new Map(this.generate(override, nesting).map((row) => [keyOf(row), row]));
      if (this.liveUses > liveUses || this.inputs.failures.length > failures) rows = [];
      rows = rows.flatMap((row) => {
        const other = byKey.get(keyOf(row));
        if (other) return [mergeMaps(row, other)];
        return byKey.size === 0 || isLiteral(keyOf(row)) ? [row] : [];
      });
    }
    return rows;
  }
}

/** @throws BuildError */
export function getGeneratorIn(item: Field): Field {
  const generator = item.entries().find(({ key, exists }) => key !== 'selector' && exists);
  if (!generator) throw new BuildError(item.span, 'a generator is expected here');
  return generator;
}

/** @throws PastLimit */
export function checkParameterCount(count: number, generator: Field): void {
  if (count > MOST_APPLICATIONS)
    throw new PastLimit(generator.keySpan, `it generates more than the limit of ${MOST_APPLICATIONS} Applications`);
}

function toLabels(row: MapNode): Labels {
  const pairs = Field.root(flattenParameters(row))
    .entries()
    .map((field) => [field.key, field.text()] as const);
  return Labels.NONE.with(makeAddedLabels('the generator', Object.fromEntries(pairs)));
}

function refuseClash(left: MapNode, right: MapNode, matrix: Field): void {
  const clash = right.entries.find(({ key, value }) => {
    const other = findEntry(left, key)?.value;
    return other && !isDeepStrictEqual(toJson(other), toJson(value));
  });
  if (clash) throw new BuildError(matrix.keySpan, `both generators of a matrix give the parameter "${clash.key}"`);
}

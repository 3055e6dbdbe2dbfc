/** The values that the templates of a release see, as nodes that know where they were written. */
import { posix } from 'node:path';
import { getText, listDocumentSpans } from '../../manifests/documents';
import { Field } from '../../manifests/field';
import { runWithinLimits } from '../../manifests/limits';
import { findEntry, type Node } from '../../manifests/nodes';
import { parseSpan } from '../../manifests/parse';
import type { SourceFile } from '../../manifests/source-file';
import { isDefined } from '../../util/collections';
import { isSameNode, makeEmptyMap } from '../tree';
import { VALUES_FILE, type Release, type Subchart } from './release';

export type FindFile = (path: string) => SourceFile | undefined;

const knownRoots = new WeakMap<SourceFile, Node | undefined>();

/** Parses a chart's data file, such as `values.yaml`. What looks like a template there is only text to Helm. */
export function parseChartData(file: SourceFile | undefined): Node | undefined {
  if (!file || knownRoots.has(file)) return file && knownRoots.get(file);
  const roots = runWithinLimits(() =>
    Array.from(listDocumentSpans(file), (span) => parseSpan(span, getText(span), { rendered: true }).root),
  );
  knownRoots.set(file, mergeValues(roots ?? []));
  return knownRoots.get(file);
}

/** Merges layers of values, later ones winning: maps merge, and anything else replaces. A map has its winner's span. */
function mergeValues(layers: readonly (Node | undefined)[]): Node | undefined {
  const maps = layers.filter(isDefined).filter(({ kind }) => kind === 'map');
  return maps.length > 0 ? maps.reduce(mergeTwo) : undefined;
}

function mergeTwo(weaker: Node | undefined, stronger: Node): Node {
  if (weaker?.kind !== 'map' || stronger.kind !== 'map') return stronger;
  const kept = weaker.entries.filter(({ key }) => !findEntry(stronger, key));
  const own = stronger.entries.map((entry) => ({
    ...entry,
    value: mergeTwo(findEntry(weaker, entry.key)?.value, entry.value),
  }));
  return { ...stronger, entries: [...kept, ...own] };
}

/** A chart within a release. Values files can be long, so they are only parsed when their values are asked for. */
export class Chart {
  private merged?: { readonly values: Node | undefined };

  private constructor(
    readonly folder: string,
    readonly subcharts: readonly Subchart[],
    private readonly defaults: SourceFile | undefined,
    /** The values that the release sets or, for a subchart, its parent and its key there. */
    private readonly above: readonly (SourceFile | Node | undefined)[] | { parent: Chart; key: string },
  ) {}

  static of({ chart, values, replacesDefaults, subcharts = [] }: Release, find: FindFile): Chart {
    const given = values.map((each) => (typeof each === 'string' ? find(each) : each));
    return new Chart(chart, subcharts, replacesDefaults ? undefined : find(posix.join(chart, VALUES_FILE)), given);
  }

  child(key: string, folder: string, find: FindFile, subcharts: readonly Subchart[] = []): Chart {
    return new Chart(folder, subcharts, find(posix.join(folder, VALUES_FILE)), { parent: this, key });
  }

  /** The keys under which the release sets this chart's values. */
  get keys(): string[] {
    return 'parent' in this.above ? [...this.above.parent.keys, this.above.key] : [];
  }

  /** `.Values`, which is an empty map where no file gives any. */
  get values(): Field {
    this.merged ??= { values: mergeValues([parseChartData(this.defaults), ...this.listOverrides()]) };
    return Field.root(this.merged.values ?? makeEmptyMap({ file: { path: this.folder, text: '' }, start: 0, end: 0 }));
  }

  /** Whether a value comes from a `values.yaml` of this chart or one above it, and not from the release. */
  isDefault(value: Node): boolean {
    return value.file === this.defaults || ('parent' in this.above && this.above.parent.isDefault(value));
  }

  /** Whether another chart has the same values, from the same text. */
  hasSourcesOf(other: Chart): boolean {
    const [ours, theirs] = [this.listSources(), other.listSources()];
    const isSame = (each: SourceFile | Node | undefined, at: number): boolean => {
      const match = theirs[at];
      return each && match && 'kind' in each && 'kind' in match ? isSameNode(each, match) : each === match;
    };
    return ours.length === theirs.length && ours.every(isSame);
  }

  private listSources(): (SourceFile | Node | undefined)[] {
    return [this.defaults, ...('parent' in this.above ? this.above.parent.listSources() : this.above)];
  }

  private listOverrides(): (Node | undefined)[] {
    if (!('parent' in this.above))
      return this.above.map((each) => (each && 'kind' in each ? each : parseChartData(each)));
    const { values } = this.above.parent;
    return [values.get(this.above.key).node, values.get('global').under('global').node];
  }
}

/** The chart of a release, followed by the dependencies that are turned on and have a folder. */
export function listCharts(release: Release, find: FindFile): [Chart, ...Chart[]] {
  const below = (parent: Chart): Chart[] =>
    parent.subcharts.flatMap(({ key, folder, isOn, subcharts }) => {
      const chart = isOn && folder !== undefined ? parent.child(key, folder, find, subcharts) : undefined;
      return chart ? [chart, ...below(chart)] : [];
    });
  const top = Chart.of(release, find);
  return [top, ...below(top)];
}

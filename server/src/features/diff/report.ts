/** What a diff tells, whatever its format. */
import type { Span } from '../../manifests/source-file';
import { groupBy, sum } from '../../util/collections';
import { capitalise, formatList, pluralise } from '../../util/words';
import type { Comparison, Rename } from './compare';
import { EFFECTS, type Effect } from './connections';

export interface DiffReport {
  readonly sections: readonly DiffSection[];
  /** What only the findings and the settings of two workspaces show. */
  readonly alerts?: readonly Alert[];
  readonly renamedEnvironments?: readonly Rename[];
  /** What limits the comparison, such as a file that could not be read. Each is a sentence. */
  readonly notes: readonly string[];
  /** Shorter notes, which replace `notes` in the formats that people read. */
  readonly briefNotes?: readonly string[];
  /** Names a place, as in `jobs/ray.yaml:12`. */
  readonly describePlace: (span: Span) => string;
}

export interface DiffSection extends Comparison {
  /** The environments that the section holds for. Empty where there is just one. */
  readonly environments: readonly string[];
}

export interface Alert {
  readonly kind: 'broken-promise' | 'weakened-promise' | 'exposure';
  readonly message: string;
  readonly at: Span;
  readonly environments: readonly string[];
}

/** Merges the environments that change alike, so that they are listed together and counted once. */
function mergeAlikeSections(sections: readonly DiffSection[]): DiffSection[] {
  const alike = groupBy(sections, ({ broken, mended, opened, closed, exposed, unreadable, renamed }) =>
    JSON.stringify([broken, mended, opened, closed, exposed, unreadable, renamed], (key, value: unknown) =>
      key === 'at' ? undefined : value,
    ),
  );
  return Array.from(alike.values(), (same) => ({
    ...same[0],
    environments: same.flatMap(({ environments }) => environments),
  }));
}

export function toDiffJson(report: DiffReport): object {
  const { alerts = [], renamedEnvironments = [], notes, describePlace } = report;
  const sections = mergeAlikeSections(report.sections);
  const listOf = <T>(pick: (section: Comparison) => readonly T[]): (T & Pick<DiffSection, 'environments'>)[] =>
    sections.flatMap((section) => pick(section).map((item) => ({ ...item, environments: section.environments })));
  const placed = (item: { at: Span }): object => ({ ...item, at: describePlace(item.at) });
  return {
    opened: listOf(({ opened }) => opened),
    closed: listOf(({ closed }) => closed),
    broken: listOf(({ broken }) => broken).map(placed),
    mended: listOf(({ mended }) => mended).map(placed),
    exposed: listOf(({ exposed }) => exposed).map(placed),
    unreadable: listOf(({ unreadable }) => unreadable).map(placed),
    alerts: alerts.map(placed),
    renamed: listOf(({ renamed }) => renamed),
    renamedEnvironments,
    notes,
  };
}

/** The whole change in one sentence. */
export function describeTotals({ sections: all, alerts = [] }: DiffReport): string {
  const sections = mergeAlikeSections(all);
  const total = (count: (section: Comparison) => number): number => sum(sections.map(count));
  const known = (effect: Effect): number => total((each) => each[effect].length - each.summary.unknown[effect]);
  const alerted = (wanted: Alert['kind']): number => alerts.filter(({ kind }) => kind === wanted).length;
  const distinct = (names: (section: Comparison) => string[]): number => new Set(sections.flatMap(names)).size;
  const part = (verb: string, count: number, noun: string, many?: string): string[] =>
    count > 0 ? [`${verb} ${pluralise(count, noun, many)}`] : [];
  const [faults, exposures] = [
    distinct(({ unreadable }) => unreadable.map(({ what }) => what)),
    distinct(({ exposed }) => exposed.map(({ pods }) => pods)) + alerted('exposure'),
  ];
  const unknown = total(({ summary }) => sum(EFFECTS.map((effect) => summary.unknown[effect])));
  const parts = [
    ...part('makes', faults, 'policy or file invalid or unreadable', 'policies or files invalid or unreadable'),
    ...part('leaves', unknown, 'connection unknown', 'connections unknown'),
    ...part('breaks', alerted('broken-promise'), 'promise'),
    ...part('weakens', alerted('weakened-promise'), 'promise'),
    ...part(
      'breaks',
      total(({ broken }) => broken.length),
      'flow',
    ),
    ...part('exposes', exposures, 'workload'),
    ...part(
      'mends',
      total(({ mended }) => mended.length),
      'flow',
    ),
    ...part('opens', known('opened'), 'connection'),
    ...part('closes', known('closed'), 'connection'),
  ];
  return parts.length > 0 ? `${capitalise(formatList(parts, 'and', parts.length))}.` : 'No connection changes.';
}

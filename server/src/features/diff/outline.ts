/** A report in the order in which a reviewer reads it. What several environments share is said once. */
import type { Span } from '../../manifests/source-file';
import { groupBy, unique } from '../../util/collections';
import type { Rename } from './compare';
import { joinFirstNames, phrase, printPhrase, type DiffReportLine, type Phrase } from './phrase';
import type { Alert, DiffReport, DiffSection } from './report';

export interface OutlineBlock {
  readonly title: Phrase;
  readonly lines: readonly Omit<DiffReportLine, 'at'>[];
}

interface PlacedLine extends DiffReportLine {
  readonly environments: readonly string[];
}

export function outlineReport(report: DiffReport): OutlineBlock[] {
  const { sections, alerts = [], renamedEnvironments = [] } = report;
  const linesOf = (pick: (section: DiffSection) => readonly DiffReportLine[]): PlacedLine[] =>
    sections.flatMap((section) => pick(section).map((line) => ({ ...line, environments: section.environments })));
  const alertLines = (wanted: Alert['kind']): PlacedLine[] =>
    alerts
      .filter(({ kind }) => kind === wanted)
      .map(({ message, at, environments }) => ({ mark: '!', text: phrase`${message}`, at: [at], environments }));
  const block = (title: string, lines: readonly PlacedLine[]): OutlineBlock => buildBlock([title], [], lines, report);
  return [
    block('Makes invalid or unreadable', linesOf(describeUnreadable)),
    block('Breaks promises', alertLines('broken-promise')),
    block('Weakens promises', alertLines('weakened-promise')),
    block(
      'Breaks',
      linesOf(({ summary }) => summary.broken),
    ),
    block('Exposes', [...alertLines('exposure'), ...linesOf(({ summary }) => summary.exposed)]),
    ...outlineEdits(report),
    block(
      'Mends',
      linesOf(({ summary }) => summary.mended),
    ),
    block('Renames', [
      ...renamedEnvironments.map(({ from, to }): PlacedLine => ({
        mark: '=',
        text: phrase`environment ${from} is now ${to}`,
        environments: [],
      })),
      ...linesOf(({ renamed }) => describeRenames(renamed)),
    ]),
  ].filter(({ lines }) => lines.length > 0);
}

/** One block for each edit. Those that open something come first. */
function outlineEdits(report: DiffReport): OutlineBlock[] {
  const edits = report.sections.flatMap(({ summary, environments }) =>
    summary.edits.map((edit) => ({ ...edit, lines: edit.lines.map((line) => ({ ...line, environments })) })),
  );
  const opens = ({ lines }: OutlineBlock): number => Number(lines.some(({ mark }) => mark === '+'));
  return Array.from(groupBy(edits, ({ title }) => printPhrase(title)).values(), (same) =>
    buildBlock(
      same[0].title,
      same.flatMap(({ at }) => at),
      same.flatMap(({ lines }) => lines),
      report,
    ),
  ).sort((a, b) => opens(b) - opens(a));
}

function buildBlock(title: Phrase, at: readonly Span[], all: readonly PlacedLine[], report: DiffReport): OutlineBlock {
  const alike = groupBy(all, ({ mark, text, detail }) => JSON.stringify([mark, text, detail]));
  const lines = Array.from(alike.values(), (same) => ({
    ...same[0],
    at: same.flatMap((line) => line.at ?? []),
    environments: unique(same.flatMap(({ environments }) => environments)),
  }));
  const isShared = unique(lines.map(({ environments }) => JSON.stringify(environments))).length === 1;
  const describeWhere = (places: readonly Span[], environments: readonly string[] = []): Phrase => [
    ...(places.length > 0 ? phrase` (${joinFirstNames(unique(places.map(report.describePlace)), 1)})` : []),
    ...(environments.length > 0
      ? phrase`, in ${joinFirstNames(environments.map((name) => (name === '.' ? './' : name)))}`
      : []),
  ];
  return {
    title: [...title, ...describeWhere(at, isShared ? lines[0]?.environments : [])],
    lines: lines.map(({ mark, text, detail, ...line }) => {
      const where = describeWhere(line.at, isShared ? [] : line.environments);
      return detail ? { mark, text, detail: [...detail, ...where] } : { mark, text: [...text, ...where] };
    }),
  };
}

function describeUnreadable({ unreadable }: DiffSection): DiffReportLine[] {
  return unreadable.map(({ what, state, message, at }) => ({
    mark: '?',
    text: phrase`${what} is ${[state]}`,
    detail: phrase`${message}`,
    at: [at],
  }));
}

/** The lines for renames: one for each workload, however many roles it has. */
function describeRenames(renamed: readonly Rename[]): DiffReportLine[] {
  const withoutRole = (id: string): string => id.split('/', 3).join('/');
  return renamed.map(({ from, to }) => ({ mark: '=', text: phrase`${withoutRole(from)} is now ${withoutRole(to)}` }));
}

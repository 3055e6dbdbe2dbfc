/** Comparisons as text, Markdown and JSON. */
import type { Span } from '../manifests/source-file';
import { ELSEWHERE, EVERY_ADDRESS } from '../reachability/witnesses';
import { capitalised, listed, plural } from '../util/words';
import { isUnchanged, type Comparison, type ConnectionChange, type FlowChange } from './diff';
import { codeSpan } from './markdown';

/** A comment on a pull request has a limit, and so has its reader. */
const MOST_ROWS = 40;

export interface DiffReport {
  readonly sections: readonly DiffSection[];
  /** What limits the comparison, such as a file that could not be read. Each is a sentence. */
  readonly notes: readonly string[];
  /** Names a place, as in `jobs/ray.yaml:12`. */
  readonly describePlace: (span: Span) => string;
}

export interface DiffSection extends Comparison {
  /** Those that it holds for. With none, it gets no heading. */
  readonly environments: readonly string[];
}

export function diffText({ sections, notes, describePlace }: DiffReport): string[] {
  const flowLines = (mark: string, flow: FlowChange, text: string): string[] => [
    `  ${mark} ${flow.from} -> ${flow.to}: ${String(flow.ports)}`,
    `      ${text} (${describePlace(flow.at)})`,
  ];
  const connectionLine = (mark: string, change: ConnectionChange): string =>
    `  ${mark} ${describeEnd(change.from)} -> ${describeEnd(change.to)}: ${describePorts(change)}`;
  const blocks = changedAmong(sections).flatMap(({ environments, broken, mended, opened, closed }) => [
    ...(environments.length > 0 ? [`In ${environments.join(', ')}`, ''] : []),
    ...titled(
      'Breaks',
      broken.flatMap((flow) => flowLines('!', flow, harmOf(flow))),
    ),
    ...titled(
      'Mends',
      mended.flatMap((flow) => flowLines('*', flow, flow.reason)),
    ),
    ...titled(
      'Opens',
      opened.map((change) => connectionLine('+', change)),
    ),
    ...titled(
      'Closes',
      closed.map((change) => connectionLine('-', change)),
    ),
  ]);
  return [...blocks, ...notes.map((note) => `Note: ${note}`), summaryOf(sections)];
}

/** Whatever comes from a manifest is set as code, where no markup, mention or link takes effect. */
export function diffMarkdown({ sections, notes, describePlace }: DiffReport): string[] {
  const flowTable = (title: string, flows: readonly FlowChange[], why: (flow: FlowChange) => string): string[] =>
    table(
      title,
      ['From', 'To', 'Ports', 'Why it matters', 'Source'],
      flows.map((flow) => [
        cell(flow.from),
        cell(flow.to),
        String(flow.ports),
        cell(why(flow)),
        cell(describePlace(flow.at)),
      ]),
    );
  const connectionTable = (title: string, changes: readonly ConnectionChange[]): string[] =>
    table(
      title,
      ['From', 'To', 'Ports'],
      changes.map((change) => [cell(describeEnd(change.from)), cell(describeEnd(change.to)), describePorts(change)]),
    );
  return [
    '## Network changes',
    '',
    summaryOf(sections),
    ...notes.flatMap((note) => ['', `> **Note:** ${codeSpan(note)}`]),
    ...changedAmong(sections).flatMap(({ environments, broken, mended, opened, closed }) => [
      ...(environments.length > 0 ? ['', `### In ${environments.map(codeSpan).join(', ')}`] : []),
      ...flowTable('Breaks', broken, harmOf),
      ...flowTable('Mends', mended, ({ reason }) => reason),
      ...connectionTable('Opens', opened),
      ...connectionTable('Closes', closed),
    ]),
  ];
}

export function diffJson({ sections, notes, describePlace }: DiffReport): object {
  const listOf = <T>(pick: (section: Comparison) => readonly T[]): (T & Pick<DiffSection, 'environments'>)[] =>
    sections.flatMap((section) => pick(section).map((item) => ({ ...item, environments: section.environments })));
  const placed = (flow: FlowChange): object => ({ ...flow, at: describePlace(flow.at) });
  return {
    opened: listOf(({ opened }) => opened),
    closed: listOf(({ closed }) => closed),
    broken: listOf(({ broken }) => broken).map(placed),
    mended: listOf(({ mended }) => mended).map(placed),
    notes,
  };
}

function changedAmong(sections: readonly DiffSection[]): DiffSection[] {
  return sections.filter((section) => !isUnchanged(section));
}

function summaryOf(sections: readonly DiffSection[]): string {
  const part = (verb: string, list: keyof Comparison, noun: string): string[] => {
    const count = sections.reduce((sum, section) => sum + section[list].length, 0);
    return count > 0 ? [`${verb} ${plural(count, noun)}`] : [];
  };
  const parts = [
    ...part('breaks', 'broken', 'flow'),
    ...part('mends', 'mended', 'flow'),
    ...part('opens', 'opened', 'connection'),
    ...part('closes', 'closed', 'connection'),
  ];
  return parts.length > 0 ? `${capitalised(listed(parts))}.` : 'No connection changes.';
}

function harmOf({ reason, consequence }: FlowChange): string {
  return `${reason} Without it, ${consequence}.`;
}

function describeEnd(id: string): string {
  if (id === `ip:${EVERY_ADDRESS}`) return 'outside addresses';
  const [, namespace, labels] = /^pod:([^:]+)(?::(.*))?$/s.exec(id) ?? [];
  if (namespace === undefined) return id;
  const where = namespace === ELSEWHERE ? 'another namespace' : namespace;
  return labels === undefined ? `strangers in ${where}` : `pods with ${labels} in ${where}`;
}

function describePorts({ ports, maybe }: ConnectionChange): string {
  return [...(ports.isEmpty ? [] : [String(ports)]), ...(maybe.isEmpty ? [] : [`maybe ${String(maybe)}`])].join('; ');
}

export function titled(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines, ''] : [];
}

function table(title: string, head: readonly string[], rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const lines = [head, head.map(() => '---'), ...rows.slice(0, MOST_ROWS)].map((row) => `| ${row.join(' | ')} |`);
  const rest = rows.length > MOST_ROWS ? ['', `And ${rows.length - MOST_ROWS} more, which the text format lists.`] : [];
  return ['', `**${title}**`, '', ...lines, ...rest];
}

/** A table splits at a bar even within code, and renderers disagree on a backslash before an escaped one. */
function cell(text: string): string {
  return codeSpan(text).replace(/\\*\|/g, '\\|');
}

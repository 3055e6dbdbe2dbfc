/** A report as text and as Markdown. */
import { formatCodeSpan } from '../markdown';
import { outlineReport, type OutlineBlock } from './outline';
import { printPhrase } from './phrase';
import { describeTotals, type DiffReport } from './report';

/** The most lines that are listed. A comment on a pull request has a limit, and so has its reader. */
const MOST_LINES = 40;

export function formatDiffText(report: DiffReport): string[] {
  const blocks = outlineReport(report).flatMap(({ title, lines }) =>
    addTitle(
      printPhrase(title),
      lines.flatMap(({ mark, text, detail }) => [
        `  ${mark} ${printPhrase(text)}`,
        ...(detail ? [`      ${printPhrase(detail)}`] : []),
      ]),
    ),
  );
  return [...blocks, ...(report.briefNotes ?? report.notes).map((note) => `Note: ${note}`), describeTotals(report)];
}

/**
 * A report as Markdown. Whatever comes from a manifest is set as code, where no markup, mention or link takes effect.
 */
export function formatDiffMarkdown(report: DiffReport): string[] {
  return [
    '## Network changes',
    '',
    describeTotals(report),
    ...outlineReport(report).flatMap(printMarkdownBlock),
    ...(report.briefNotes ?? report.notes).flatMap((note) => ['', `> **Note:** ${formatCodeSpan(note)}`]),
  ];
}

export function addTitle(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines, ''] : [];
}

function printMarkdownBlock({ title, lines }: OutlineBlock): string[] {
  const shown = lines
    .slice(0, MOST_LINES)
    .flatMap(({ text, detail }) => [
      `- ${printPhrase(text, formatCodeSpan)}`,
      ...(detail ? [`  - ${printPhrase(detail, formatCodeSpan)}`] : []),
    ]);
  const rest = lines.length - MOST_LINES;
  return [
    '',
    `### ${printPhrase(title, formatCodeSpan)}`,
    '',
    ...shown,
    ...(rest > 0 ? ['', `And ${rest} more, which the text format lists.`] : []),
  ];
}

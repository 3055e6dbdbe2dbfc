import { isatty } from 'node:tty';
import { createColors } from 'picocolors';
import type { Coverage } from '../../analysis/coverage/coverage';
import { describeCoverage, describeGap, describeTestData } from '../../analysis/coverage/wording';
import type { Finding } from '../../analysis/findings/finding';
import { isAtLeast, SEVERITIES, type Severity } from '../../config/severity';
import { getShownLines } from '../../manifests/secrets/shown-text';
import { pluralise } from '../../util/words';
import { describePlace, makeInert, makePrintable, toPrintedPlace } from '../output';
import { describeSuppressed, type CheckResult, type FixTitles } from './format';

const FRAME_WIDTH = 120;

// Left to guess, the library colours pipes too wherever `CI` is set.
const colors = createColors(isatty(process.stdout.fd) && process.stdout.hasColors());

const PAINT: Record<Severity, (text: string) => string> = {
  error: colors.red,
  warning: colors.yellow,
  info: colors.blue,
  hint: colors.dim,
};

export function printTextResult(result: CheckResult): void {
  const { findings, fixTitles, coverage, testData } = result;
  const blocks = findings.map((finding) => `${formatFinding(finding, fixTitles).join('\n')}\n\n`);
  const isCutShort = findings.some((finding) => isAtLeast(finding.severity, 'warning') && !fixTitles(finding));
  const advice = isCutShort ? 'Not every fix is shown. Pass --fixes all to see the rest.\n' : '';
  const ending = [
    formatSummary(findings),
    ...describeSuppressed(result),
    ...describeTestData(testData).map(makePrintable),
    ...formatCoverage(coverage),
  ];
  process.stdout.write(`${blocks.join('')}${advice}${ending.join('\n')}\n`);
}

function formatCoverage(coverage: Coverage): string[] {
  const { gaps } = coverage;
  return [
    `${describeCoverage(coverage)} ${gaps.length > 0 ? colors.yellow(`${pluralise(gaps.length, 'gap')}:`) : 'No gaps.'}`,
    ...gaps.map(
      (gap) =>
        `  ${gap.at ? `${colors.bold(makeInert(describePlace(gap.at)))}: ` : ''}${makePrintable(describeGap(gap))}`,
    ),
  ];
}

function formatFinding(finding: Finding, fixTitles: FixTitles): string[] {
  const { rule, severity, message, at, related } = finding;
  const { file, line, column } = toPrintedPlace(at);
  const heading = `${colors.bold(makeInert(`${file}:${line}:${column}`))}: ${PAINT[severity](severity)}: ${makePrintable(message)} ${colors.dim(`[${rule}]`)}`;
  if (!isAtLeast(severity, 'warning')) return [heading];
  const [fix] = fixTitles(finding) ?? [];
  return [
    heading,
    ...formatCodeFrame(finding),
    ...related.map((note) => colors.dim(makePrintable(`  see ${describePlace(note.at)}: ${note.message}`))),
    ...(fix ? [`  ${colors.green('fix')} ${makePrintable(fix)}`] : []),
  ];
}

function formatCodeFrame({ at, severity }: Finding): string[] {
  const { line, column, endLine, endColumn } = toPrintedPlace(at);
  const whole = getShownLines({ ...at, end: at.start });
  const cut = column > FRAME_WIDTH / 2 && whole.length > FRAME_WIDTH ? column - FRAME_WIDTH / 2 : 0;
  const text = whole.slice(cut, cut + FRAME_WIDTH);
  const start = column - 1 - cut;
  const end = endLine === line ? Math.min(endColumn - 1 - cut, text.length) : text.length;
  const gutter = (label: string): string => colors.dim(`  ${label.padStart(String(line).length)} | `);
  const carets = PAINT[severity]('^'.repeat(Math.max(end - start, 1)));
  return [gutter(String(line)) + makeInert(text), gutter('') + ' '.repeat(start) + carets];
}

function formatSummary(findings: readonly Finding[]): string {
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [pluralise(count, severity === 'info' ? 'note' : severity)] : [];
  });
  return counts.length > 0 ? `${counts.join(', ')}.` : 'No findings.';
}

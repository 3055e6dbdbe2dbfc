import { describeCoverage, describeGap, describeTestData } from '../../analysis/coverage/wording';
import type { Finding } from '../../analysis/findings/finding';
import type { Severity } from '../../config/severity';
import { makePrintable, toPrintedPlace, type PrintedPlace } from '../output';
import { describeSuppressed, getRepositoryRoot, type CheckResult } from './format';

const COMMANDS: Record<Severity, string | undefined> = {
  error: 'error',
  warning: 'warning',
  info: 'notice',
  hint: undefined,
};

/** Prints workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function printGithubResult(result: CheckResult): void {
  const { input, findings, coverage, fatalGaps, testData } = result;
  const root = getRepositoryRoot(input.paths);
  const gaps = coverage.gaps.map((gap) =>
    formatAnnotation(fatalGaps.has(gap) ? 'error' : 'notice', 'not checked', gap.at && toPrintedPlace(gap.at, root), [
      describeGap(gap),
    ]),
  );
  const leftOut = describeTestData(testData).map((line) => formatAnnotation('notice', 'test data', undefined, [line]));
  const annotations = findings.flatMap((finding) => formatFinding(finding, root));
  const summary = [...describeSuppressed(result), describeCoverage(coverage)].map((line) => `${line}\n`);
  process.stdout.write([...annotations, ...leftOut, ...summary, ...gaps].join(''));
}

function formatFinding({ rule, severity, message, at, related }: Finding, root: string): string[] {
  const command = COMMANDS[severity];
  const notes = related.map((note) => {
    const { file, line } = toPrintedPlace(note.at, root);
    return `${file}:${line}: ${note.message}`;
  });
  return command === undefined ? [] : [formatAnnotation(command, rule, toPrintedPlace(at, root), [message, ...notes])];
}

function formatAnnotation(
  command: string,
  title: string,
  at: PrintedPlace | undefined,
  lines: readonly string[],
): string {
  const properties = Object.entries<string | number>({
    ...(at && toPlaceProperties(at)),
    title: `JobNet: ${title}`,
  }).map(([key, value]) => `${key}=${escapeText(String(value)).replaceAll(':', '%3A').replaceAll(',', '%2C')}`);
  return `::${command} ${properties.join(',')}::${lines.map(escapeText).join('%0A')}\n`;
}

function toPlaceProperties({ file, line, column, endLine, endColumn }: PrintedPlace): Record<string, string | number> {
  // GitHub refuses columns on an annotation that spans lines.
  return { file, line, endLine, ...(line === endLine && { col: column, endColumn }) };
}

/** Escapes text so that nothing from a manifest ends the line, after which it could start a command of its own. */
function escapeText(text: string): string {
  return makePrintable(text).replaceAll('%', '%25');
}

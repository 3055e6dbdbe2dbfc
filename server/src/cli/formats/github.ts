import type { Finding } from '../../analysis/findings';
import type { Severity } from '../../config/severity';
import { describePlace, placeOf, printable } from '../output';

const COMMANDS: Record<Severity, string | undefined> = {
  error: 'error',
  warning: 'warning',
  info: 'notice',
  hint: undefined,
};

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function printGithubFindings(findings: readonly Finding[]): void {
  process.stdout.write(findings.flatMap(annotationOf).join(''));
}

function annotationOf({ rule, severity, message, at, related }: Finding): string[] {
  const command = COMMANDS[severity];
  if (command === undefined) return [];
  const { file, line, column, endLine, endColumn } = placeOf(at);
  // GitHub refuses columns on an annotation that spans lines.
  const columns = line === endLine ? { col: column, endColumn } : {};
  const properties = Object.entries({ file, line, endLine, ...columns, title: `JobNet: ${rule}` }).map(
    ([key, value]) => `${key}=${escaped(String(value)).replaceAll(':', '%3A').replaceAll(',', '%2C')}`,
  );
  const lines = [message, ...related.map((note) => `${describePlace(note.at)}: ${note.message}`)];
  return [`::${command} ${properties.join(',')}::${lines.map(escaped).join('%0A')}\n`];
}

/** Nothing from a manifest may end the line, where it could start a command of its own. */
function escaped(text: string): string {
  return printable(text).replaceAll('%', '%25');
}

import { describe, test } from 'vitest';
import { findProgram } from '../../scripts/lib/programs.mjs';

/**
 * A suite that needs real programs, which it is handed as full paths:
 *
 *     describeWithPrograms('charts', ['helm'], ({ helm }) => { test(…) });
 *
 * Without one of them the suite is skipped and says so. In CI it fails, so that a green run has tested everything.
 */
export function describeWithPrograms<const Name extends string>(
  title: string,
  names: readonly Name[],
  suite: (programs: Record<Name, string>) => void,
) {
  const programs = Object.fromEntries(names.map((name) => [name, findProgram(name)]));
  const missing = names.filter((name) => programs[name] === undefined).join(', ');

  describe(title, () => {
    if (missing === '') return suite(programs as Record<Name, string>);

    test(`needs ${missing}`, ({ skip }) => {
      const reason = `"${title}" needs ${missing}, not found on PATH or in .tools/*/bin.`;
      if (process.env.CI === 'true') throw new Error(reason);
      process.stderr.write(`\nSKIPPED: ${reason}\n`);
      skip(reason);
    });
  });
}

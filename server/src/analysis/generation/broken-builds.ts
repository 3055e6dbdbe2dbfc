import { posix } from 'node:path';
import type { Workspace } from '../workspace';

/** Why some new texts may not be saved: an overlay patches every policy, say, and fails on one of the new ones. */
export function refusalToSave(workspace: Workspace, texts: ReadonlyMap<string, string>): string | undefined {
  const built = workspace.environments().filter((environment) => workspace.rootKustomizations(environment).length > 0);
  if (built.length === 0 || texts.size === 0) return undefined;
  const describeOmissions = (): string[] =>
    built.flatMap((environment) =>
      workspace.omissionsIn([environment]).map(({ at: { file }, cause }) => {
        const name = posix.relative(workspace.rootOf(file.path).folder, file.path);
        return `${environment.name} would no longer build (${name}: ${cause})`;
      }),
    );
  const known = new Set(describeOmissions());
  const broken = workspace.trial((trial) => {
    for (const [path, text] of texts) trial.setText(path, text);
    return describeOmissions().find((omission) => !known.has(omission));
  });
  return (
    broken &&
    `No policies were saved, because ${broken}. Narrow the target of that patch, or place the policies by hand.`
  );
}

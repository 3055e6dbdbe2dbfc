import { posix } from 'node:path';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource } from '../../manifests/resource';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';

/** Why some new texts may not be saved: an overlay patches every policy, say, and fails on one of the new ones. */
export function findRefusalToSave(workspace: Workspace, texts: ReadonlyMap<string, string>): string | undefined {
  // A chart is not rendered again in a trial.
  const built = workspace
    .listEnvironments()
    .filter((environment) =>
      workspace
        .listInputs(environment)
        .some(({ charts, kustomizations }) => charts.size === 0 || kustomizations.length > 0),
    );
  if (built.length === 0 || texts.size === 0) return undefined;
  const describeBuildGaps = (): string[] =>
    built.flatMap((environment) =>
      workspace.listBuildGapsIn([environment]).map(({ at: { file }, cause }) => {
        const name = posix.relative(workspace.getRoot(file.path).folder, file.path);
        return `${environment.name} would no longer build (${name}: ${cause})`;
      }),
    );
  const known = new Set(describeBuildGaps());
  const clusters = built.filter((environment) => workspace.findGrouped(environment)?.plan.policyFolders);
  const namespaces = new Map(clusters.map((environment) => [environment, listNamespacesIn(environment)]));
  const created = clusters.length > 0 ? [...texts.keys()].filter((path) => !workspace.file(path)) : [];
  return workspace.trial((trial) => {
    for (const [path, text] of texts) trial.setText(path, text);
    const broken = describeBuildGaps().find((buildGap) => !known.has(buildGap));
    if (broken)
      return `No policies were saved, because ${broken}. Narrow the target of that patch, or place the policies by hand.`;
    const unreached = created.find((path) =>
      workspace.listFindingsIn(path).some(({ rule }) => rule === 'not-deployed'),
    );
    if (unreached !== undefined) {
      const name = workspace.getRoot(unreached).toRelative(unreached);
      return `No policies were saved, because nothing would deploy ${name}. Print them, and place them in a file that an entry point takes.`;
    }
    const [astray] = [...namespaces].flatMap(([environment, own]) =>
      describeClustersLackingNamespace(environment, own, [...texts.keys()]),
    );
    return (
      astray &&
      `No policies were saved, because ${astray}. Print them, and place them where only their own cluster deploys them.`
    );
  });
}

function listNamespacesIn(environment: Environment): Set<string> {
  return new Set(
    environment
      .listSubjects()
      .map(({ resource: { kind, name, namespace } }) => (kind === 'Namespace' ? name : namespace)),
  );
}

/** Names the clusters that would deploy a new policy and lack its namespace, which stops their whole layer. */
function describeClustersLackingNamespace(
  environment: Environment,
  namespaces: ReadonlySet<string>,
  paths: readonly string[],
): string[] {
  return paths
    .flatMap((path) => environment.listSubjectsIn(path))
    .filter(({ resource: { namespace } }) => namespace !== '' && isLiteral(namespace) && !namespaces.has(namespace))
    .map(
      ({ resource }) =>
        `${environment.name} would also deploy ${describeResource(resource)}, and has no namespace "${resource.namespace}"`,
    );
}

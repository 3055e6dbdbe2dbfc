/** Policies as their files spell them. An environment lacks the parts that a patch or a namesake replaces. */
import { posix } from 'node:path';
import type { Environment } from '../../analysis/environment';
import type { Workspace } from '../../analysis/workspace';
import { Field } from '../../manifests/field';
import { runWithinLimits } from '../../manifests/limits';
import { parseBlock, parseFile } from '../../manifests/parse';
import { getType, readResources, type Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { isPolicy, readAsWritten } from '../../policy/dialects';
import { isChartContent } from '../../rendering/helm/release';
import { isKustomization, KUSTOMIZATION_NAMES, readSettingItems } from '../../rendering/kustomize/kustomization';
import type { WrittenSelector } from '../selectors/policy-selectors';
import { listSelectors } from '../selectors/written';

/** The selectors of the policies that a build reads or leaves out, each as it would select in that build. */
export function listSpelledSelectors(
  key: string,
  workspace: Workspace,
): (WrittenSelector & { environment: Environment })[] {
  const charts = workspace.listReleases().map(({ chart }) => chart);
  return workspace
    .listPaths()
    .filter((path) => !workspace.getRoot(path).excludes(path) && !charts.some((chart) => isChartContent(chart, path)))
    .flatMap((path) => workspace.file(path) ?? [])
    .filter(({ text }) => text.includes(key) && text.includes('NetworkPolicy'))
    .flatMap((file) => {
      const environments = listBuildsAround(file.path, workspace);
      const policies = environments.length > 0 ? listPoliciesIn(file, workspace) : [];
      return environments.flatMap((environment) =>
        policies.flatMap((written) => {
          const resource = placeInBuild(written, environment);
          const subject = { resource, prediction: { policies: readAsWritten(resource, environment.model.objects) } };
          return listSelectors(subject, environment.model).map((each) => ({ ...each, environment }));
        }),
      );
    });
}

/** The builds that read a file or lie around it. Empty for a plain manifest, which its environments hold whole. */
function listBuildsAround(path: string, workspace: Workspace): Environment[] {
  const own = workspace.listEnvironmentsOf(path);
  if (own.length > 0)
    return own.filter((each) => !each.listSubjectsIn(path).some(({ resource }) => resource.provenance === 'file'));
  const folder = posix.dirname(path);
  return [folder, posix.dirname(folder)]
    .flatMap((each) => KUSTOMIZATION_NAMES.map((name) => posix.join(each, name)))
    .filter((kustomization) => workspace.file(kustomization))
    .slice(0, 1)
    .flatMap((kustomization) => workspace.listEnvironmentsOf(kustomization));
}

function listPoliciesIn(file: SourceFile, workspace: Workspace): Resource[] {
  const defaultNamespace = workspace.getRoot(file.path).config.defaultNamespace ?? 'default';
  const roots = (runWithinLimits(() => parseFile(file)) ?? []).flatMap(({ root }) => (root ? [Field.root(root)] : []));
  return (isKustomization(file.path) ? roots.flatMap(listInlinePatches) : roots)
    .flatMap((root) => readResources(root, { defaultNamespace, provenance: 'kustomize' }))
    .filter(isPolicy);
}

function listInlinePatches(kustomization: Field): Field[] {
  return readSettingItems(kustomization, 'patches', 'patchesStrategicMerge')
    .flatMap((entry) => entry.get('patch').node ?? entry.node ?? [])
    .filter(({ kind, file, start }) => kind === 'scalar' && file.text[start] === '|')
    .flatMap((block) => runWithinLimits(() => parseBlock(block)) ?? [])
    .flatMap(({ root }) => (root ? [Field.root(root)] : []));
}

/** A policy with the name and namespace that a build would give it, going by what was built from it or in its place. */
function placeInBuild(written: Resource, { model }: Environment): Resource {
  const built = model.objects.ofType(getType(written)).filter(({ provenance }) => provenance === 'kustomize');
  const isHere = ({ root }: Resource): boolean =>
    root.node?.file.path === written.file.path && root.node.start === written.root.node?.start;
  const namesakes = built.filter(({ name }) => name.includes(written.name));
  const twin = built.find(isHere) ?? namesakes.find(({ namespace }) => namespace === written.namespace) ?? namesakes[0];
  return twin ? { ...twin, root: written.root } : written;
}

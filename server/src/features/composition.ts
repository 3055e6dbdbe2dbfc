/** Which files JobNet put together, and why. */
import type { Environment } from '../analysis/environment';
import { LOOSE_ENVIRONMENT } from '../analysis/findings/finding';
import type { GroupedEnvironment } from '../analysis/grouping/grouped-environment';
import { TAKEN } from '../analysis/grouping/joins';
import type { PlainFile } from '../analysis/grouping/plain-files';
import { listVisitsAbove, type Layer } from '../analysis/grouping/rollout';
import { describeTie } from '../analysis/grouping/ties';
import type { Workspace } from '../analysis/workspace';
import { getNameSpan, type Resource } from '../manifests/resource';
import { hideQuotedSecrets } from '../manifests/secrets/shown-text';
import type { Span } from '../manifests/source-file';
import { findFetchedFolder } from '../rendering/remote';
import { compareText, groupBy, unique } from '../util/collections';

/** Files that are in an environment for one reason. */
export interface FileSource {
  readonly reason: string;
  /** The entry point that deploys the files. */
  readonly at?: Span | undefined;
  /** The entry points that lead to that one, the outermost first. */
  readonly through: readonly string[];
  readonly paths: readonly string[];
  /** Clauses on what could not be read of this source. */
  readonly leftOut: readonly string[];
}

export interface Composition {
  readonly name: string;
  /** Why these files form an environment. */
  readonly reason: string;
  readonly sources: readonly FileSource[];
}

const LOOSE_REASONS: Partial<Record<PlainFile['role'], string>> = {
  copy: 'a copy of something that is built, which joins no other environment',
  unlisted: 'left out by the kustomization beside it, and joins no other environment',
};

export function composeEnvironment(workspace: Workspace, environment: Environment): Composition {
  const grouped = workspace.findGrouped(environment);
  const layers = grouped?.plan.layers.map((layer) => getLayerSource(layer, workspace)) ?? [];
  const byReason = groupBy(grouped?.plain ?? [], ([path, [resource]]) =>
    grouped && resource ? explainPlainFile(grouped, resource, workspace.findPlainFile(path)) : '',
  );
  const plain = Array.from(byReason, ([reason, files]): FileSource => {
    return { reason, through: [], paths: files.map(([path]) => path).sort(compareText), leftOut: [] };
  });
  const sources = [...layers, ...plain.sort((a, b) => compareText(a.reason, b.reason))];
  return { name: environment.name, reason: grouped ? explainEnvironment(grouped) : '', sources };
}

/** The files with Kubernetes objects that are in no environment, by the reason. */
export function listUnplacedFiles(workspace: Workspace): FileSource[] {
  const placed = new Set(
    workspace
      .listEnvironments()
      .flatMap((each) => composeEnvironment(workspace, each).sources.flatMap(({ paths }) => paths)),
  );
  const reasons = workspace.listPaths().flatMap((path) => {
    const file = placed.has(path) || workspace.getRoot(path).excludes(path) ? undefined : workspace.file(path);
    if (!file || workspace.buildFiles.manifests(file).value.resources.length === 0) return [];
    if (workspace.findPlainFile(path))
      return { path, reason: 'a patch, or commented out in the kustomization beside it' };
    return workspace.listEnvironmentsOf(path).length > 0
      ? []
      : { path, reason: 'part of a component or a chart that nothing uses' };
  });
  return Array.from(
    groupBy(reasons, ({ reason }) => reason),
    ([reason, own]) => ({
      reason,
      through: [],
      paths: own.map(({ path }) => path).sort(compareText),
      leftOut: [],
    }),
  );
}

function explainEnvironment({ plan: { name, isConfigured, isCopy, doubt, layers } }: GroupedEnvironment): string {
  if (name === LOOSE_ENVIRONMENT) return 'the manifests that nothing builds or deploys';
  if (isConfigured) return 'named in the configuration';
  if (isCopy) return 'a committed copy of a build';
  if (doubt) return 'no cluster here deploys it, so its findings are only notes';
  return layers.some(({ via }) => via) ? 'what some entry points deploy to one cluster' : 'nothing else builds on it';
}

function getLayerSource(layer: Layer, workspace: Workspace): FileSource {
  const { recipe, inputs, buildGaps } = layer.part;
  const read = [...inputs.read].flatMap(([path, file]) => (file ? path : []));
  const rendered = inputs.charts.size > 0 ? workspace.listPaths().filter((path) => inputs.rendersFile(path)) : [];
  return {
    reason: `${layer.via ? 'deployed' : 'read'} ${layer.via ? 'by' : 'from'} ${recipe.title}`,
    at: layer.via && getNameSpan(layer.via.entry),
    through: listVisitsAbove(layer)
      .slice(1)
      .reverse()
      .map(({ entry, deployer }) => `${deployer.name} "${entry.name}"`),
    paths: unique([...read, ...rendered].map((path) => findFetchedFolder(path) ?? path)).sort(compareText),
    leftOut: buildGaps.map(({ cause, at }) => hideQuotedSecrets(cause, at)),
  };
}

function explainPlainFile({ join }: GroupedEnvironment, resource: Resource, file: PlainFile | undefined): string {
  if (file?.role === 'owned') return 'listed under "manifests" in the configuration';
  const tie = join?.joined.get(resource);
  if (tie === undefined) return (file && LOOSE_REASONS[file.role]) ?? 'loose';
  return tie === TAKEN ? 'loose, and a configured environment takes all of those' : `loose, and ${describeTie(tie)}`;
}

/** Finds the object that is being typed, and the environment whose pods it is most likely about. */
import { posix } from 'node:path';
import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import type { Workspace } from '../../analysis/workspace';
import { configuresTool } from '../../manifests/read';
import { readResources, type Resource } from '../../manifests/resource';
import { contains, toVisibleSpan } from '../../manifests/source-file';
import type { Model } from '../../model/model';
import { toEnforced } from '../../policy/dialects';
import { KUSTOMIZATION_NAMES } from '../../rendering/kustomize/kustomization';
import { unique } from '../../util/collections';
import { listFoldersAbove } from '../../util/paths';
import type { CursorPlace } from '../view';
import { findKindSchema } from './kinds';
import type { Outline } from './outline';
import type { Site } from './suggestion';

/** The object at the cursor, with its model. Undefined unless the document is a Kubernetes object. */
export function findSite(outline: Outline, place: CursorPlace, workspace: Workspace): Site | undefined {
  const { document, root, field } = outline;
  const { model, subjects, file } = place;
  const all = readResources(root, { defaultNamespace: model.config.defaultNamespace ?? 'default' });
  const typed = all.find((each) => each.root === root || `${field.path}.`.startsWith(`${each.root.path}.`));
  if (!typed || configuresTool(typed)) return undefined;
  const models = place.isBehind ? [] : workspace.listEnvironments().map((environment) => environment.model);
  const siteIn = (home: Model, resource: Resource): Site => ({
    ...outline,
    resource: toEnforced(resource),
    schema: findKindSchema(resource),
    model: home,
    otherModels: models.filter((each) => each !== home),
  });
  if (place.environment.name === LOOSE_ENVIRONMENT && !place.isBehind) {
    const home = chooseModel(typed, place, models, workspace);
    return siteIn(home.model, home.resource);
  }
  // Kustomize or Helm may have given it another namespace than its text shows.
  const built = subjects.find(
    ({ resource }) =>
      resource.provenance !== 'file' && contains(document, file.path, toVisibleSpan(resource.root.span).start),
  );
  return siteIn(model, { ...typed, namespace: built?.resource.namespace ?? typed.namespace });
}

/** The model for a loose file. No kustomization lists a new file yet, though its pods may all be in builds. */
function chooseModel(
  resource: Resource,
  { file, model }: CursorPlace,
  allModels: readonly Model[],
  workspace: Workspace,
): Pick<Site, 'resource' | 'model'> {
  const near = listFoldersAbove(file.path)
    .flatMap((folder) => KUSTOMIZATION_NAMES.flatMap((name) => workspace.listEnvironmentsOf(posix.join(folder, name))))
    .map((environment) => environment.model);
  const isPlaced = resource.root.get('metadata', 'namespace').exists;
  const [nearest] = near;
  const [only, another] = nearest && !isPlaced ? unique(nearest.listAllPods().map(({ namespace }) => namespace)) : [];
  if (nearest && only !== undefined && another === undefined)
    return { model: nearest, resource: { ...resource, namespace: resource.namespace && only } };

  const candidates = [...near, model, ...allModels];
  const hasPodsIn = (scope: string | undefined) => (each: Model) => each.selectPods({ resource, scope }).length > 0;
  const home = candidates.find(hasPodsIn(resource.namespace || undefined)) ?? candidates.find(hasPodsIn(undefined));
  return { model: home ?? model, resource };
}

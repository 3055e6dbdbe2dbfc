import type { Workspace } from '../../analysis/workspace';
import { listKnownNamespaces, type Selectable } from '../selectors/selectable';

/** What an end under `flows` or `never` can name. It holds no model, so it is cheap to keep while those are rebuilt. */
export interface EndCandidates {
  readonly pods: readonly (Selectable & { readonly namespace: string })[];
  readonly namespaces: readonly Selectable[];
}

/** Undefined while the analysis is behind. */
export function findEndCandidates(workspace: Workspace): EndCandidates | undefined {
  if (!workspace.settle(() => true)) return undefined;
  const models = workspace.listEnvironments().map(({ model }) => model);
  return {
    pods: models
      .flatMap((model) => model.listAllPods())
      .map(({ id, namespace, labels }) => ({ id, namespace, labels })),
    namespaces: models.flatMap((model) => listKnownNamespaces(model)),
  };
}

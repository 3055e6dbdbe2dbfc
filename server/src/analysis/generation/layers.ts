/** The kustomizations of a build as layers: each includes those below it, and may change what they hold. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { dropUnknown } from '../../manifests/unknown';
import { kustomizationDocument } from '../../rendering/kustomize/documents';
import { KUSTOMIZATION_NAMES, setting, settingItems } from '../../rendering/kustomize/kustomization';
import { groupBy } from '../../util/collections';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';

/** One use of a kustomization. A base that a build includes twice is two layers. */
export interface Layer {
  readonly kustomization: Field;
  readonly path: string;
  readonly above: Layer | undefined;
}

/** Bases that each use the next one twice would otherwise take for ever. */
const MOST_LAYERS = 1000;

export class Layers {
  readonly all: Layer[] = [];
  private readonly byListedPath: ReadonlyMap<string, readonly { readonly layer: Layer }[]>;

  constructor(
    private readonly workspace: Workspace,
    environment: Environment,
  ) {
    for (const root of workspace.rootKustomizations(environment)) this.add(root, undefined);
    const entries = this.all.flatMap((layer) => listedPaths(layer.kustomization).map((path) => ({ path, layer })));
    this.byListedPath = groupBy(entries, ({ path }) => path);
  }

  /** The layers that list a file, and whose objects can end up in a namespace. */
  listing(path: string, namespace: string): Layer[] {
    const layers = this.byListedPath.get(path)?.map(({ layer }) => layer) ?? [];
    return layers.filter((layer) => keepsNamespace(layer, namespace));
  }

  private add(path: string, above: Layer | undefined): void {
    const file = this.workspace.file(path);
    const root = file && kustomizationDocument(file)?.root;
    if (!root || this.all.length >= MOST_LAYERS || withThoseAbove(above).some((each) => each.path === path)) return;
    const layer = { kustomization: Field.root(root), path, above };
    this.all.push(layer);
    for (const folder of listedPaths(layer.kustomization))
      for (const name of KUSTOMIZATION_NAMES) this.add(posix.join(folder, name), layer);
  }
}

/** The lowest comes first. */
export function withThoseAbove(layer: Layer | undefined): Layer[] {
  return layer ? [layer, ...withThoseAbove(layer.above)] : [];
}

/** Whether an object that a layer lists in a namespace is still there when the build is done. */
export function keepsNamespace(layer: Layer, namespace: string): boolean {
  const outermost = withThoseAbove(layer).findLast((each) => namespaceIn(each) !== undefined);
  return outermost === undefined || namespaceIn(outermost) === namespace;
}

export function namespaceIn({ kustomization }: Layer): string | undefined {
  return setting(kustomization, 'namespace').text();
}

export function addsToSelectors({ kustomization }: Layer): boolean {
  return (
    setting(kustomization, 'commonLabels').exists ||
    settingItems(kustomization, 'labels').some((entry) => dropUnknown(setting(entry, 'includeSelectors').boolean()))
  );
}

export function folderOf(kustomization: Field): string {
  return posix.dirname(kustomization.span.file.path);
}

export function listedPaths(kustomization: Field): string[] {
  return settingItems(kustomization, 'resources', 'bases', 'components').map((entry) =>
    posix.join(folderOf(kustomization), entry.text() ?? ''),
  );
}

/** The kustomizations of a build as layers: each includes those below it, and may change what they hold. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import type { Inputs } from '../../rendering/inputs';
import { findKustomizationDocument } from '../../rendering/kustomize/documents';
import { KUSTOMIZATION_NAMES, readSetting, readSettingItems } from '../../rendering/kustomize/kustomization';
import { groupBy, minBy, unique } from '../../util/collections';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';

/** One use of a kustomization, or of a folder that an entry point deploys. A base included twice is two layers. */
export interface BuildLayer {
  /** The kustomization with what an entry point adds to it. Undefined for a folder that is deployed as it is. */
  readonly settings: Field | undefined;
  /** The kustomization as its file spells it. Without one, a file in the folder is deployed unlisted. */
  readonly kustomization: Field | undefined;
  readonly folder: string;
  /** The path of the layer's kustomization, or else of its first manifest. */
  readonly path: string;
  /** The files and folders that the layer includes. */
  readonly listed: readonly string[];
  readonly above: BuildLayer | undefined;
}

/** Bounds the build, which is exponential if each base uses the next one twice. */
const MOST_LAYERS = 10_000;

export class BuildLayers {
  readonly all: BuildLayer[] = [];
  private inner = 0;
  private readonly roots: { readonly root: BuildLayer; readonly inputs: Inputs }[] = [];
  private readonly byListedPath: ReadonlyMap<string, readonly { readonly layer: BuildLayer }[]>;

  constructor(
    private readonly workspace: Workspace,
    environment: Environment,
  ) {
    for (const { part, via } of workspace.findGrouped(environment)?.plan.layers ?? []) {
      const first = this.all.length;
      for (const { root, folder, path } of part.inputs.kustomizations) this.add(folder, path, root, undefined);
      if (via && part.inputs.kustomizations.length === 0) this.addFolder(part.resources);
      const root = this.all[first];
      if (root) this.roots.push({ root, inputs: part.inputs });
    }
    const entries = this.all.flatMap((layer) => layer.listed.map((path) => ({ path, layer })));
    this.byListedPath = groupBy(entries, ({ path }) => path);
  }

  /** The layers that list a file, and whose objects can end up in a namespace. */
  findLayersListing(path: string, namespace: string): BuildLayer[] {
    const layers = this.byListedPath.get(path)?.map(({ layer }) => layer) ?? [];
    return layers.filter((layer) => keepsNamespace(layer, namespace));
  }

  /** The top layer of the build that a file goes into, or else of the only build. */
  findRootReading(path: string): BuildLayer | undefined {
    const { roots } = this;
    return (roots.find(({ inputs }) => inputs.reads(path)) ?? (roots.length === 1 ? roots[0] : undefined))?.root;
  }

  private add(
    folder: string,
    path: string | undefined,
    settings: Field | undefined,
    above: BuildLayer | undefined,
  ): void {
    const file = path === undefined ? undefined : this.workspace.file(path);
    const node = file && findKustomizationDocument(file)?.root;
    const kustomization = node && Field.root(node);
    const effective = settings ?? kustomization;
    if (!effective || withThoseAbove(above).some((each) => each.path === path)) return;
    if (above && ++this.inner > MOST_LAYERS) return;
    const listed = listResourcePaths(effective, folder);
    const own = path ?? listed.find((each) => this.workspace.file(each)) ?? folder;
    const layer = { settings: effective, kustomization, folder, path: own, listed, above };
    this.all.push(layer);
    for (const base of listed)
      for (const name of KUSTOMIZATION_NAMES) this.add(base, posix.join(base, name), undefined, layer);
  }

  private addFolder(resources: readonly Resource[]): void {
    const listed = unique(
      resources.flatMap(({ provenance, file, root }) =>
        provenance === 'file' && !root.node?.derived ? file.path : [],
      ),
    );
    const path = minBy(listed, (each) => each.split('/').length);
    if (path === undefined) return;
    this.all.push({
      settings: undefined,
      kustomization: undefined,
      folder: posix.dirname(path),
      path,
      listed,
      above: undefined,
    });
  }
}

/** A layer and those that include it, the lowest first. */
export function withThoseAbove(layer: BuildLayer | undefined): BuildLayer[] {
  return layer ? [layer, ...withThoseAbove(layer.above)] : [];
}

/** Whether an object that a layer lists in a namespace is still there when the build is done. */
export function keepsNamespace(layer: BuildLayer, namespace: string): boolean {
  const outermost = withThoseAbove(layer).findLast((each) => findNamespaceIn(each) !== undefined);
  return outermost === undefined || findNamespaceIn(outermost) === namespace;
}

export function findNamespaceIn({ settings }: BuildLayer): string | undefined {
  return settings && readSetting(settings, 'namespace').text();
}

export function addsToSelectors({ settings: kustomization }: BuildLayer): boolean {
  if (!kustomization) return false;
  return (
    readSetting(kustomization, 'commonLabels').exists ||
    readSettingItems(kustomization, 'labels').some((entry) =>
      dropUnknown(readSetting(entry, 'includeSelectors').boolean()),
    )
  );
}

export function getFolder(kustomization: Field): string {
  return posix.dirname(kustomization.span.file.path);
}

export function listResourcePaths(kustomization: Field, folder = getFolder(kustomization)): string[] {
  return readSettingItems(kustomization, 'resources', 'bases', 'components').map((entry) =>
    posix.join(folder, entry.text() ?? ''),
  );
}

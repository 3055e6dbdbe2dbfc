import { compareText } from '../util/collections';
import { internPair, internText } from '../util/interned';
import { isTypoOf } from '../util/words';
import type { Doubt } from './doubt';
import type { Field } from './field';
import type { Node } from './nodes';
import { isLiteral, RANDOM } from './placeholders';
import { withoutSopsKey } from './sops';
import type { SourceFile, Span } from './source-file';
import { inferHeader } from './telltales';

/** How an object got into an environment. */
export type Provenance = 'file' | 'kustomize' | 'helm' | 'cluster';

/** One Kubernetes object. */
export interface Resource {
  /** The API group, which is empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  /** The object's name. With `generateName`, it ends in a placeholder. */
  readonly name: string;
  /** The object's namespace. Empty for a kind that is known to be cluster-scoped. */
  readonly namespace: string;
  readonly root: Field;
  readonly file: SourceFile;
  readonly provenance: Provenance;
  /** The document could not be read whole, so only the object's kind and location can be relied on. */
  readonly incomplete: boolean;
  /** `apiVersion` or `kind` is misspelt or missing, and the object is read as its author meant it. */
  readonly hasMisspeltKey?: boolean;
  /** Set on a made-up object, which stands for what an unread file may hold. The doubt is about that file. */
  readonly standsInFor?: Doubt;
}

export interface ResourceOptions {
  readonly defaultNamespace: string;
  readonly provenance?: Provenance;
  readonly incomplete?: boolean;
  /** Changes each parsed document before its objects are read. */
  readonly refine?: (root: Node) => Node;
}

const CLUSTER_SCOPED = new Set([
  'AdminNetworkPolicy',
  'APIService',
  'BaselineAdminNetworkPolicy',
  'CiliumCIDRGroup',
  'CiliumClusterwideNetworkPolicy',
  'ClusterNetworkPolicy',
  'ClusterRole',
  'ClusterRoleBinding',
  'CustomResourceDefinition',
  'GlobalNetworkPolicy',
  'GlobalNetworkSet',
  'HostEndpoint',
  'MutatingWebhookConfiguration',
  'Namespace',
  'Node',
  'PodSecurityPolicy',
  'StagedGlobalNetworkPolicy',
  'Tier',
  'ValidatingWebhookConfiguration',
]);

export function isClusterScoped(kind: string): boolean {
  return CLUSTER_SCOPED.has(kind);
}

/** The objects of a document: none if it is not Kubernetes, and several if it is a list. */
export function readResources(document: Field, options: ResourceOptions): Resource[] {
  const root = withoutSopsKey(document);
  const [apiVersion, kind] = [root.get('apiVersion').string(), root.get('kind').string()];
  return apiVersion && kind ? expandList(root, apiVersion, kind, options) : listResourcesWithMisspeltKey(root, options);
}

/** The `apiVersion` or `kind` field of an object, even if its key is misspelt. */
export function getHeaderField(root: Field, key: 'apiVersion' | 'kind'): Field {
  const exact = root.get(key);
  return exact.node ? exact : (root.entries().find((field) => isTypoOf(field.key, key)) ?? exact);
}

/**
 * Reads objects whose `apiVersion` or `kind` is misspelt or missing, if the rest shows that they are for Kubernetes.
 */
function listResourcesWithMisspeltKey(root: Field, options: ResourceOptions): Resource[] {
  const [apiVersion = '', kind] = [getHeaderField(root, 'apiVersion').string(), getHeaderField(root, 'kind').string()];
  const isWhole = kind && /^([a-z\d.-]+\/)?v\d+((alpha|beta)\d+)?$/.test(apiVersion);
  const meant = isWhole ? { apiVersion, kind } : inferHeader(root);
  if (!meant) return [];
  return expandList(root, meant.apiVersion, meant.kind, options)
    .filter(({ name }) => name !== '')
    .map((resource) => ({ ...resource, hasMisspeltKey: true }));
}

function expandList(root: Field, apiVersion: string, kind: string, options: ResourceOptions): Resource[] {
  if (kind.endsWith('List') && root.get('items').node) {
    // The items of a typed list, as the API server prints it, leave out their own type.
    return root
      .get('items')
      .items()
      .flatMap((item) => {
        const [ownVersion, ownKind] = [item.get('apiVersion').string(), item.get('kind').string()];
        const misspelt = ownVersion && ownKind ? [] : listResourcesWithMisspeltKey(item, options);
        if (misspelt.length > 0) return misspelt;
        const itemKind = ownKind ?? kind.slice(0, -'List'.length);
        return itemKind ? expandList(item, ownVersion ?? apiVersion, itemKind, options) : [];
      });
  }
  const metadata = root.get('metadata');
  const prefix = metadata.get('generateName').text();
  const [group, version] = splitApiVersion(apiVersion);
  return [
    {
      group: internText(group),
      version: internText(version),
      kind: internText(kind),
      name: metadata.get('name').text() ?? (prefix === undefined ? '' : prefix + RANDOM),
      namespace: isClusterScoped(kind) ? '' : metadata.get('namespace').text() || options.defaultNamespace,
      root,
      file: (root.node ?? root.span).file,
      provenance: options.provenance ?? 'file',
      incomplete: options.incomplete ?? false,
    },
  ];
}

export function splitApiVersion(apiVersion: string): [group: string, version: string] {
  const slash = apiVersion.indexOf('/');
  return [apiVersion.slice(0, Math.max(slash, 0)), apiVersion.slice(slash + 1)];
}

/** The type of a resource: `Kind.group`, or `Kind` alone in the core group. */
export function getType({ kind, group }: Resource): string {
  return group ? internPair(kind, group) : kind;
}

/** A key that is equal for two definitions of the same object. */
export function getIdentity(resource: Resource): string {
  return `${getType(resource)}/${resource.namespace}/${resource.name}`;
}

/** The name for ids and messages. With `generateName`, it is `prefix-*`. */
export function getDisplayName({ name }: Resource): string {
  return name.replace(RANDOM, '*');
}

/** `RayCluster "demo"`, for messages. */
export function describeResource(resource: Resource): string {
  return `${resource.kind} "${getDisplayName(resource)}"`;
}

export function getNameSpan({ root }: Resource): Span {
  const name = root.get('metadata', 'name');
  if (name.exists) return name.span;
  const generated = root.get('metadata', 'generateName');
  return (generated.exists ? generated : name).span;
}

/** Orders resources by file, then by position in the file. */
export function compareResources(a: Resource, b: Resource): number {
  if (a === b) return 0;
  return compareText(a.file.path, b.file.path) || (a.root.node?.start ?? 0) - (b.root.node?.start ?? 0);
}

/** The name as its manifest spells it, before Kustomize adds a prefix or a suffix. */
export function getWrittenName({ name, provenance, root }: Resource): string {
  const { file, start, end } = root.get('metadata', 'name').span;
  return provenance === 'kustomize' && isLiteral(name) ? file.text.slice(start, end).replace(/["']/g, '') : name;
}

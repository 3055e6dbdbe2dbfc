/** Tells from the manifests which platform they are for. One repository may serve several. */
import { posix } from 'node:path';
import { PLATFORMS, type Platform } from '../config/cluster';
import type { Node } from '../manifests/nodes';
import type { Resource } from '../manifests/resource';
import type { SourceFile } from '../manifests/source-file';
import type { Objects } from '../model/objects';
import { isPolicy } from '../policy/dialects';

/** The sign that DNS is answered on each node, as by NodeLocal DNS and in EKS Auto Mode. */
export const DNS_ON_NODES = 'dns-on-nodes';
/** The sign of an Ingress that is not for OpenShift's router. Beside a Route, it shows that the two are variants. */
const OTHER_INGRESS = 'other-ingress';
/** A sign that comes with every sign of a platform, so that in a workspace with none each pod asks only once. */
const SOME_PLATFORM = 'some-platform';

type Sign = Platform | typeof DNS_ON_NODES;

const SIGNS: readonly Sign[] = [...PLATFORMS, DNS_ON_NODES];
const NONE: readonly never[] = [];

/**
 * The names that show each vendor, in API groups, the keys of annotations, storage drivers and the classes of routes.
 */
const VENDOR_NAMES: readonly (readonly [Platform, RegExp])[] = [
  ['gke', /(^|\.)gke\.io(\/|$)|^cloud\.google\.com(\/|$)|^monitoring\.googleapis\.com$|^gce(-internal)?$|^gke-l7-/],
  ['eks', /^eks\.amazonaws\.com(\/|$)|\.k8s\.aws$|^alb\.ingress\.kubernetes\.io\/|\.csi\.aws\.com$/],
  ['aks', /kubernetes\.azure\.com(\/|$)|\.csi\.azure\.com$|^azure\.workload\.identity\/|^azmonitoring\.coreos\.com$/],
];
/**
 * The keys of node selectors, labels and annotations that show each cloud, wherever a resource has its pod templates.
 */
const CLOUD_POD_KEYS: readonly (readonly [Platform, RegExp])[] = [
  ['gke', /cloud\.google\.com\/gke-|iam\.gke\.io\/|gke-gcsfuse\//],
  ['eks', /eks\.amazonaws\.com\//],
  ['aks', /kubernetes\.azure\.com\/|azure\.workload\.identity\//],
];
const PLATFORM_WORD = new RegExp(['openshift', ...CLOUD_POD_KEYS.map(([, key]) => key.source)].join('|'));
const MENTIONS_PLATFORM = new WeakMap<SourceFile, boolean>();
const ANNOTATED_KINDS = new Set(['ServiceAccount', 'Service', 'Ingress', 'Gateway', 'StorageClass']);
const OPENSHIFT_PEER = /^openshift-[a-z-]+$|\.openshift\.io\//;

export function declarePlatform(resource: Resource, { signs }: Objects): void {
  if (resource.kind === 'Ingress' && !findRouteClass(resource)?.includes('openshift'))
    signs.add(`${OTHER_INGRESS} ${makeDeploymentKey(resource)}`);
  for (const sign of listSignsIn(resource)) {
    signs.add(SOME_PLATFORM);
    signs.add(sign);
    signs.add(`${sign} ${makeDeploymentKey(resource)}`);
  }
}

/** The platform that is configured, or else all that some manifest of the environment is for. */
export function findPlatforms({ config, signs }: Objects): readonly Sign[] {
  const stated = config.cluster?.platform;
  if (!signs.has(SOME_PLATFORM)) return stated ? [stated] : NONE;
  return SIGNS.filter((sign) => (stated && sign !== DNS_ON_NODES ? sign === stated : signs.has(sign)));
}

/** Whether what is deployed along with a resource is for OpenShift, and none of it for another platform. */
export function isPlainlyOnOpenShift(resource: Resource, { config, signs }: Objects): boolean {
  if (config.cluster?.platform) return config.cluster.platform === 'openshift';
  if (!signs.has('openshift')) return false;
  const place = makeDeploymentKey(resource);
  return [...SIGNS, OTHER_INGRESS].every((sign) => signs.has(`${sign} ${place}`) === (sign === 'openshift'));
}

/** A key for what is deployed along with a resource: its whole build, or else the manifests of its folder. */
function makeDeploymentKey({ provenance, file }: Resource): string {
  return provenance === 'kustomize' ? provenance : posix.dirname(file.path);
}

function listSignsIn(resource: Resource): readonly Sign[] {
  const { group, kind, name, namespace, root } = resource;
  if (group.endsWith('.openshift.io') || (kind === 'Namespace' ? name : namespace).startsWith('openshift-'))
    return ['openshift'];
  if (kind === 'NodeClass' && group === 'eks.amazonaws.com') return ['eks', DNS_ON_NODES];
  if (kind === 'DaemonSet' && /^node-?local-?dns$/.test(name)) return [DNS_ON_NODES];
  if (isPolicy(resource) && mayShowPlatform(resource) && namesOpenShift(root.get('spec').node)) return ['openshift'];
  if (!ANNOTATED_KINDS.has(kind)) {
    for (const [platform, pattern] of VENDOR_NAMES) if (pattern.test(group)) return [platform];
    return mayShowPlatform(resource) && hasKey(root.node, PLATFORM_WORD)
      ? CLOUD_POD_KEYS.filter(([, key]) => hasKey(root.node, key)).map(([platform]) => platform)
      : NONE;
  }
  const names = root
    .get('metadata', 'annotations')
    .entries()
    .map(({ key }) => key)
    .concat(findRouteClass(resource) ?? root.get('provisioner').text() ?? []);
  return VENDOR_NAMES.filter(([, pattern]) => names.some((each) => pattern.test(each))).map(([platform]) => platform);
}

export function findRouteClass({ root }: Resource): string | undefined {
  return (
    root.get('spec', 'ingressClassName').text() ??
    root.get('spec', 'gatewayClassName').text() ??
    root.get('metadata', 'annotations', 'kubernetes.io/ingress.class').text()
  );
}

function namesOpenShift(node: Node | undefined): boolean {
  if (node?.kind === 'scalar') return typeof node.value === 'string' && OPENSHIFT_PEER.test(node.value);
  if (node?.kind === 'list') return node.items.some(namesOpenShift);
  return node?.entries.some(({ key, value }) => OPENSHIFT_PEER.test(key) || namesOpenShift(value)) ?? false;
}

/** A quick test of a file's text for any platform, which spares most resources a walk through all their fields. */
function mayShowPlatform({ file, provenance }: Resource): boolean {
  // A build also takes fields from patches in other files.
  if (provenance === 'kustomize') return true;
  const mentions = MENTIONS_PLATFORM.get(file) ?? PLATFORM_WORD.test(file.text);
  MENTIONS_PLATFORM.set(file, mentions);
  return mentions;
}

function hasKey(node: Node | undefined, wanted: RegExp): boolean {
  if (node?.kind === 'list') return node.items.some((item) => hasKey(item, wanted));
  return node?.kind === 'map' && node.entries.some(({ key, value }) => wanted.test(key) || hasKey(value, wanted));
}

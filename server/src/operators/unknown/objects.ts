import { findDeployer } from '../../gitops';
import type { Doubt } from '../../manifests/doubt';
import { findEntry, type Node } from '../../manifests/nodes';
import { reportSkipped } from '../../manifests/read';
import { describeResource, getNameSpan, getType, type Resource } from '../../manifests/resource';
import type { Prediction } from '../../model/model';
import type { Objects } from '../../model/objects';
import { isPolicy, lowerInDoubt } from '../../policy/dialects';

/** The kinds that start no pod, direct no traffic and restrict none. */
const INERT_KIND =
  /^((Cluster)?Role(Binding)?|ServiceAccount|Secret|CustomResourceDefinition|PersistentVolume(Claim)?|(Storage|Priority)Class|ResourceQuota|LimitRange|PodDisruptionBudget|HorizontalPodAutoscaler|Certificate|(Cluster)?Issuer|Config|Kustomization|Component)$/;
/** The types that have a controller install a chart or a folder of manifests. */
const DEPLOYER =
  /^((HelmRelease\.helm|Kustomization\.kustomize)\.toolkit\.fluxcd\.io|ResourceSet\.fluxcd\.controlplane\.io|Application(Set)?\.argoproj\.io|HelmChart\.helm\.cattle\.io)$/;
/** The sources, alerts and projects of a GitOps controller, which only that controller reads. */
const GITOPS_SETTING = /\.(toolkit\.fluxcd\.io|fluxcd\.controlplane\.io)$|^AppProject\.argoproj\.io$/;
/** The kinds that show containers only to judge, change or test those of other objects. */
const ABOUT_OTHER_PODS = /(Policy|Constraint|ConstraintTemplate|Test|PodDefault|Instrumentation)$/;
/** Beside `image`, any of these keys shows that the image is run, and not only built, mirrored or watched. */
const SIGNS_OF_RUNNING = ['command', 'args', 'env', 'ports', 'resources', 'replicas', 'instances'];

const SPLIT_IT = 'Split it into smaller parts.';

export function isInertKind(kind: string): boolean {
  return INERT_KIND.test(kind);
}

/**
 * Predicts an object that no adapter knows. A custom resource may well create pods; the rest of Kubernetes does not.
 */
export function predictUnfamiliar(resource: Resource): Prediction {
  const { group, kind, root, namespace } = resource;
  if (!group.includes('.') || /(^|\.)k8s\.io$/.test(group)) return {};
  // What an entry point in the files deploys has been built, and what could not be is a gap of that build.
  if (resource.provenance !== 'cluster' && findDeployer(resource)) return {};
  const type = getType(resource);
  const place = { at: getNameSpan(resource), namespace, unfamiliar: root };
  if (DEPLOYER.test(type)) {
    const remedy = 'Keep its chart or manifests in the workspace, and list its file under "exclude" in .jobnet.yaml.';
    return { gap: { ...place, cause: `JobNet does not read what the kind ${type} deploys.`, remedy } };
  }
  if (GITOPS_SETTING.test(type)) return {};
  const cause = `JobNet does not predict the pods of the kind ${type}.`;
  const remedy = 'In .jobnet.yaml, describe the kind under "operators", or list its files under "exclude".';
  return { gap: { ...place, cause, remedy, isUnlikely: ABOUT_OTHER_PODS.test(kind) || !showsContainers(root.node) } };
}

/** The prediction for an object that is past a limit. */
export function predictSkipped(resource: Resource, limit: string): Prediction {
  const cause = `${describeResource(resource)} was not analysed: ${limit}.`;
  return {
    gap: { cause, remedy: SPLIT_IT, at: getNameSpan(resource), namespace: resource.namespace, skipped: 'limit' },
  };
}

/** The prediction for an object whose file is past a limit. All name the same place, so the file gets one finding. */
export function predictSkippedFile(resource: Resource, limit: string, objects: Objects): Prediction {
  const { at, message: cause } = reportSkipped(resource.file, limit);
  const doubt = { cause, remedy: SPLIT_IT, at };
  const { policies } = predictUnreadable(resource, objects, doubt);
  return { policies, gap: { ...doubt, namespace: resource.namespace, skipped: 'limit' } };
}

/** The prediction for an object that is broken or templated, or that stands for what an unread file may hold. */
export function predictUnreadable(resource: Resource, objects: Objects, doubt = doubtText(resource)): Prediction {
  if (isPolicy(resource)) return { policies: lowerInDoubt(resource, objects, doubt) };
  const { group, kind, namespace } = resource;
  if (group === '' && !['Pod', 'Namespace', 'ReplicationController'].includes(kind)) return {};
  const type = getType(resource);
  const isUnlikely = !DEPLOYER.test(type) && (isInertKind(kind) || GITOPS_SETTING.test(type));
  return { gap: { ...doubt, at: doubt.at ?? getNameSpan(resource), namespace, isUnlikely } };
}

function doubtText(resource: Resource): Doubt {
  if (resource.standsInFor) return resource.standsInFor;
  const cause = `${describeResource(resource)} was not analysed: its text could not be read whole.`;
  return { cause, remedy: 'Mend its YAML, or check the rendered manifests.', at: getNameSpan(resource) };
}

function showsContainers(node: Node | undefined): boolean {
  // A workflow can hold a whole manifest as text.
  if (node?.kind === 'scalar') return typeof node.value === 'string' && /^ *containers: *\n *- /m.test(node.value);
  if (node?.kind === 'list') return node.items.some(showsContainers);
  if (!node) return false;
  const hasImage = findEntry(node, 'image') ?? findEntry(node, 'imageName');
  if (hasImage && SIGNS_OF_RUNNING.some((key) => findEntry(node, key))) return true;
  return node.entries.some(
    ({ key, value }) => (key === 'containers' && value.kind === 'list') || showsContainers(value),
  );
}

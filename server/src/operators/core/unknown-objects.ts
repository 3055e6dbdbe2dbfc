import { skipped } from '../../manifests/read';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import { type Objects } from '../../model/objects';
import type { Prediction } from '../../model/prediction';
import { isPolicy, lowerInDoubt } from '../../policy/dialects';
import { doubtPolicy } from '../../policy/unread';

/** An object that no adapter knows. A custom resource may well create pods; the rest of Kubernetes does not. */
export function predictUnfamiliar(resource: Resource): Prediction {
  const { group, root, namespace } = resource;
  const isCustom = group.includes('.') && !/(^|\.)k8s\.io$/.test(group);
  return isCustom ? { gap: { at: nameSpan(resource), namespace, unfamiliar: root } } : {};
}

/** An object that is past a limit. */
export function predictSkipped(resource: Resource, cause: string): Prediction {
  const why = `${describeResource(resource)} was not analysed: ${cause}.`;
  return { gap: { at: nameSpan(resource), namespace: resource.namespace, why } };
}

/** An object of a file that is past a limit. All of them name the same place, so the file gets one finding. */
export function predictSkippedFile(resource: Resource, cause: string, objects: Objects): Prediction {
  const { at, message: why } = skipped(resource.file, cause);
  return { policies: predictUnreadable(resource, objects).policies, gap: { at, namespace: resource.namespace, why } };
}

/** An object whose document is broken or templated. */
export function predictUnreadable(resource: Resource, objects: Objects): Prediction {
  if (isPolicy(resource)) {
    const doubt = doubtPolicy(
      resource,
      'its text could not be read whole',
      'Mend its YAML, or check the rendered manifests.',
    );
    return { policies: lowerInDoubt(resource, objects, doubt) };
  }
  const mayMatter = resource.group !== '' || ['Pod', 'Namespace', 'ReplicationController'].includes(resource.kind);
  return mayMatter ? { gap: { at: nameSpan(resource), namespace: resource.namespace } } : {};
}

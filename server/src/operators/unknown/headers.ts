import type { Problem } from '../../kubernetes/validation';
import type { TypeChecker, TypeFault } from '../../kubernetes/validation/type-meta';
import type { Doubt } from '../../manifests/doubt';
import { describeResource, getNameSpan, getType, type Resource } from '../../manifests/resource';
import { toVisibleSpan } from '../../manifests/source-file';
import type { Prediction } from '../../model/model';
import type { Objects } from '../../model/objects';
import { predictUnreadable } from './objects';

/**
 * Predicts an object, with any fault in its `apiVersion` or `kind`. That fault is its one finding: where the type is
 * plain the object is predicted as it was meant, and otherwise it is unknown rather than absent.
 */
export function predictWithHeader(
  resource: Resource,
  types: TypeChecker,
  objects: Objects,
  predict: () => Prediction,
): Prediction {
  if (resource.provenance === 'cluster') return predict();
  const fault = types.findTypeFault(resource);
  const problems: Problem[] = types.findMisspeltKeys(resource);
  if (!fault && problems.length === 0) return predict();
  if (fault && !isMeantForOlderClusters(resource, fault, objects)) problems.push(fault.problem);
  const meant = { ...resource, ...(fault && { kind: fault.meant.kind, group: fault.meant.group }) };
  const prediction =
    getType(meant) === getType(resource) ? predict() : predictUnreadable(meant, objects, doubtHeader(resource));
  return { ...prediction, problems: [...problems, ...(prediction.problems ?? [])] };
}

function doubtHeader(resource: Resource): Doubt {
  const cause = `${describeResource(resource)} was not analysed: no current cluster has its type.`;
  return { cause, remedy: 'Correct its apiVersion and kind.', at: getNameSpan(resource) };
}

/** Whether an old API version is deliberate: it stands beside the current one, or a chart chooses it by the cluster. */
function isMeantForOlderClusters(resource: Resource, fault: TypeFault, objects: Objects): boolean {
  const { problem, meant, wasServed } = fault;
  if (!wasServed) return false;
  const { text } = toVisibleSpan(problem.at).file;
  const isChosenByHelm =
    resource.file.template !== undefined && (text.includes('.Capabilities') || !text.includes(`/${resource.version}`));
  return (
    isChosenByHelm ||
    objects.namesakesOf(resource).some(({ group, version }) => group === meant.group && version === meant.version)
  );
}

/** The replica specs that all `kubeflow.org` jobs share. */
import type { Description, PodsDescription } from '../../config/operators';

export const JOB_ROLE = 'training.kubeflow.org/job-role';
export const REPLICA_TYPE = 'training.kubeflow.org/replica-type';
export const REPLICA_INDEX = 'training.kubeflow.org/replica-index';

const JOB_NAME = 'training.kubeflow.org/job-name';
const OPERATOR_NAME = 'training.kubeflow.org/operator-name';

/**
 * Describes a job with one group for each of its replica specs.
 * @param operatorName Is part of what identifies a job, since jobs of two kinds may share a name.
 */
export function describeReplicas(
  kind: string,
  operatorName: string,
  specs: string,
  replica: PodsDescription,
): Description {
  return {
    kind: `${kind}.kubeflow.org`,
    runsToCompletion: true,
    labels: { [JOB_NAME]: '$(name)', [OPERATOR_NAME]: operatorName },
    // Whether pods are gang scheduled is a flag of the operator.
    optionalLabels: { 'scheduling.x-k8s.io/pod-group': '$(name)' },
    identifiedBy: [JOB_NAME, OPERATOR_NAME],
    pods: { replica: { each: `spec.${specs}`, template: 'item.template', replicas: 'item.replicas', ...replica } },
  };
}

/** The replica specs that all `kubeflow.org` jobs share. */
import { addedLabels, optionalLabels, type Label, type LabelMap } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { INDEX } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { mayExceedOne, type PodDraft } from '../../model/pod-groups';

export const JOB_ROLE = 'training.kubeflow.org/job-role';
export const REPLICA_TYPE = 'training.kubeflow.org/replica-type';
export const REPLICA_INDEX = 'training.kubeflow.org/replica-index';

export interface Replica {
  /** In lower case, since the operators accept any. */
  readonly type: string;
  readonly template: Field;
  readonly replicated: boolean;
  /** The value of its index label. */
  readonly index: string;
}

export function replicasOf({ root }: Resource, specs: string): Replica[] {
  return root
    .get('spec', specs)
    .entries()
    .map((spec) => {
      const replicated = mayExceedOne(spec.get('replicas'));
      return {
        type: spec.key.toLowerCase(),
        template: spec.get('template'),
        replicated,
        index: replicated ? INDEX : '0',
      };
    });
}

/** Jobs of two kinds may share a name, so the operator's name is part of what identifies one. */
export function ownerLabels({ name }: Resource, operatorName: string): LabelMap {
  return { 'training.kubeflow.org/job-name': name, 'training.kubeflow.org/operator-name': operatorName };
}

export function replicaDraft(
  { name }: Resource,
  { type, template, replicated }: Replica,
  { by, owner, role, more }: { by: string; owner: LabelMap; role: LabelMap; more: readonly Label[] },
): PodDraft {
  // Whether pods are gang scheduled is a flag of the operator.
  const gang = optionalLabels(by, { 'scheduling.x-k8s.io/pod-group': name });
  const overrides = [...addedLabels(by, { ...owner, ...role }), ...gang, ...more];
  return { role: type, template, overrides, identity: { owner, role }, replicated, runsToCompletion: true };
}

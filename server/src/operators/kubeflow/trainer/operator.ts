import { ANY } from '../../../manifests/placeholders';

export const TRAINER_GROUP = 'trainer.kubeflow.org';
export const TRAIN_JOB = `TrainJob.${TRAINER_GROUP}`;
export const RUNTIME = `TrainingRuntime.${TRAINER_GROUP}`;
export const CLUSTER_RUNTIME = `ClusterTrainingRuntime.${TRAINER_GROUP}`;

export const TRAINER = {
  id: 'trainer',
  name: 'Kubeflow Trainer',
  operator: {
    image: /trainer-controller-manager\b/,
    labels: { 'app.kubernetes.io/component': 'manager', 'app.kubernetes.io/part-of': 'kubeflow' },
    // The name is `trainer` with Kustomize, and `kubeflow-trainer` with Helm.
    sometimes: { 'app.kubernetes.io/name': `${ANY}trainer`, 'app.kubernetes.io/instance': `${ANY}trainer${ANY}` },
    // The overlay for the Kubeflow platform uses `kubeflow`.
    namespaces: ['kubeflow-system', 'kubeflow'],
  },
};

/** The label that names a step. Runtimes have it on the template of a Job, and so not on its pods. */
export const STEP_LABEL = `${TRAINER_GROUP}/trainjob-ancestor-step`;

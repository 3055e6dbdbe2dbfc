/** The parts of the Kubeflow platform that jobs are started from. */
import { Field } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { getNameSpan, getType, readResources, type Resource } from '../../manifests/resource';
import { defineSystem } from '../described/system';
import type { System } from '../system';
import { KUBEFLOW_API } from './training-operator';

export const NOTEBOOK = 'Notebook.kubeflow.org';
const PROFILE = 'Profile.kubeflow.org';

export const PROFILE_LABEL = { key: 'app.kubernetes.io/part-of', value: 'kubeflow-profile' };

const NOTEBOOK_PORT = '$(spec.template.spec.containers.0.ports.0.containerPort:8888)';

const NAMESPACE_LABELS = {
  [PROFILE_LABEL.key]: PROFILE_LABEL.value,
  'istio-injection': 'enabled',
  // Releases differ in which of the two Katib labels they set.
  'katib-metricscollector-injection': 'enabled',
  'katib.kubeflow.org/metrics-collector-injection': 'enabled',
  'pipelines.kubeflow.org/enabled': 'true',
  'serving.kubeflow.org/inferenceservice': 'enabled',
};

const notebookController = defineSystem('notebooks', {
  kind: NOTEBOOK,
  name: 'the notebook controller',
  job: false,
  labels: {
    'notebook-name': '$(name)',
    statefulset: '$(name)',
    'statefulset.kubernetes.io/pod-name': '$(name)-0',
    'apps.kubernetes.io/pod-index': '0',
    'controller-revision-hash': '$(hash)',
  },
  identifiedBy: ['notebook-name'],
  pods: {
    notebook: {
      role: '',
      podSpec: 'spec.template.spec',
      labelsFrom: 'metadata.labels',
      annotationsFrom: 'metadata.annotations',
      replicas: 1,
      ports: [{ name: 'notebook-port', port: NOTEBOOK_PORT }],
    },
  },
  services: [{ name: '$(name)', ports: [{ port: 80, targetPort: NOTEBOOK_PORT }] }],
});

/** A notebook is no job, so a check does not fail for one that cannot be read. */
export const notebooks: System = { ...notebookController, jobTypes: [] };

export const profiles: System = {
  id: 'profiles',
  name: 'the profile controller',
  kinds: { [PROFILE]: () => ({}) },
  apis: { [PROFILE]: { ...KUBEFLOW_API, isClusterScoped: true } },
  expand: (resource) => (getType(resource) === PROFILE && resource.name !== '' ? listProfileNamespaces(resource) : []),
};

function listProfileNamespaces(profile: Resource): Resource[] {
  const value = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: profile.name, labels: NAMESPACE_LABELS } };
  const root = Field.root(deriveNode(value, getNameSpan(profile)));
  return readResources(root, { defaultNamespace: '', provenance: profile.provenance });
}

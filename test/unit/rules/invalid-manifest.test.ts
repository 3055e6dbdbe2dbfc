import { expect, test } from 'vitest';
import { defaultDeny, deployment, object, policy, rayCluster, yaml } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const header = (type: string) => `apiVersion: ${type.replace(' ', '\nkind: ')}\nmetadata: { name: a }\n`;

test.each([
  ['networking.k8s.io/v1 Networkpolicy', 'Networkpolicy', 'kind: NetworkPolicy'],
  ['networking.k8s.io/v1 NetworkPolicies', 'NetworkPolicies', 'kind: NetworkPolicy'],
  ['networking.k8s.io/v1beta1 NetworkPolicy', 'networking.k8s.io/v1beta1', 'networking.k8s.io/v1\n'],
  ['extensions/v1beta1 NetworkPolicy', 'extensions/v1beta1', 'networking.k8s.io/v1\n'],
  ['networking/v1 NetworkPolicy', 'networking/v1', 'networking.k8s.io/v1\n'],
  ['v1 NetworkPolicy', 'v1', 'networking.k8s.io/v1\n'],
  ['v1 service', 'service', 'kind: Service'],
  ['apps/v1 Deployments', 'Deployments', 'kind: Deployment\n'],
  ['batch/v1beta1 CronJob', 'batch/v1beta1', 'batch/v1\n'],
  ['ray.io/v1 rayjobs', 'rayjobs', 'kind: RayJob'],
  ['kubeflow.org/v1 PytorchJob', 'PytorchJob', 'kind: PyTorchJob'],
  ['cilium.io/v2 CiliumNetworkPolicies', 'CiliumNetworkPolicies', 'kind: CiliumNetworkPolicy'],
  ['argoproj.io/v1alpha1 APPLICATIONSET', 'APPLICATIONSET', 'kind: ApplicationSet'],
  ['kustomize.toolkit.fluxcd.io/v1 Kustomization.', 'Kustomization.', 'kind: Kustomization'],
  ['networking.k8s.io/v1 ＮｅｔｗｏｒｋＰｏｌｉｃｙ', 'ＮｅｔｗｏｒｋＰｏｌｉｃｙ', 'kind: NetworkPolicy'],
  ['apps/v1beta2 Deployment', 'apps/v1beta2', undefined],
  ['extensions/v1beta1 Ingress', 'extensions/v1beta1', undefined],
  [
    'admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration',
    'admissionregistration.k8s.io/v1beta1',
    undefined,
  ],
  ['v1 RayCluster', 'v1', undefined],
])('kubectl refuses %s', (type, marked, fixed) => {
  const analysed = analyse({ 'all.yaml': header(type) });
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  const finding = analysed.finding('invalid-manifest');
  expect(finding.marked).toBe(marked);
  const [candidate] = finding.candidates();
  if (fixed === undefined) expect(candidate).toBeUndefined();
  else expect(`${candidate.title}\n`).toContain(fixed.replace('kind: ', 'Change to '));
});

test.each([
  ['apiVersion', 'apiversion'],
  ['apiVersion', 'APIVersion'],
  ['apiVersion', 'apiVerison'],
  ['kind', 'Kind'],
])('%s written as %s is reported, and the object is read as meant', (key, written) => {
  const text = yaml(deployment('api'));
  const analysed = analyse({ 'all.yaml': text.replace(`${key}:`, `${written}:`) });
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  expect(analysed.podIds()).toEqual(['ml/Deployment/api']);
  expect(analysed.fix('invalid-manifest').text()).toBe(text);
});

test('the slip is the one finding, and the flows that its policy would admit are no alarm', () => {
  const admitsAll = { ...policy('own', {}, { ingress: [{}] }), kind: 'Networkpolicy' };
  expect(analyse([rayCluster('demo'), defaultDeny(), admitsAll]).findings()).toEqual(['error invalid-manifest']);
});

test.each([
  header('networking.gke.io/v1 NetworkPolicy'),
  header('serving.knative.dev/v1 Service'),
  header('apps.kruise.io/v1beta1 StatefulSet'),
  header('azmonitoring.coreos.com/v1 PodMonitor'),
  header('gateway.networking.k8s.io/v1alpha2 UDPRoute'),
  header('networking.k8s.io/v1 IngressClass'),
  header('policy/v1beta1 PodSecurityPolicy'),
  header('v1 Route'),
  header('tool.example/v1 Settings').replace('apiVersion', 'apiversion'),
  'apiVersion: v1\nkind: job\nsteps: []\n',
  'apiversion: 2021-04-01\nkind: Service\nmetadata: { name: a }\n',
  'api_version: v1\nkind: Pod\n',
])('says nothing of %j', (text) => {
  expect(analyse({ 'all.yaml': text }).findings()).toEqual([]);
});

test('a removed version may stay beside the current one, for older clusters', () => {
  const definition = (version: string) => object(`apiextensions.k8s.io/${version}`, 'CustomResourceDefinition', 'a');
  expect(analyse({ 'old.yaml': definition('v1beta1') }).findings()).toEqual(['error invalid-manifest']);
  expect(analyse({ 'old.yaml': definition('v1beta1'), 'new.yaml': definition('v1') }).findings()).toEqual([]);
});

test.each([
  ['batch/v1beta1', ['error invalid-manifest']],
  ['{{ include "cronJobVersion" . }}', []],
])('a chart that writes %s', (version, findings) => {
  const analysed = analyse({
    'Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'templates/a.yaml': header('VERSION CronJob').replace('VERSION', version),
  });
  const output = `---\n# Source: app/templates/a.yaml\n${header('batch/v1beta1 CronJob')}`;
  analysed.workspace.setRendering(analysed.workspace.listReleases()[0], { output });
  expect(analysed.findings()).toEqual(findings);
});

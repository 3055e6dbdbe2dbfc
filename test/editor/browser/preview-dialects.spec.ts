import { expect, test } from 'vitest';
import { rayCluster, yaml } from '../../support/manifests';
import { openWorkbench } from '../support/browser';

const CILIUM = `apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata: {name: demo, namespace: ml}
spec:
  endpointSelector: {matchLabels: {ray.io/cluster: demo}}
  ingress:
    - fromEndpoints: [{matchLabels: {ray.io/cluster: demo}}]
    - fromEntities: [cluster]
      toPorts: [{ports: [{port: "8080", protocol: TCP}]}]
  egress:
    - toEndpoints: [{matchLabels: {ray.io/cluster: demo}}]
    - toEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: kube-system, k8s-app: kube-dns}}]
      toPorts: [{ports: [{port: "53"}], rules: {dns: [{matchPattern: "*"}]}}]
    - toFQDNs: [{matchPattern: "*.example.com"}]
      toPorts: [{ports: [{port: "443", protocol: TCP}]}]
    - toEntities: [kube-apiserver]
`;

const CALICO = `apiVersion: projectcalico.org/v3
kind: NetworkPolicy
metadata: {name: demo, namespace: ml}
spec:
  selector: ray.io/cluster == 'demo'
  ingress:
    - action: Deny
      protocol: TCP
      destination: {ports: [6379]}
    - action: Allow
      source: {selector: "ray.io/cluster == 'demo'"}
    - action: Allow
      protocol: TCP
      source:
        selector: role == 'notebook' || has(analyst)
        namespaceSelector: team == 'vision' || team == 'speech'
      destination: {ports: [8265]}
    - action: Allow
      protocol: TCP
      source: {nets: [10.20.0.0/16], notNets: [10.20.9.0/24]}
      destination: {ports: [8080]}
`;

test.each([
  ['cilium', CILIUM, /^Open, not needed.*example\.com/],
  ['calico', CALICO, /^Needed, blocked/],
])('draws a policy of %s, and leaves a screenshot', async (name, policy, edge) => {
  const files = { 'ray.yaml': yaml(rayCluster('demo')), 'policy.yaml': policy };
  const editor = await openWorkbench({ files, open: 'policy.yaml' });
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('JobNet: Preview Network Policies');
  await editor.webview.getByRole('heading', { name: 'demo' }).waitFor();
  await editor.screenshot(`preview-${name}`);
  expect(await editor.webview.getByRole('button', { name: edge }).count()).toBe(1);
});

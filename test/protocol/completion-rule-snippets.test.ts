/** Every rule snippet in every kind of policy: it is valid there, and it opens what its label says and no more. */
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Protocol } from '../../server/src/kubernetes/ports';
import type { Step } from '../../server/src/manifests/field';
import { findForms, listValues, type Schema } from '../../server/src/manifests/schema';
import { buildPolicySchemas } from '../../server/src/policy/dialects';
import { accept, complete } from '../support/completion';
import { startServer, type Editor } from '../support/lsp';
import { deployment, rayCluster } from '../support/manifests';
import { analyse } from '../support/workspace';

const FILES = {
  '.jobnet.yaml': `cluster: {podCIDRs: [10.244.0.0/16], apiServer: {addresses: [10.0.0.1/32]}}
peers: {scraper: {namespace: watch, labels: {app: prom}}}
`,
  'ray.yaml': rayCluster('demo'),
  'api.yaml': deployment('api'),
};
const HEAD = 'ml/RayCluster/demo/head';

/** The other ends of the head's connections. Each snippet opens only those that `OPENS` lists for it. */
const PROBES = {
  worker: ['ml/RayCluster/demo/workers', 6379],
  neighbour: ['ml/Deployment/api', 6379],
  namesake: ['pod:ads:ray.io/cluster=demo', 6379],
  guest: ['pod:my-namespace:app=guest', 6379],
  range: ['ip:203.0.113.7', 6379],
  internet: ['ip:198.51.100.7', 443],
  dnsUdp: ['pod:kube-system:k8s-app=kube-dns', 53, 'UDP'],
  dnsTcp: ['pod:kube-system:k8s-app=kube-dns', 53],
  dnsOtherPort: ['pod:kube-system:k8s-app=kube-dns', 9153],
  apiServer: ['api-server', 6443],
  webhook: ['api-server', 9443],
  metrics: ['pod:watch:app=prom', 8080],
  scraperOtherPort: ['pod:watch:app=prom', 6379],
  besideScraper: ['pod:watch:app=other', 8080],
} satisfies Record<string, [end: string, port: number, protocol?: Protocol]>;

const OPENS: Record<string, (keyof typeof PROBES)[]> = {
  'job-traffic': ['worker'],
  dns: ['dnsUdp', 'dnsTcp'],
  'api-server': ['apiServer'],
  'webhook-port': ['webhook'],
  metrics: ['metrics'],
  'same-namespace': ['worker', 'neighbour'],
  namespace: ['guest'],
  addresses: ['range'],
};

const NAMESPACED = {
  ingress: ['job-traffic', 'webhook-port', 'metrics', 'same-namespace', 'namespace', 'addresses'],
  egress: ['job-traffic', 'dns', 'api-server', 'same-namespace', 'namespace', 'addresses'],
};
const CLUSTER_WIDE = {
  ingress: ['job-traffic', 'webhook-port', 'metrics', 'namespace', 'addresses'],
  egress: ['job-traffic', 'dns', 'api-server', 'namespace', 'addresses'],
};
/** The source in an admin rule can only be pods. */
const ADMIN = { ...CLUSTER_WIDE, ingress: ['job-traffic', 'metrics', 'namespace'] };

const PODS = '{matchLabels: {ray.io/node-type: head}}';
const IN_ML = '{matchLabels: {kubernetes.io/metadata.name: ml}}';
const SUBJECT = `subject: {pods: {namespaceSelector: ${IN_ML}, podSelector: ${PODS}}}`;
const EXPRESSION = "selector: ray.io/node-type == 'head'";

const DENY_REST = {
  ingress: '    - {action: Deny, from: [{namespaces: {}}]}\n',
  egress: '    - {action: Deny, to: [{namespaces: {}}, {networks: [0.0.0.0/0]}]}\n',
};
const ISOLATION = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: isolation, namespace: ml}
spec: {podSelector: ${PODS}, policyTypes: [Ingress, Egress]}
`;

const KINDS = [
  ['networking.k8s.io/v1', 'NetworkPolicy', NAMESPACED, `podSelector: ${PODS}`],
  ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', ADMIN, `priority: 1\n  ${SUBJECT}`],
  ['policy.networking.k8s.io/v1alpha1', 'BaselineAdminNetworkPolicy', ADMIN, SUBJECT],
  ['policy.networking.k8s.io/v1alpha2', 'ClusterNetworkPolicy', ADMIN, `tier: Admin\n  priority: 1\n  ${SUBJECT}`],
  ['cilium.io/v2', 'CiliumNetworkPolicy', NAMESPACED, `endpointSelector: ${PODS}`],
  ['cilium.io/v2', 'CiliumClusterwideNetworkPolicy', CLUSTER_WIDE, `endpointSelector: ${PODS}`],
  ['projectcalico.org/v3', 'NetworkPolicy', NAMESPACED, EXPRESSION],
  ['projectcalico.org/v3', 'GlobalNetworkPolicy', CLUSTER_WIDE, EXPRESSION],
  ['crd.projectcalico.org/v1', 'NetworkPolicy', NAMESPACED, EXPRESSION],
  ['crd.projectcalico.org/v1', 'GlobalNetworkPolicy', CLUSTER_WIDE, EXPRESSION],
  ['projectcalico.org/v3', 'StagedNetworkPolicy', NAMESPACED, EXPRESSION],
  ['projectcalico.org/v3', 'StagedGlobalNetworkPolicy', CLUSTER_WIDE, EXPRESSION],
  ['projectcalico.org/v3', 'StagedKubernetesNetworkPolicy', NAMESPACED, `podSelector: ${PODS}`],
  ['networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', NAMESPACED, `podSelector: ${PODS}`],
  ['networking.k8s.aws/v1alpha1', 'ClusterNetworkPolicy', ADMIN, `tier: Admin\n  priority: 1\n  ${SUBJECT}`],
  ['crd.antrea.io/v1beta1', 'NetworkPolicy', NAMESPACED, `priority: 1\n  appliedTo: [{podSelector: ${PODS}}]`],
  ['crd.antrea.io/v1beta1', 'ClusterNetworkPolicy', CLUSTER_WIDE, `priority: 1\n  appliedTo: [{podSelector: ${PODS}}]`],
] as const;

function writeHeader(apiVersion: string, kind: string, isNamespaced = true) {
  return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: default${isNamespaced ? ', namespace: ml' : ''}}\nspec:\n`;
}

async function listSnippets(editor: Editor, text: string) {
  const snippets = (await complete(editor, text)).filter(({ kind }) => kind === 15);
  return snippets.map(({ label }) => label.replace('allow-', ''));
}

/** The paths at which a value has a key, a type or a choice that its schema lacks. */
function listStrays(schema: Schema, value: unknown, path: Step[] = []): string[] {
  const [form] = findForms(schema, path);
  if (!form || (form.type === 'array') !== Array.isArray(value)) return [path.join('.')];
  if (Array.isArray(value)) {
    // A list of free scalars has no schema for its items.
    const described = value.filter((item) => form.items ?? typeof item === 'object');
    return described.flatMap((item, at) => listStrays(schema, item, [...path, at]));
  }
  if (form.properties)
    return Object.entries(value as object).flatMap(([key, item]) => listStrays(schema, item, [...path, key]));
  const choices: readonly unknown[] = listValues(form);
  return choices.length === 0 || choices.includes(value) ? [] : [path.join('.')];
}

function promoteStaged(text: string) {
  return text
    .replace('projectcalico.org/v3\nkind: StagedKubernetes', 'networking.k8s.io/v1\nkind: ')
    .replace('kind: Staged', 'kind: ');
}

test.each(KINDS)(
  '%s %s',
  async (apiVersion, kind, offered, subject) => {
    const editor = await startServer(FILES);
    const schema = buildPolicySchemas().find((each) => each.apiVersion === apiVersion && each.kind === kind)!;
    // Other vendors' kinds are only outlined, so what they open turns from denied to unknown.
    const opened = /aws|antrea/.test(apiVersion) ? 'unknown' : 'allowed';
    // No NetworkPolicy may isolate the pods of a baseline, so that policy has to deny the rest itself.
    const isBaseline = kind.startsWith('Baseline');
    for (const direction of ['ingress', 'egress'] as const) {
      const rules = `  ${direction}:\n    - ¦\n${isBaseline ? DENY_REST[direction] : ''}`;
      const text = `${writeHeader(apiVersion, kind, offered === NAMESPACED)}  ${subject}\n${rules}`;
      expect(await listSnippets(editor, text), direction).toEqual(offered[direction]);
      for (const label of offered[direction]) {
        const written = await accept(editor, text, `allow-${label}`);
        expect.soft(listStrays(schema, parse(written)), written).toEqual([]);
        const result = analyse({
          ...FILES,
          'new.yaml': promoteStaged(written),
          'deny.yaml': isBaseline ? '' : ISOLATION,
        });
        expect
          .soft(
            result.findings().filter((finding) => /syntax|invalid/.test(finding)),
            written,
          )
          .toEqual([]);
        const verdicts = Object.entries<[string, number, Protocol?]>(PROBES)
          // A baseline cannot deny a source that is no pod.
          .filter(([, [end]]) => !(isBaseline && direction === 'ingress' && /^(ip:|api-server)/.test(end)))
          .map(([probe, [end, port, protocol]]) => {
            const [from, to] = direction === 'ingress' ? [end, HEAD] : [HEAD, end];
            return [probe, result.reach(from, to, port, protocol)];
          });
        expect
          .soft(
            verdicts.filter(([, verdict]) => verdict !== 'denied'),
            written,
          )
          .toEqual(OPENS[label].map((probe) => [probe, opened]));
      }
    }
  },
  60_000,
);

test('an egress firewall gets the rules that name addresses, with ports only where its kind has them', async () => {
  const editor = await startServer(FILES);
  const [newer, older] = [
    writeHeader('k8s.ovn.org/v1', 'EgressFirewall'),
    writeHeader('network.openshift.io/v1', 'EgressNetworkPolicy'),
  ].map((header) => `${header}  egress:\n    - ¦\n`);
  const writeRules = async (text: string, label: string) => parse(await accept(editor, text, label)).spec.egress;
  expect(await listSnippets(editor, newer)).toEqual(['api-server', 'addresses']);
  expect(await listSnippets(editor, older)).toEqual(['addresses']);
  expect(await writeRules(newer, 'allow-api-server')).toEqual([
    {
      type: 'Allow',
      to: { cidrSelector: '10.0.0.1/32' },
      ports: [443, 6443].map((port) => ({ protocol: 'TCP', port })),
    },
  ]);
  expect(await writeRules(older, 'allow-addresses')).toEqual([
    { type: 'Allow', to: { cidrSelector: '203.0.113.0/24' } },
  ]);
});

test.each([
  ['that only names domains', `${writeHeader('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy')}  egress:\n    - ¦\n`],
  [
    'whose rules each say whom they are for',
    `${writeHeader('crd.antrea.io/v1beta1', 'NetworkPolicy')}  egress:\n    - ¦\n    - {action: Drop, appliedTo: [{podSelector: {}}]}\n`,
  ],
])('a policy %s gets no snippet', async (_, text) => {
  expect(await listSnippets(await startServer(FILES), text)).toEqual([]);
});

test('a cluster-wide policy does not admit every namespace for a job whose own is a variable', async () => {
  const editor = await startServer({ 'ray.yaml': rayCluster('${TEAM}/demo') });
  const header = writeHeader('policy.networking.k8s.io/v1alpha1', 'BaselineAdminNetworkPolicy', false);
  const written = await accept(
    editor,
    `${header}  subject: {namespaces: {}}\n  ingress:\n    - ¦\n`,
    'allow-job-traffic',
  );
  expect(parse(written).spec.ingress[0].from).toEqual([
    {
      pods: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'my-namespace' } },
        podSelector: { matchLabels: { 'ray.io/cluster': 'demo' } },
      },
    },
  ]);
});

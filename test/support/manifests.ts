/** Small valid objects, so that a test shows only what it is about. They are in namespace `ml` unless it says otherwise. */
import { stringify } from 'yaml';

type Labels = Record<string, string>;

/** One file with these documents. */
export function yaml(...objects: unknown[]) {
  return objects.map((each) => stringify(each, { aliasDuplicateObjects: false, version: '1.1' })).join('---\n');
}

/** @param id `name` or `namespace/name`. */
export function object(apiVersion: string, kind: string, id: string, rest: object = {}) {
  const [name, namespace = 'ml'] = id.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace }, ...rest };
}

export function namespace(name: string, labels?: Labels) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

export function template(labels?: Labels, container: object = {}, spec: object = {}) {
  return {
    metadata: labels && { labels },
    spec: { containers: [{ name: 'main', image: 'example.com/app:1', ...container }], ...spec },
  };
}

/** Its pods have the label `app` with its name. */
export function deployment(id: string, container: object = {}, spec: object = {}) {
  const labels = { app: id.split('/').at(-1)! };
  return object('apps/v1', 'Deployment', id, {
    spec: { selector: { matchLabels: labels }, template: template(labels, container, spec) },
  });
}

/** Selects the Deployment of the same name. */
export function service(id: string, ports: object[], spec: object = {}) {
  return object('v1', 'Service', id, { spec: { selector: { app: id.split('/').at(-1) }, ports, ...spec } });
}

export function env(variables: Labels) {
  return { env: Object.entries(variables).map(([name, value]) => ({ name, value })) };
}

export function policy(id: string, matchLabels: Labels, spec: object = {}) {
  const podSelector = Object.keys(matchLabels).length > 0 ? { matchLabels } : {};
  return object('networking.k8s.io/v1', 'NetworkPolicy', id, { spec: { podSelector, ...spec } });
}

export function defaultDeny(namespaceName = 'ml', policyTypes = ['Ingress']) {
  return policy(`${namespaceName}/default-deny`, {}, { policyTypes });
}

/** A peer: pods with some labels, in the policy's namespace or in the one named. */
export function pods(matchLabels: Labels, namespaceName?: string) {
  return { ...(namespaceName ? inNamespace(namespaceName) : {}), podSelector: { matchLabels } };
}

export function inNamespace(name: string) {
  return { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } };
}

export function tcp(...ports: (number | string)[]) {
  return ports.map((port) => ({ protocol: 'TCP', port }));
}

export const DNS_RULE = {
  to: [pods({ 'k8s-app': 'kube-dns' }, 'kube-system')],
  ports: [{ protocol: 'UDP', port: 53 }, ...tcp(53)],
};

/** A head and a worker group named `workers`. */
export function rayClusterSpec(labels?: Labels, spec: object = {}) {
  return {
    rayVersion: '2.52.0',
    headGroupSpec: { template: template(labels) },
    workerGroupSpecs: [{ groupName: 'workers', replicas: 2, template: template(labels) }],
    ...spec,
  };
}

export function rayCluster(id: string, spec: object = {}) {
  return object('ray.io/v1', 'RayCluster', id, { spec: rayClusterSpec(undefined, spec) });
}

/** A webhook on Ray clusters, served by the Service of the same name. */
export function webhookConfiguration(id: string, webhook: object = {}) {
  const [name, namespaceName = 'ml'] = id.split('/').reverse();
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name },
    webhooks: [
      {
        name: `${name}.example.com`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { name, namespace: namespaceName } },
        rules: [{ apiGroups: ['ray.io'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['rayclusters'] }],
        ...webhook,
      },
    ],
  };
}

/** A database that admits nobody, in a base under two overlays. Only in `dev` does the web server call it. */
export function neededInDevOnly() {
  const operation = {
    op: 'add',
    path: '/spec/template/spec/containers/0/env',
    value: env({ DB: 'postgres://db:5432' }).env,
  };
  return {
    'base/kustomization.yaml': 'resources: [all.yaml]\n',
    'base/all.yaml': yaml(
      deployment('web'),
      deployment('db'),
      service('db', [{ port: 5432 }]),
      policy('db', { app: 'db' }),
    ),
    'dev/kustomization.yaml': yaml({
      resources: ['../base'],
      patches: [{ target: { kind: 'Deployment', name: 'web' }, patch: JSON.stringify([operation]) }],
    }),
    'prod/kustomization.yaml': 'resources: [../base]\n',
  };
}

/** What a cluster holds in the tests. */
import { deployment, namespace, object, policy, tcp, template } from './manifests';

/** @param owner `apiVersion Kind name`. */
export function runningPod(id: string, labels: Record<string, string>, owner?: string, container?: object) {
  const pod = object('v1', 'Pod', id);
  const [apiVersion, kind, name] = owner?.split(' ') ?? [];
  const ownerReferences = owner ? [{ apiVersion, kind, name, uid: name, controller: true }] : undefined;
  return { ...pod, metadata: { ...pod.metadata, labels, ownerReferences }, spec: template(labels, container).spec };
}

/** A pod of the Deployment that `deployment(id)` makes. */
export function replica(id: string, number: number, labels: Record<string, string> = {}) {
  const app = id.split('/').at(-1)!;
  const all = { app, 'pod-template-hash': '5d8f', ...labels };
  return runningPod(`${id}-5d8f-${number}`, all, `apps/v1 ReplicaSet ${app}-5d8f`);
}

/** Admits the namespaces of team `data` to the pods of `api`. */
export const TEAM_POLICY = policy(
  'teams',
  { app: 'api' },
  {
    ingress: [{ from: [{ namespaceSelector: { matchLabels: { team: 'data' } } }], ports: tcp(8080) }],
  },
);

export const TEAM_NAMESPACES = [namespace('ml'), namespace('etl', { team: 'data' }), namespace('web', { team: 'web' })];

/** A workspace that has no fault until `TEAM_POLICY` and the labels of `TEAM_NAMESPACES` are known. */
export const CALLERS = {
  'api.yaml': [
    deployment('api'),
    object('v1', 'Service', 'api', { spec: { selector: { app: 'api' }, ports: [{ port: 8080 }] } }),
  ],
  'shop.yaml': deployment('web/shop', { env: [{ name: 'API', value: 'http://api.ml.svc:8080' }] }),
  'loader.yaml': deployment('etl/loader'),
};

/** Objects for tests of webhooks and the mesh. */
import { parseAllDocuments } from 'yaml';
import { deployment, namespace, object, service, template, webhookConfiguration } from './manifests';
import type { Analysed } from './workspace';

export const NAME = 'kubernetes.io/metadata.name';
export const API_SERVER = 'ip:203.0.113.7';

export function expression(key: string, operator: string, ...values: string[]) {
  return { matchExpressions: [{ key, operator, values: values.length > 0 ? values : undefined }] };
}

export function rule(group: string, resource: string, rest: object = {}) {
  return { apiGroups: [group], apiVersions: ['*'], operations: ['CREATE'], resources: [resource], ...rest };
}

/** Deployment and Service `ops/gate`, which take calls on 443 and serve them on 9443. */
export function gate(container: object = {}) {
  return [
    deployment('ops/gate', { ports: [{ name: 'webhook', containerPort: 9443 }], ...container }),
    service('ops/gate', [{ port: 443, targetPort: 9443 }]),
  ];
}

export const VOLCANO_SERVER = gate({ image: 'volcanosh/vc-webhook-manager:v1.9.0' });

/** A fail-closed webhook on pods, served by `gate`. It skips its own namespace unless told otherwise. */
export function podWebhook(webhook: object = {}) {
  return webhookConfiguration('ops/gate', {
    rules: [rule('', 'pods')],
    namespaceSelector: expression(NAME, 'NotIn', 'ops'),
    ...webhook,
  });
}

export function volcanoJob(id: string) {
  return object('batch.volcano.sh/v1alpha1', 'Job', id, { spec: { tasks: [{ name: 'work', template: template() }] } });
}

export const INJECTED = namespace('ml', { 'istio-injection': 'enabled' });
export const AMBIENT = namespace('ml', { 'istio.io/dataplane-mode': 'ambient' });

/** Job `ml/once`. */
export function job(container: object = {}, metadata: object = {}, spec: object = {}) {
  const pod = { ...template(undefined, container, { restartPolicy: 'Never', ...spec }), metadata };
  return object('batch/v1', 'Job', 'once', { spec: { template: pod } });
}

export function peerAuthentication(id: string, mode: string, spec: object = {}) {
  return object('security.istio.io/v1', 'PeerAuthentication', id, { spec: { mtls: { mode }, ...spec } });
}

export function withIstio(settings: object, objects: object[]) {
  return { '.jobnet.yaml': { cluster: { istio: settings } }, 'all.yaml': objects };
}

/** The first object of a kind, as the text now has it. */
export function written(analysed: Analysed, kind: string) {
  return parseAllDocuments(analysed.text())
    .map((document) => document.toJS())
    .find((each) => each.kind === kind);
}

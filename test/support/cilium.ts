import { object } from './manifests';

type Labels = Record<string, string>;

export const NAMESPACE_KEY = 'k8s:io.kubernetes.pod.namespace';

export function endpoints(matchLabels: Labels = {}) {
  return Object.keys(matchLabels).length > 0 ? { matchLabels } : {};
}

/** @param id `name` or `namespace/name`. */
export function ciliumPolicy(id: string, labels: Labels, spec: object) {
  return object('cilium.io/v2', 'CiliumNetworkPolicy', id, { spec: { endpointSelector: endpoints(labels), ...spec } });
}

export function clusterwidePolicy(name: string, labels: Labels, spec: object) {
  return { ...ciliumPolicy(name, labels, spec), kind: 'CiliumClusterwideNetworkPolicy', metadata: { name } };
}

export function toPorts(...ports: (number | string)[]) {
  return [{ ports: ports.map((port) => ({ port: String(port), protocol: 'TCP' })) }];
}

/** @param patterns The names that may be looked up. With none, lookups bypass the DNS proxy. */
export function dnsRule(...patterns: string[]) {
  const rules = patterns.length > 0 ? { dns: patterns.map((matchPattern) => ({ matchPattern })) } : undefined;
  return {
    toEndpoints: [endpoints({ [NAMESPACE_KEY]: 'kube-system', 'k8s-app': 'kube-dns' })],
    toPorts: [{ ports: [{ port: '53', protocol: 'ANY' }], rules }],
  };
}

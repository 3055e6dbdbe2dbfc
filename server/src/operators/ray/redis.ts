/** The external Redis that keeps the state of a fault-tolerant head. */
import { cidrs, parseAddress } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { variablesOf } from '../../model/containers';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { address, configuredPods, INTERNET } from '../../model/platform';
import { callsTo } from '../../traffic/calls/service-calls';
import { downloadFlows } from '../../traffic/downloads/downloads';
import { laterField } from './releases';
import { annotationOf, type Cluster } from './spec';

const ADDRESS = /^(?:rediss?:\/\/)?(?:[^@]*@)?([a-z0-9.-]+)(?::(\d{1,5}))?(?:[,/].*)?$/i;

/** The field that has the head keep its state on a volume, in place of Redis. */
export function embeddedStorageOf(cluster: Cluster): Field | undefined {
  const backend = laterField(cluster, laterField(cluster, cluster.spec, 'gcsFaultToleranceOptions'), 'backend');
  return backend?.text() === 'rocksdb' ? backend : undefined;
}

/** The field holds nothing when the address comes from a Secret. */
export function redisAddressOf(cluster: Cluster): Field | undefined {
  const { resource, spec, head, objects } = cluster;
  const options = laterField(cluster, spec, 'gcsFaultToleranceOptions');
  if (options) return embeddedStorageOf(cluster) ? undefined : options.get('redisAddress');
  if (annotationOf(resource, 'ray.io/ft-enabled').text()?.toLowerCase() !== 'true') return undefined;
  const variable = variablesOf(head.container, resource, objects).find(({ name }) => name === 'RAY_REDIS_ADDRESS');
  return variable?.value ?? head.container.get('envFrom');
}

export function redisFlows(cluster: Cluster, from: PodGroup, model: Model): Flow[] {
  const field = redisAddressOf(cluster);
  const [, host, written = 6379] = ADDRESS.exec(field?.text() ?? '') ?? [];
  if (!field || host === undefined || /^(localhost$|127\.)/.test(host)) return [];
  const port = Number(written);
  const calls = callsTo({ host, port, scheme: 'redis', field }, from, model);
  if (calls.length > 0) return calls;

  const need: Need = {
    kind: 'download',
    severity: 'warning',
    reason: 'Ray keeps the state of the cluster in Redis.',
    consequence: from.identity.incidental ? 'deletion stalls and the keys stay in Redis' : 'the head cannot start',
  };
  const configured = downloadFlows(from, `redis://${host}:${port}`, field.span, model).filter(
    ({ to }) => to !== INTERNET,
  );
  if (configured.length > 0) return configured.map((flow) => ({ ...flow, need }));
  const [to, ...others] = placesOf(host, from);
  const ports = PortSet.of(port);
  const alternatives = others.map((other) => ({ from, to: other, ports }));
  const name = to.kind === 'address' && others.length === 0 && !parseAddress(host) ? host : undefined;
  return [{ from, to, ports, host: name, need, resource: from.resource, evidence: field.span, alternatives }];
}

/** Where a host that is no Service of the workspace could be, the likeliest first. */
function placesOf(host: string, from: PodGroup): [Endpoint, ...Endpoint[]] {
  const id = `Redis at ${host}`;
  const outside = address(id, cidrs([host]));
  const [, namespace, ...domain] = host.split('.');
  const inside = configuredPods({ namespace }, from.namespace, id);
  if (namespace === undefined || domain[0] === 'svc') return [inside, outside];
  return domain.length === 0 ? [outside, inside] : [outside];
}

/** The external Redis that keeps the state of a fault-tolerant head. */
import { parseAddress, parseCidrs } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { listVariables } from '../../model/containers';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET, makeAddress, makeConfiguredPods } from '../../model/platform';
import { predictCallsToService } from '../../traffic/calls/service-calls';
import { predictDownloadFlows } from '../../traffic/downloads/downloads';
import { findLaterField } from './releases';
import { getClusterAnnotation, type RayCluster } from './spec';

const ADDRESS = /^(?:rediss?:\/\/)?(?:[^@]*@)?([a-z0-9.-]+)(?::(\d{1,5}))?(?:[,/].*)?$/i;

/** The field that has the head keep its state on a volume, in place of Redis. */
export function findEmbeddedStorage(cluster: RayCluster): Field | undefined {
  const backend = findLaterField(cluster, findLaterField(cluster, cluster.spec, 'gcsFaultToleranceOptions'), 'backend');
  return backend?.text() === 'rocksdb' ? backend : undefined;
}

/** The field with the address of Redis. It holds nothing when the address comes from a Secret. */
export function findRedisAddress(cluster: RayCluster): Field | undefined {
  const { resource, spec, head, objects } = cluster;
  const options = findLaterField(cluster, spec, 'gcsFaultToleranceOptions');
  if (options) return findEmbeddedStorage(cluster) ? undefined : options.get('redisAddress');
  if (getClusterAnnotation(resource, 'ray.io/ft-enabled').text()?.toLowerCase() !== 'true') return undefined;
  const variable = listVariables(head.container, resource, objects).find(({ name }) => name === 'RAY_REDIS_ADDRESS');
  return variable?.value ?? head.container.get('envFrom');
}

export function predictRedisFlows(cluster: RayCluster, from: PodGroup, model: Model): Flow[] {
  const field = findRedisAddress(cluster);
  const [, host, written = 6379] = ADDRESS.exec(field?.text() ?? '') ?? [];
  if (!field || host === undefined || /^(localhost$|127\.)/.test(host)) return [];
  const port = Number(written);
  const calls = predictCallsToService({ host, port, scheme: 'redis', field }, from, model);
  if (calls.length > 0) return calls;

  const need: Need = {
    kind: 'download',
    severity: 'warning',
    reason: 'Ray keeps the state of the cluster in Redis.',
    consequence: from.identity.incidental ? 'deletion stalls and the keys stay in Redis' : 'the head cannot start',
  };
  const configured = predictDownloadFlows(from, `redis://${host}:${port}`, field.span, model).filter(
    ({ to }) => to !== INTERNET,
  );
  if (configured.length > 0) return configured.map((flow) => ({ ...flow, need }));
  const [to, ...others] = listPossibleEndpoints(host, from);
  const ports = PortSet.of(port);
  const alternatives = others.map((other) => ({ from, to: other, ports }));
  const name = to.kind === 'address' && others.length === 0 && !parseAddress(host) ? host : undefined;
  return [{ from, to, ports, host: name, need, resource: from.resource, evidence: field.span, alternatives }];
}

/** Where a host that is no Service of the workspace could be, the likeliest first. */
function listPossibleEndpoints(host: string, from: PodGroup): [Endpoint, ...Endpoint[]] {
  const id = `Redis at ${host}`;
  const outside = makeAddress(id, parseCidrs([host]));
  const [, namespace, ...domain] = host.split('.');
  const inside = makeConfiguredPods({ namespace }, from.namespace, id);
  if (namespace === undefined || domain[0] === 'svc') return [inside, outside];
  return domain.length === 0 ? [outside, inside] : [outside];
}

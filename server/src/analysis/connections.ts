import { domainName } from '../config/values';
import { parseAddress } from '../kubernetes/cidr';
import type { Endpoint, PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { getApiServer, makeAddress } from '../model/platform';
import type { Access } from '../reachability/access';
import { evaluateConnection } from '../reachability/evaluate';
import { readPodName } from '../reachability/pod-names';
import { placeHost } from '../traffic/downloads/destinations';

export interface OpenConnection {
  readonly from: PodGroup;
  readonly to: PodGroup;
  readonly access: Access;
}

/**
 * The ends that a text names: a pod group id, `ip:ADDRESS`, `host:NAME`, `api-server`, or an imagined
 * `pod:NAMESPACE[:key=value,…]`. An id gives several when it has alternatives.
 */
export function listEndpointsNamed(text: string, model: Model): Endpoint[] {
  if (text === 'api-server') return [getApiServer(model.config)];
  if (text.startsWith('ip:')) {
    const parsed = parseAddress(text.slice('ip:'.length));
    return parsed ? [makeAddress(text, [parsed])] : [];
  }
  if (text.startsWith('host:')) {
    const { data: host } = domainName.safeParse(text.slice('host:'.length).toLowerCase().replace(/\.$/, ''));
    return host === undefined ? [] : [placeHost(text, host, model)];
  }
  const imagined = readPodName(text);
  return imagined ? [imagined] : model.listAllPods().filter(({ id }) => id === text);
}

/** Whether two ends can be in one cluster, which alternatives cannot. */
export function canMeet(a: Endpoint, b: Endpoint, model: Model): boolean {
  return (
    a.kind === 'address' ||
    b.kind === 'address' ||
    !a.resource ||
    !b.resource ||
    model.objects.areTogether(a.resource, b.resource)
  );
}

/** Every pair of pod groups with some port that is or may be open. This is quadratic, so diagnostics never use it. */
export function* listOpenConnections(model: Model): Generator<OpenConnection> {
  const groups = model.listAllPods();
  for (const from of groups) {
    for (const to of groups.filter((group) => canMeet(from, group, model))) {
      const access = evaluateConnection(model, from, to);
      if (!access.possible.isEmpty) yield { from, to, access };
    }
  }
}

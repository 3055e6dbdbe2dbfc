/** Where an Application deploys to. */
import type { Field } from '../../manifests/field';
import { isLiteral, isPlaceholder, makePlaceholder } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { EVERY_CLUSTER } from '../deployer';

/** The name and the server of a cluster that a `clusters` generator without a selector finds. */
export const ANY_DESTINATION = makePlaceholder('any cluster');

const OWN_CLUSTER = /^(in-cluster|kubernetes\.default(\.svc(\.cluster\.local)?)?)$/;

/** The name of a destination's cluster. Undefined for the cluster that Argo CD runs in. */
export function nameCluster(destination: Field): string | undefined {
  const name = destination.get('name').text() ?? '';
  const written =
    name && !name.includes('://') ? name : shortenServer(name || (destination.get('server').text() ?? ''));
  if (written === '' || OWN_CLUSTER.test(written)) return undefined;
  if (written === ANY_DESTINATION) return EVERY_CLUSTER;
  return isPlaceholder(written) ? written.replace(/[^\w.]+/g, '-').replace(/^[-.]+|-$/g, '') : written;
}

/** Shortens a server's URL to what tells clusters apart: the host, an unusual port, and any path that a proxy adds. */
function shortenServer(url: string): string {
  if (isPlaceholder(url)) return url;
  return url
    .replace(/^\w+:\/\//, '')
    .replace(/^.*@/s, '')
    .replace(/[?#].*/s, '')
    .replace(/\/+$/, '')
    .replace(/:6?443(?=\/|$)/, '')
    .toLowerCase();
}

/**
 * The destination's namespace. Undefined for Argo CD's own, since what goes there is mostly more Applications.
 * @param spec The spec of an Application, or of the template of an ApplicationSet.
 */
export function findPodNamespace(entry: Resource, spec: Field): string | undefined {
  const namespace = spec.get('destination', 'namespace').text();
  return namespace && isLiteral(namespace) && !namespace.includes('{{') && namespace !== entry.namespace
    ? namespace
    : undefined;
}

/** Gives the destination's namespace to the objects that write none. */
export function fillNamespace(resources: readonly Resource[], namespace: string): Resource[] {
  return resources.map((resource) =>
    resource.namespace === '' || resource.root.get('metadata', 'namespace').text()
      ? resource
      : { ...resource, namespace },
  );
}

/** Where an Application deploys to. */
import type { Field } from '../../manifests/field';
import { isLiteral, isPlaceholder, makePlaceholder } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { EVERY_CLUSTER } from '../deployer';

/** The name and the server of a cluster that a `clusters` generator without a selector finds. */
export const ANY_CLUSTER = makePlaceholder('any cluster');

const OWN_CLUSTER = /^(in-cluster|kubernetes\.default(\.svc(\.cluster\.local)?)?)$/;

/** Undefined for the cluster that Argo CD runs in. */
export function nameCluster(destination: Field): string | undefined {
  const name = destination.get('name').text() ?? '';
  const written =
    name && !name.includes('://') ? name : shortenServer(name || (destination.get('server').text() ?? ''));
  if (written === '' || OWN_CLUSTER.test(written)) return undefined;
  if (written === ANY_CLUSTER) return EVERY_CLUSTER;
  return isPlaceholder(written) ? written.replace(/[^\w.]+/g, '-').replace(/^[-.]+|-$/g, '') : written;
}

/** The host, and whatever else may tell two clusters apart: an unusual port, or the path that a proxy gives each. */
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
 * Undefined for Argo CD's own namespace, since what goes there is mostly more Applications.
 * @param spec That of an Application, or of the template of an ApplicationSet.
 */
export function findPodNamespace(entry: Resource, spec: Field): string | undefined {
  const namespace = spec.get('destination', 'namespace').text();
  return namespace && isLiteral(namespace) && !namespace.includes('{{') && namespace !== entry.namespace
    ? namespace
    : undefined;
}

/** The destination gives a namespace only to objects that write none. */
export function fillNamespace(resources: readonly Resource[], namespace: string): Resource[] {
  return resources.map((resource) =>
    resource.namespace === '' || resource.root.get('metadata', 'namespace').text()
      ? resource
      : { ...resource, namespace },
  );
}

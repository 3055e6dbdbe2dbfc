/** Whether a Service takes connections from anyone outside the cluster. */
import { includes, parseAddress, parseCidr, PRIVATE_RANGES } from '../../kubernetes/cidr';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { doubtUnknowns } from '../../manifests/unknown';
import type { Publication } from '../../model/services';

/** Each cloud has its own annotation for an internal load balancer, and nearly all word it in one of these ways. */
const INTERNAL_SWITCH = /internal|private|disable-public/;
const SCOPE_KEY = /(scheme|type|network)$/;
const INTERNAL_SCOPE = /^(internal|intranet|private|inner)$/i;
const RANGES_KEY = /(source|allowed-ip)-ranges$/;
const AWS = 'service.beta.kubernetes.io/aws-load-balancer';

/**
 * How a Service is open to outsiders. Undefined if it stays inside the cluster or its network, or limits its clients.
 * @param manifest The Service, or the part of a resource that an operator makes it from.
 * @param defaultType The type that an operator fills in when the spec has none.
 * @param moreAnnotations The annotations that an operator adds.
 */
export function readPublication(
  resource: Resource,
  manifest: Field,
  defaultType?: Field,
  moreAnnotations?: Field,
): Publication | undefined {
  const spec = manifest.get('spec');
  const cause = spec.get('type').exists ? spec.get('type') : defaultType;
  const type = cause?.text();
  if (!cause || (type !== 'LoadBalancer' && type !== 'NodePort')) return undefined;
  const mayBeMasked = spec.get('externalTrafficPolicy').text() !== 'Local';
  if (type === 'NodePort') return { type, cause, mayBeMasked, doubts: [] };

  const maps = [manifest.get('metadata', 'annotations'), moreAnnotations ?? []].flat();
  const annotations = maps.flatMap((map) => map.entries());
  const written = spec.get('loadBalancerSourceRanges');
  const lists = [written, ...written.items(), ...annotations.filter(({ key }) => RANGES_KEY.test(key))];
  const ranges = lists
    .flatMap((field) => field.text()?.split(',') ?? [])
    .flatMap((text) => parseCidr(text.trim()) ?? []);
  const isLimited = ranges.length > 0 && ranges.every(({ text }) => !text.endsWith('/0'));
  if (isLimited || isInternal(spec, annotations)) return undefined;
  const switches = annotations.filter(({ key }) => INTERNAL_SWITCH.test(key) || SCOPE_KEY.test(key));
  const deciding = [...maps, ...switches, ...lists, spec.get('loadBalancerClass'), spec.get('loadBalancerIP')];
  return {
    type,
    cause,
    mayBeMasked,
    doubts: doubtUnknowns(
      deciding.map(({ unknown }) => unknown),
      resource,
    ),
  };
}

function isInternal(spec: Field, annotations: readonly Field[]): boolean {
  const valueOf = (name: string): string => annotations.find(({ key }) => key === name)?.text() ?? '';
  const className = spec.get('loadBalancerClass').text() ?? '';
  // The load balancers of AWS's own controller are internal unless they are told otherwise.
  const isOfAws =
    /^(external|nlb-ip)$/.test(valueOf(`${AWS}-type`)) || /(k8s\.aws|amazonaws\.com)\/nlb$/.test(className);
  if (isOfAws && valueOf(`${AWS}-scheme`) === '') return valueOf(`${AWS}-internal`) !== 'false';
  const address = parseAddress(spec.get('loadBalancerIP').text() ?? '');
  return (
    /internal|tailscale/.test(className) ||
    (address !== undefined && PRIVATE_RANGES.some((range) => includes(range, address))) ||
    annotations.some(saysInternal)
  );
}

function saysInternal(field: Field): boolean {
  const [name, value] = [field.key.replace(/.*\//, ''), field.text() ?? ''];
  if (field.unknown) return false;
  if (SCOPE_KEY.test(name) && INTERNAL_SCOPE.test(value)) return true;
  // Other annotations with these words name a host or an address, and leave the load balancer public.
  return INTERNAL_SWITCH.test(name) && (/^(true|0\.0\.0\.0\/0)$/i.test(value) || name.endsWith('internal-subnetid'));
}

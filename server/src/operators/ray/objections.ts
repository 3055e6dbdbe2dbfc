/** What the API server accepts, and KubeRay then cannot run. */
import { describeRequirement, satisfies } from '../../kubernetes/selector';
import { isLiteral } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Dormancy, Objection } from '../../model/prediction';
import type { Service } from '../../model/services';
import { nativePolicyField } from './native-policy';
import { closedGate, type Installation } from './operator';
import { historyCollector } from './pods';
import { portOf } from './ports';
import { dashboardPort } from './services';
import { sinceV1, type Cluster } from './spec';

const LONGEST_NAMES = new Map([
  ['RayCluster', 53],
  ['RayJob', 47],
  ['RayService', 47],
  ['RayCronJob', 36],
]);

export function nameObjections(resource: Resource): Objection[] {
  const { kind, name } = resource;
  const longest = LONGEST_NAMES.get(kind) ?? Infinity;
  if (!isLiteral(name) || (name.length <= longest && !/^\d|\./.test(name))) return [];
  const message = `KubeRay creates no pods for a ${kind} unless its name starts with a letter, has no dot, and has at most ${longest} characters.`;
  return [{ severity: 'warning', at: nameSpan(resource), message }];
}

export function headObjections({ head, codeFlare }: Cluster, pods: PodGroup, service: Service): Objection[] {
  const objections = (service.selector?.requirements ?? []).flatMap((requirement): Objection[] => {
    const origin = pods.labels.get(requirement.key)?.origin ?? '';
    if (typeof origin === 'string' || satisfies(requirement, pods.labels) !== 'no') return [];
    const message = `The head Service selects ${describeRequirement(requirement)}, so with this label it has no endpoints.`;
    return [{ severity: 'info', at: origin.span, message }];
  });
  const ingress = head.field.get('enableIngress');
  if (codeFlare && ingress.boolean() === true) {
    objections.push({
      severity: 'warning',
      at: ingress.span,
      message: 'CodeFlare rejects a cluster with enableIngress.',
    });
  }
  return objections;
}

/** No policy can make up for these, and they look just like a blocked dashboard. */
export function dashboardObjections(cluster: Cluster, service: Service): Objection[] {
  const { head, resource } = cluster;
  const declared = head.container.get('ports');
  if (!isLiteral(JSON.stringify(declared.json() ?? ''))) return [];
  const [dialled, listening] = [dashboardPort(service)?.target, portOf(head, 'dashboard-port')];
  const stalls = `so the ${resource.kind} stalls whatever the policies say`;
  if (dialled === undefined) {
    const message = `Declaring a port drops the default ones, and none is named "dashboard", ${stalls}.`;
    return [{ severity: 'info', at: declared.keySpan, message }];
  }
  if (typeof dialled === 'string' || listening === undefined || dialled === listening) return [];
  const message = `The dashboard listens on port ${listening}, but KubeRay calls the port named "dashboard", ${dialled}, ${stalls}.`;
  return [{ severity: 'info', at: (declared.exists ? declared : head.field.get('rayStartParams')).keySpan, message }];
}

export function closedGateOf(cluster: Cluster): Dormancy | undefined {
  const { resource, spec, operator } = cluster;
  const gated = {
    RayClusterNetworkPolicy: nativePolicyField(cluster),
    RayClusterMTLS: sinceV1(resource, spec.get('tlsOptions')),
    RayClusterHistoryServer: historyCollector(cluster),
  };
  return Object.entries(gated).reduce(
    (found, [gate, field]) => found ?? (field && dormancy(operator, gate, field.keySpan)),
    closedKindGate(resource, operator),
  );
}

export function closedKindGate(resource: Resource, operator: Installation | undefined): Dormancy | undefined {
  return resource.kind === 'RayCronJob' ? dormancy(operator, 'RayCronJob', resource.root.get('kind').span) : undefined;
}

function dormancy(operator: Installation | undefined, gate: string, at: Dormancy['at']): Dormancy | undefined {
  const evidence = closedGate(operator, gate);
  return (
    evidence && { at, evidence, reason: `KubeRay creates no pods for this while its feature gate ${gate} is off.` }
  );
}

/** What the API server accepts, and KubeRay then cannot run. */
import { describeRequirement, satisfies } from '../../kubernetes/selector';
import type { Problem } from '../../kubernetes/validation';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Dormancy } from '../../model/model';
import type { Service } from '../../model/services';
import { isBefore } from '../installation';
import { findNativePolicyField } from './native-policy';
import { findClosedGate, type KubeRayInstallation } from './operator';
import { findHistoryCollector } from './pods';
import { findPort } from './ports';
import { findEmbeddedStorage } from './redis';
import { findLaterField, FIRST_RELEASES, shortensNames, type ManagedResource } from './releases';
import { findDashboardPort } from './services';
import type { RayCluster } from './spec';

const LONGEST_NAMES = new Map([
  ['RayCluster', 53],
  ['RayJob', 47],
  ['RayService', 47],
  ['RayCronJob', 36],
]);

/**
 * The longest name of each kind before KubeRay 1.4, which checks none. The cluster's name has to fit a label, with
 * `-raycluster-` and five more characters.
 */
const LONGEST_OLD_NAMES = new Map([
  ['RayCluster', 63],
  ['RayJob', 46],
  ['RayService', 46],
]);

/** The fields that protect a cluster, and what it lacks when the operator drops one. */
const PROTECTIONS = [
  ['networkPolicy', 'creates no policy'],
  ['tlsOptions', 'sets up no TLS'],
  ['authOptions', 'sets up no tokens'],
] as const;

export function findNameProblems(managed: ManagedResource): Problem[] {
  const { kind, name } = managed.resource;
  const isOld = shortensNames(managed);
  const longest = (isOld ? LONGEST_OLD_NAMES : LONGEST_NAMES).get(kind) ?? Infinity;
  if (!isLiteral(name) || (name.length <= longest && !(isOld ? /\./ : /^\d|\./).test(name))) return [];
  const demands = isOld ? 'has no dot' : 'starts with a letter, has no dot,';
  const message = `KubeRay ${isOld ? 'before 1.4' : '1.4 or later'} creates no pods for a ${kind} unless its name ${demands} and has at most ${longest} characters.`;
  return [{ severity: 'warning', at: getNameSpan(managed.resource), message }];
}

export function findReleaseProblems({ operator, spec }: RayCluster): Problem[] {
  const version = operator?.version;
  if (!version) return [];
  return PROTECTIONS.filter(([key]) => isBefore(version, FIRST_RELEASES[key]) && spec.get(key).exists).map(
    ([key, loss]) => ({
      severity: 'warning',
      at: spec.get(key).keySpan,
      message: `${key} needs KubeRay ${FIRST_RELEASES[key].join('.')} or later. The operator in the workspace is ${version.join('.')}, which ${loss} for it.`,
    }),
  );
}

export function findHeadProblems({ head, codeFlare }: RayCluster, pods: PodGroup, service: Service): Problem[] {
  const problems = (service.selector?.requirements ?? []).flatMap((requirement): Problem[] => {
    const origin = pods.labels.get(requirement.key)?.origin ?? '';
    if (typeof origin === 'string' || satisfies(requirement, pods.labels) !== 'no') return [];
    const message = `The head Service selects ${describeRequirement(requirement)}, so with this label it has no endpoints.`;
    return [{ severity: 'info', at: origin.span, message }];
  });
  const ingress = head.field.get('enableIngress');
  if (codeFlare && ingress.boolean() === true) {
    problems.push({
      severity: 'warning',
      at: ingress.span,
      message: 'CodeFlare rejects a cluster with enableIngress.',
    });
  }
  return problems;
}

/** Mistakes in the dashboard's port. They look just like a blocked dashboard, and no policy can make up for them. */
export function findDashboardProblems(cluster: RayCluster, service: Service): Problem[] {
  const { head, resource } = cluster;
  const declared = head.container.get('ports');
  if (!isLiteral(JSON.stringify(declared.json() ?? ''))) return [];
  const [dialled, listening] = [findDashboardPort(service)?.target, findPort(head, 'dashboard-port')];
  const stalls = `so the ${resource.kind} stalls whatever the policies say`;
  if (dialled === undefined) {
    const message = `Declaring a port drops the default ones, and none is named "dashboard", ${stalls}.`;
    return [{ severity: 'info', at: declared.keySpan, message }];
  }
  if (typeof dialled === 'string' || listening === undefined || dialled === listening) return [];
  const message = `The dashboard listens on port ${listening}, but KubeRay calls the port named "dashboard", ${dialled}, ${stalls}.`;
  return [{ severity: 'info', at: (declared.exists ? declared : head.field.get('rayStartParams')).keySpan, message }];
}

export function findDormancy(cluster: RayCluster): Dormancy | undefined {
  const { resource, spec, operator } = cluster;
  const gated = {
    RayClusterNetworkPolicy: findNativePolicyField(cluster),
    RayClusterMTLS: findLaterField(cluster, spec, 'tlsOptions'),
    GCSFaultToleranceEmbeddedStorage: findEmbeddedStorage(cluster),
    RayClusterHistoryServer: findHistoryCollector(cluster),
  };
  return Object.entries(gated).reduce(
    (found, [gate, field]) => found ?? (field && makeDormancy(operator, gate, field.keySpan)),
    findClosedKindGate(resource, operator),
  );
}

export function findClosedKindGate(
  resource: Resource,
  operator: KubeRayInstallation | undefined,
): Dormancy | undefined {
  return resource.kind === 'RayCronJob'
    ? makeDormancy(operator, 'RayCronJob', resource.root.get('kind').span)
    : undefined;
}

function makeDormancy(
  operator: KubeRayInstallation | undefined,
  gate: string,
  at: Dormancy['at'],
): Dormancy | undefined {
  const evidence = findClosedGate(operator, gate);
  return (
    evidence && { at, evidence, reason: `KubeRay creates no pods for this while its feature gate ${gate} is off.` }
  );
}

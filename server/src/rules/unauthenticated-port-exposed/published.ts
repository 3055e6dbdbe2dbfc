/** Ports that run code, and to which a Service or a route leads callers from outside the cluster. */
import type { Report } from '../../checking/rule';
import { PortSet } from '../../kubernetes/ports';
import type { Doubt } from '../../manifests/doubt';
import { getNameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { NODES } from '../../model/platform';
import { findTargetPortOn, type Publication, type Service } from '../../model/services';
import { onCondition } from '../../reachability/access';
import { findBlockades } from '../../reachability/blockades';
import { computeAccessByDefault, computeCallerAccess, type AdmittingRule } from '../../reachability/query';
import { PASSER_BY } from '../../reachability/strangers';
import { capitalise } from '../../util/words';
import { describeExposure } from './exposure';

/**
 * @param ports The ports of the group that run code for anyone.
 * @param admissions Rules that are reported already, and that a Service only makes worse.
 */
export function reportPublished(
  group: PodGroup,
  ports: PortSet,
  admissions: readonly AdmittingRule[],
  model: Model,
): Report[] {
  const reported = PortSet.union(
    admissions.flatMap(({ caller, access }) => (caller.kind === 'address' ? access.possible : [])),
  );
  const byServices = model.listServices(group, { onlyPublished: true }).flatMap((service) => {
    if (!service.publication || !model.listBackends(service).includes(group)) return [];
    const targets = service.ports.map((port) => PortSet.of(findTargetPortOn(group, port) ?? 0, port.protocol));
    const published = PortSet.union(targets).intersect(ports).subtract(reported);
    return reportService(service, service.publication, group, published, model);
  });
  return [...byServices, ...reportRoutes(group, ports, model)];
}

function reportService(
  service: Service,
  publication: Publication,
  group: PodGroup,
  ports: PortSet,
  model: Model,
): Report[] {
  const { type, cause, mayBeMasked } = publication;
  const direct = computeAccessByDefault(model, PASSER_BY, group, ports);
  const isDirect = !direct.access.possible.isEmpty;
  if (!isDirect && !mayBeMasked) return [];
  const masking: Doubt = {
    cause: `Policies may see a node in place of the clients of Service "${service.name}", and they admit nodes.`,
    remedy: 'Set externalTrafficPolicy to Local.',
    at: cause.span,
  };
  const entry = isDirect
    ? direct
    : { access: onCondition('unknown', computeCallerAccess(model, NODES, group, ports).access), doubts: [masking] };
  if (entry.access.possible.isEmpty) return [];
  const { what, harm, severity, doubts = [] } = describeExposure(group, entry);
  const whom = type === 'NodePort' ? 'whoever can reach a node' : 'every address';
  const remedy =
    type === 'NodePort' ? 'Use a ClusterIP Service' : 'Make the load balancer internal, set loadBalancerSourceRanges';
  const verb = entry.access.sure.isEmpty ? 'may publish' : 'publishes';
  return [
    {
      severity,
      message: `${type} Service "${service.name}" ${verb} ${what} to ${whom}. ${harm} ${remedy}, or turn on authentication.`,
      at: cause.span,
      about: 'published',
      doubts: [...doubts, ...publication.doubts],
      exposed: { pods: group, isIsolated: !isDirect },
      related: [{ at: getNameSpan(group.resource), message: 'The Service leads to these pods.' }],
    },
  ];
}

function reportRoutes(group: PodGroup, ports: PortSet, model: Model): Report[] {
  return model.listFlowsAt(group.resource).flatMap((flow): Report | [] => {
    const { to, route, evidence } = flow;
    const routed = to === group && route !== undefined ? flow.ports.intersect(ports) : PortSet.NONE;
    if (routed.isEmpty || findBlockades(model, flow).length > 0) return [];
    const { what } = describeExposure(group, { access: { sure: routed, possible: routed }, doubts: [] });
    return {
      severity: 'info',
      message: `${capitalise(route ?? '')} publishes ${what}. Unless its proxy authenticates callers, whoever reaches it can run code in the job.`,
      at: evidence,
      about: 'routed',
      related: [{ at: getNameSpan(group.resource), message: 'It leads to these pods.' }],
    };
  });
}

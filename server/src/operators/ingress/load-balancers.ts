import { parseCidrs } from '../../kubernetes/cidr';
import type { Field } from '../../manifests/field';
import type { Address } from '../../model/endpoints';
import { markInferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeAddress, NODES } from '../../model/platform';
import { isUnguarded } from '../../model/ports';
import { isForMetrics, type Service } from '../../model/services';
import { awaitsOutsiders, listExposedBackends, makeExposureNeed, type Backend } from '../../traffic/backends';
import type { Adapter } from '../system';
import { readPublication } from './publication';

const OUTSIDE_CLIENTS = makeAddress('outside clients');
const MASKING = '\nNodes put their own address on it, so only loadBalancerSourceRanges can limit its clients.';

/** Adds the flows from outside, and whether anyone may send them, to what an adapter predicts for a Service. */
export function withLoadBalancer(adapter: Adapter): Adapter {
  return (resource, context) => {
    const prediction = adapter(resource, context);
    const { services = [], flows } = prediction;
    const outside = (model: Model): Flow[] =>
      services.flatMap((service) => predictLoadBalancerFlows(service, resource.root.get('spec'), model));
    const publication = readPublication(resource, resource.root);
    return {
      ...prediction,
      services: publication ? services.map((service) => ({ ...service, publication })) : services,
      flows: (model) => [...(flows?.(model) ?? []), ...outside(model)],
    };
  };
}

/**
 * The flows through a Service, if it is a LoadBalancer or a NodePort.
 * @param defaultType The type that an operator fills in when the spec has none.
 */
export function predictLoadBalancerFlows(service: Service, spec: Field, model: Model, defaultType?: Field): Flow[] {
  const type = spec.get('type').exists ? spec.get('type') : defaultType;
  if (type?.text() === 'NodePort') return predictNodePortFlows(service, type, model);
  if (type?.text() !== 'LoadBalancer') return [];
  const entrance = `LoadBalancer Service "${service.name}"`;
  const ranges = parseCidrs(spec.get('loadBalancerSourceRanges').texts());
  const clients: Address[] =
    ranges.length > 0 ? ranges.map((range) => makeAddress(`clients in ${range.text}`, [range])) : [OUTSIDE_CLIENTS];
  // Unless traffic stays on the node where it arrives, policies may see that node's address in place of the client's.
  const mayBeMasked = spec.get('externalTrafficPolicy').text() !== 'Local';
  return listPublishedBackends(service, model).flatMap(({ group: to, ports, isIncidental, runsAnyonesCode }) => {
    // A rule for all addresses covers the nodes too, but is never written for a port that runs anyone's code.
    const namesNodes = mayBeMasked && (ranges.length > 0 || runsAnyonesCode);
    const reason = `Traffic from outside arrives through ${entrance}.${namesNodes ? MASKING : ''}`;
    const need = makeExposureNeed(entrance, reason);
    return clients.map((from) => ({
      from,
      to,
      ports,
      need: isIncidental ? markInferred(need, 'hint') : need,
      resource: service.resource,
      evidence: type.span,
      ...(namesNodes && {
        alternatives: [{ from: NODES, to, ports }],
        admitAs: [...from.admittedAs, ...NODES.admittedAs],
      }),
    }));
  });
}

/** The flows through a NodePort. They are only inferred, as many are for development and closed on purpose. */
function predictNodePortFlows(service: Service, type: Field, model: Model): Flow[] {
  const entrance = `NodePort Service "${service.name}"`;
  const need = makeExposureNeed(entrance, `Traffic from outside arrives through ${entrance}.`);
  return listPublishedBackends(service, model)
    .filter(({ runsAnyonesCode }) => !runsAnyonesCode)
    .map(({ group: to, ports, isIncidental }) => ({
      from: OUTSIDE_CLIENTS,
      to,
      ports,
      need: markInferred(need, isIncidental ? 'hint' : 'info'),
      resource: service.resource,
      evidence: type.span,
    }));
}

interface PublishedBackend extends Backend {
  /** The port is for metrics or health checks, and is published only because it shares a Service with others. */
  readonly isIncidental: boolean;
  readonly runsAnyonesCode: boolean;
}

function listPublishedBackends(service: Service, model: Model): PublishedBackend[] {
  return service.ports.flatMap((port) => {
    const isIncidental =
      service.ports.length > 1 && (isForMetrics(service, port) || /status|health|monitor/.test(port.name ?? ''));
    // An operator lists every port of the pods, and only those for outsiders are meant to be used.
    return listExposedBackends(service, port, model)
      .filter((backend) => port.field !== undefined || awaitsOutsiders(backend))
      .map((backend) => ({
        ...backend,
        isIncidental,
        runsAnyonesCode: backend.group.listeners.some((each) => each.port === backend.port && isUnguarded(each)),
      }));
  });
}

import { cidrs } from '../../kubernetes/cidr';
import type { Field } from '../../manifests/field';
import type { Address } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import { isUnguarded } from '../../model/listeners';
import type { Model } from '../../model/model';
import { address, NODES } from '../../model/platform';
import type { Service } from '../../model/services';
import type { Adapter } from '../system';
import { awaitsOutsiders, exposedBackends, exposureNeed } from './exposure';
import { readPublication } from './publication';

const MASKING = '\nNodes put their own address on it, so only loadBalancerSourceRanges can limit its clients.';

/** Adds the flows from outside, and whether anyone may send them, to what an adapter predicts for a Service. */
export function withLoadBalancer(adapter: Adapter): Adapter {
  return (resource, context) => {
    const prediction = adapter(resource, context);
    const { services = [], flows } = prediction;
    const outside = (model: Model): Flow[] =>
      services.flatMap((service) => loadBalancerFlows(service, resource.root.get('spec'), model));
    const publication = readPublication(resource, resource.root);
    return {
      ...prediction,
      services: publication ? services.map((service) => ({ ...service, publication })) : services,
      flows: (model) => [...(flows?.(model) ?? []), ...outside(model)],
    };
  };
}

/**
 * The flows through a Service, if it is a LoadBalancer that leads to a job.
 * @param defaultType The type that an operator fills in when the spec has none.
 */
export function loadBalancerFlows(service: Service, spec: Field, model: Model, defaultType?: Field): Flow[] {
  const type = spec.get('type').exists ? spec.get('type') : defaultType;
  if (type?.text() !== 'LoadBalancer') return [];
  const entrance = `LoadBalancer Service "${service.name}"`;
  const ranges = cidrs(spec.get('loadBalancerSourceRanges').texts());
  const clients: Address[] =
    ranges.length > 0
      ? ranges.map((range) => address(`clients in ${range.text}`, [range]))
      : [address('outside clients')];
  // Unless traffic stays on the node where it arrives, policies may see that node's address in place of the client's.
  const mayBeMasked = spec.get('externalTrafficPolicy').text() !== 'Local';
  // An operator lists every port of the pods, and only those for outsiders are meant to be used.
  const backends = service.ports.flatMap((port) =>
    exposedBackends(service, port, model).filter((backend) => port.field !== undefined || awaitsOutsiders(backend)),
  );
  return backends.flatMap(({ group: to, ports, port }) => {
    const runsAnyonesCode = to.listeners.some((each) => each.port === port && isUnguarded(each));
    // A rule for all addresses covers the nodes too, but is never written for a port that runs anyone's code.
    const namesNodes = mayBeMasked && (ranges.length > 0 || runsAnyonesCode);
    const reason = `Traffic from outside arrives through ${entrance}.${namesNodes ? MASKING : ''}`;
    return clients.map((from) => ({
      from,
      to,
      ports,
      need: exposureNeed(entrance, reason),
      resource: service.resource,
      evidence: type.span,
      ...(namesNodes && {
        alternatives: [{ from: NODES, to, ports }],
        admitAs: [...from.admittedAs, ...NODES.admittedAs],
      }),
    }));
  });
}

/** Flows that many systems have in common. */
import type { PortSet } from '../../kubernetes/ports';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { apiServer, apiServerPorts } from '../../model/platform';
import { operatorPods } from '../operator-pods';
import type { SystemIdentity } from '../system';

export function apiServerFlow(from: PodGroup, need: Omit<Need, 'kind'>, evidence: Span, { config }: Model): Flow {
  return {
    from,
    to: apiServer(config),
    ports: apiServerPorts(config),
    anyPort: config.cluster?.apiServer?.ports === undefined,
    need: { ...need, kind: 'api-server' },
    resource: from.resource,
    evidence,
  };
}

/** From a system's operator, wherever it runs, to a pod group that it polls. */
export function operatorFlows(
  system: SystemIdentity,
  { to, ports }: { readonly to: PodGroup; readonly ports: PortSet },
  need: Omit<Need, 'kind'>,
  evidence: Span,
  model: Model,
): Flow[] {
  const { resource } = to;
  const operatorNeed: Need = { ...need, kind: 'operator' };
  return operatorPods(system, resource, model).map((from) => ({
    from,
    to,
    ports,
    need: operatorNeed,
    resource,
    evidence,
  }));
}

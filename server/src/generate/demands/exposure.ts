/** Keeps ports that run code from being opened to everyone, whatever asks for it. */
import type { Endpoint, Listener, Listening } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import { PLUGIN_PROXY } from '../../model/platform';
import { computeListenerPorts, describeListener } from '../../model/ports';
import type { PeerSpec } from '../../policy/specs';
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { draftRules } from '../drafts/rule-drafts';
import type { SharedModel } from '../scope';
import { admitsAnyNamespace, selectsEverything } from './confinement';

export interface GuardedDemands {
  readonly demands: readonly Demand[];
  readonly notes: readonly string[];
}

interface ExposedDemand {
  readonly source: string;
  readonly exposed: readonly Listener[];
  /** The demand gets no rule. */
  readonly isWithheld: boolean;
}

const PROXY_NOTE = `Left closed for ${PLUGIN_PROXY.id}, which no NetworkPolicy can name. Admit it in a policy of the plugin's own kind, or generate in that dialect.`;

export function withoutExposure(
  demands: readonly Demand[],
  subjects: readonly Listening[],
  model: SharedModel,
): GuardedDemands {
  const dangerous = new Map<Endpoint, readonly Listener[]>(subjects.map((pods) => [pods, model.unguardedOf(pods)]));
  const exposures: ExposedDemand[] = [];
  const named = demands.filter(({ from }) => from !== PLUGIN_PROXY);
  const kept = named.flatMap((demand) => {
    const exposed = dangerous.get(demand.to)?.filter(({ port }) => demand.ports.has(port)) ?? [];
    if (exposed.length === 0 || demand.need.kind === 'job') return demand;
    const isWithheld = admitsEveryone(demand, model);
    if (isWithheld || demand.from.kind === 'address') exposures.push({ source: demand.from.id, exposed, isWithheld });
    const ports = isWithheld ? demand.ports.subtract(computeListenerPorts(exposed)) : demand.ports;
    return ports.isEmpty ? [] : isWithheld ? { ...demand, ports } : demand;
  });
  const alike = groupBy(exposures, ({ source, isWithheld }) => JSON.stringify([source, isWithheld]));
  return {
    demands: kept,
    notes: [...Array.from(alike.values(), describeExposures), ...(named.length < demands.length ? [PROXY_NOTE] : [])],
  };
}

function describeExposures(same: readonly [ExposedDemand, ...ExposedDemand[]]): string {
  const [{ source, isWithheld }] = same;
  const names = formatList(unique(same.flatMap(({ exposed }) => exposed.map(describeListener))));
  if (!isWithheld) return `Turn on authentication: ${source} can run code through ${names}, as the manifests ask.`;
  return (
    `Left closed: ${names} for ${source}. Only a rule for everyone would admit that, and whoever connects ` +
    'can run code. Turn on authentication, or add a rule that names the source.'
  );
}

function admitsEveryone(demand: Demand, model: SharedModel): boolean {
  return draftRules([demand], 'ingress', model).some(({ peers }) => peers.length === 0 || peers.some(isEveryone));
}

function isEveryone(peer: PeerSpec): boolean {
  if (peer.ipBlock) return peer.ipBlock.cidr.endsWith('/0');
  return admitsAnyNamespace(peer) && selectsEverything(peer.podSelector ?? {});
}

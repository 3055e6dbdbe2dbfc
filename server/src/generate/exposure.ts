/** Keeps ports that run code from being opened to everyone, whatever asks for it. */
import { type Endpoint, type Listener, type Listening } from '../model/endpoints';
import type { Demand } from '../model/flows';
import { describeListener, isUnguarded, listenerPorts } from '../model/listeners';
import type { Model } from '../model/model';
import type { PeerSpec, SelectorSpec } from '../policy/specs';
import { groupBy, unique } from '../util/collections';
import { listed } from '../util/words';
import { draftRules } from './rule-drafts';

export interface Guarded {
  readonly demands: readonly Demand[];
  readonly notes: readonly string[];
}

interface Exposure {
  readonly source: string;
  readonly exposed: readonly Listener[];
  /** It gets no rule. */
  readonly isWithheld: boolean;
}

export function withoutExposure(demands: readonly Demand[], subjects: readonly Listening[], model: Model): Guarded {
  const dangerous = new Map<Endpoint, Listener[]>(subjects.map((pods) => [pods, pods.listeners.filter(isUnguarded)]));
  const exposures: Exposure[] = [];
  const kept = demands.flatMap((demand) => {
    const exposed = dangerous.get(demand.to)?.filter(({ port }) => demand.ports.has(port)) ?? [];
    if (exposed.length === 0 || demand.need.kind === 'job') return demand;
    const isWithheld = admitsEveryone(demand, model);
    if (isWithheld || demand.from.kind === 'address') exposures.push({ source: demand.from.id, exposed, isWithheld });
    const ports = isWithheld ? demand.ports.subtract(listenerPorts(exposed)) : demand.ports;
    return ports.isEmpty ? [] : isWithheld ? { ...demand, ports } : demand;
  });
  const alike = groupBy(exposures, ({ source, isWithheld }) => JSON.stringify([source, isWithheld]));
  return { demands: kept, notes: Array.from(alike.values(), describeExposures) };
}

function describeExposures(same: readonly [Exposure, ...Exposure[]]): string {
  const [{ source, isWithheld }] = same;
  const names = listed(unique(same.flatMap(({ exposed }) => exposed.map(describeListener))));
  if (!isWithheld) return `Turn on authentication: ${source} can run code through ${names}, as the manifests ask.`;
  return (
    `Left closed: ${names} for ${source}. Only a rule for everyone would admit that, and whoever connects ` +
    'can run code. Turn on authentication, or add a rule that names the source.'
  );
}

function admitsEveryone(demand: Demand, model: Model): boolean {
  return draftRules([demand], 'ingress', model).some(({ peers }) => peers.length === 0 || peers.some(isEveryone));
}

function isEveryone({ namespaceSelector, podSelector = {}, ipBlock }: PeerSpec): boolean {
  if (ipBlock) return ipBlock.cidr.endsWith('/0');
  return namespaceSelector !== undefined && isEmpty(namespaceSelector) && isEmpty(podSelector);
}

function isEmpty({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 0;
}

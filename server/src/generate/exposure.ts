/** Keeps ports that run code from being opened to everyone, whatever asks for it. */
import type { Endpoint, Listener, Listening, PeerSpec, SelectorSpec } from '../model/endpoints';
import type { Demand } from '../model/flows';
import { describeListener, isUnguarded, listenerPorts } from '../model/listeners';
import type { Model } from '../model/model';
import { listed } from '../util/words';
import { draftRules } from './rule-drafts';

export interface Guarded {
  readonly demands: readonly Demand[];
  readonly notes: readonly string[];
}

export function withoutExposure(demands: readonly Demand[], subjects: readonly Listening[], model: Model): Guarded {
  const dangerous = new Map<Endpoint, Listener[]>(subjects.map((pods) => [pods, pods.listeners.filter(isUnguarded)]));
  const notes: string[] = [];
  const kept = demands.flatMap((demand) => {
    const exposed = dangerous.get(demand.to)?.filter(({ port }) => demand.ports.has(port)) ?? [];
    if (exposed.length === 0 || demand.need.kind === 'job') return demand;
    const names = listed(exposed.map(describeListener));
    if (!admitsEveryone(demand, model)) {
      if (demand.from.kind === 'address') {
        notes.push(`Turn on authentication: ${demand.from.id} can run code through ${names}, as the manifests ask.`);
      }
      return demand;
    }
    notes.push(
      `Left closed: ${names} for ${demand.from.id}. Only a rule for everyone would admit that, and whoever connects ` +
        'can run code. Turn on authentication, or add a rule that names the source.',
    );
    const ports = demand.ports.subtract(listenerPorts(exposed));
    return ports.isEmpty ? [] : { ...demand, ports };
  });
  return { demands: kept, notes };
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

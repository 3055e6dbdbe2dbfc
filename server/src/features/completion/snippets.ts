import { selectorsFor } from '../../generate/selectors';
import { toLabelMap } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Value } from '../../manifests/edits/edit';
import { describeResource, typeOf } from '../../manifests/resource';
import { type PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { apiServer, dnsServers } from '../../model/platform';
import { printPorts, readAsWritten, STANDARD_TYPE } from '../../policy/dialects';
import { DIRECTIONS, type Direction } from '../../policy/policy';
import { namespaceSpec, selectorSpec, type PeerSpec } from '../../policy/specs';
import { unique } from '../../util/collections';
import { governedBy } from '../policy-rules';
import { endsWith, type Site } from './suggestion';

const MOST_JOBS = 5;
/** What controller-runtime listens on unless it is told otherwise. */
const USUAL_WEBHOOK_PORT = 9443;

export interface Snippet {
  readonly label: string;
  readonly detail: string;
  readonly value: Value;
  /** A value in it that the user will want to replace. */
  readonly blank?: string;
}

/** For a document that is still empty. */
export function policySnippets(model: Model): Snippet[] {
  const blank = 'my-namespace';
  const denyAll = (spec: Record<string, Value>): Value => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'default-deny', namespace: blank },
    spec: { podSelector: {}, ...spec },
  });
  return [
    {
      label: 'default-deny',
      detail: 'Deny all ingress in a namespace',
      value: denyAll({ policyTypes: ['Ingress'] }),
      blank,
    },
    {
      label: 'default-deny-egress',
      detail: 'Deny all ingress and egress in a namespace, except DNS',
      value: denyAll({ policyTypes: ['Ingress', 'Egress'], egress: dnsRules(model) }),
      blank,
    },
  ];
}

/** For a rule of a NetworkPolicy that is still empty. */
export function ruleSnippets({ field, role, resource, model, brackets, hasColon }: Site): Snippet[] {
  const isNewItem = typeof field.step === 'number' && !field.exists;
  const direction = DIRECTIONS.find((each) => endsWith(isNewItem ? field.parent : field, 'spec', each));
  if (typeOf(resource) !== STANDARD_TYPE || !direction || role !== 'key' || hasColon || brackets === 'map') return [];
  const groups = readAsWritten(resource, model.objects)
    .flatMap((policy) => governedBy(policy, model))
    .map(({ target }) => target);
  const dns = dnsRules(model).map((value) => ({ label: 'allow-dns', detail: 'Allow lookups in cluster DNS', value }));
  const snippets = [
    ...ownTraffic(groups, direction, model),
    ...(direction === 'egress' ? dns : [webhookPort(groups, model)]),
  ];
  return isNewItem ? snippets : snippets.map((snippet) => ({ ...snippet, value: [snippet.value] }));
}

function dnsRules({ config }: Model): Value[] {
  return dnsServers(config)
    .slice(0, 1)
    .map(({ endpoint, port }) => {
      const ports = printPorts(PortSet.of(port, 'UDP').union(PortSet.of(port)));
      if (endpoint.kind === 'address') return { to: endpoint.admittedAs, ports };
      const podSelector = selectorSpec(toLabelMap(endpoint.labels.all.filter(({ optional }) => !optional)));
      return { to: [{ namespaceSelector: namespaceSpec(endpoint.namespace), podSelector }], ports };
    });
}

/** One for each job that the policy selects, or else one to fill in. */
function ownTraffic(groups: readonly PodGroup[], direction: Direction, model: Model): Snippet[] {
  const snippet = (whose: string, peers: readonly PeerSpec[], blank?: string): Snippet => ({
    label: 'allow-job-traffic',
    detail: `Allow traffic among the pods of ${whose}`,
    value: { [direction === 'ingress' ? 'from' : 'to']: peers },
    blank,
  });
  const jobs = unique(groups.map(({ resource }) => resource)).filter((job) => model.predictionOf(job)?.isJob);
  const known = jobs.slice(0, MOST_JOBS).flatMap((job) => {
    const selections = selectorsFor(model.podsOf(job), model);
    if (selections.length === 0 || selections.some(({ edits }) => edits.length > 0)) return [];
    const peers = selections.map(({ labels }) => ({ podSelector: selectorSpec(labels) }));
    return [snippet(describeResource(job), peers)];
  });
  return known.length > 0 ? known : [snippet('a job', [{ podSelector: selectorSpec({ app: 'my-job' }) }], 'my-job')];
}

function webhookPort(groups: readonly PodGroup[], model: Model): Snippet {
  const served = PortSet.union(
    groups.flatMap((group) =>
      model
        .flowsAt(group.resource)
        .flatMap(({ need, to, ports }) => (need.kind === 'webhook' && to === group ? [ports] : [])),
    ),
  );
  const { admittedAs } = apiServer(model.config);
  return {
    label: 'allow-webhook-port',
    detail: 'Let the API server, which is not a pod, call a webhook',
    value: {
      from: admittedAs.length > 0 ? admittedAs : undefined,
      ports: printPorts(served.isEmpty ? PortSet.of(USUAL_WEBHOOK_PORT) : served),
    },
    blank: served.isEmpty ? String(USUAL_WEBHOOK_PORT) : undefined,
  };
}

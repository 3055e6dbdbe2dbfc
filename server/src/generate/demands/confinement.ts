/** Anyone who can create a pod can give it any label, so a port that runs code is only opened to named namespaces. */
import { PortSet } from '../../kubernetes/ports';
import { isPodGroup, type Pods } from '../../model/endpoints';
import { findTunnelPortBetween } from '../../model/mesh';
import { computeListenerPorts } from '../../model/ports';
import { makeNamespacesSpec, type PeerSpec, type SelectorSpec } from '../../policy/specs';
import { unique } from '../../util/collections';
import { formatList } from '../../util/words';
import type { RuleDraft } from '../drafts/rule-drafts';
import type { SharedModel } from '../scope';

/** Where proxies are usually installed, by a key or a value of the labels that select them. */
const PROXY_NAMESPACES: ReadonlyMap<string, readonly string[]> = new Map([
  ['ingress-nginx', ['ingress-nginx']],
  ['nginx-ingress', ['nginx-ingress']],
  ['traefik', ['traefik', 'kube-system']],
  ['haproxy-ingress', ['ingress-controller']],
  ['kubernetes-ingress', ['haproxy-controller']],
  ['ingressgateway', ['istio-system', 'istio-ingress']],
  ['istio', ['istio-system', 'istio-ingress']],
  ['gateway.envoyproxy.io/owning-gateway-name', ['envoy-gateway-system']],
]);

/** The rule, split so that its peers from any namespace keep only the ports that run no code. */
export function confineRule(rule: RuleDraft, model: SharedModel): RuleDraft[] {
  const unplaced = rule.direction === 'ingress' ? rule.peers.filter(admitsAnyNamespace) : [];
  if (unplaced.length === 0) return [rule];
  const harmless = rule.ports.subtract(
    PortSet.union(rule.subjects.map((pods) => computePortsRunningCode(pods, model))),
  );
  const dangerous = rule.ports.subtract(harmless);
  const confined = {
    ...rule,
    ports: dangerous,
    peers: rule.peers.map((peer) => (unplaced.includes(peer) ? confineToUsualNamespaces(peer) : peer)),
    assumptions: [...rule.assumptions, ...unique(unplaced.map(describeAssumption))],
  };
  return [confined, { ...rule, ports: harmless }].filter(({ ports }) => !ports.isEmpty);
}

export function admitsAnyNamespace({ namespaceSelector }: PeerSpec): boolean {
  return namespaceSelector !== undefined && selectsEverything(namespaceSelector);
}

export function selectsEverything({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 0;
}

/** The ports on which pods run anyone's code. That includes the tunnel of a mesh, which leads to every port. */
function computePortsRunningCode(pods: Pods, model: SharedModel): PortSet {
  const ports = computeListenerPorts(model.unguardedOf(pods));
  const tunnel = !ports.isEmpty && isPodGroup(pods) ? findTunnelPortBetween(pods, pods) : undefined;
  return tunnel === undefined ? ports : ports.union(PortSet.of(tunnel));
}

function confineToUsualNamespaces({ podSelector = {} }: PeerSpec): PeerSpec {
  const usual = listProxyNamespaces(podSelector);
  return usual.length > 0 ? { namespaceSelector: makeNamespacesSpec(usual), podSelector } : { podSelector };
}

function describeAssumption({ podSelector = {} }: PeerSpec): string {
  const usual = listProxyNamespaces(podSelector).map((namespace) => `"${namespace}"`);
  return usual.length > 0
    ? `This port runs code, so the proxy is only admitted from namespace ${formatList(usual, 'or', Infinity)}. ` +
        'If it runs elsewhere, set peers.ingress.namespace in .jobnet.yaml, or the namespace of its chart.'
    : 'This port runs code, so a caller whose namespace is not known is only admitted from the same namespace. ' +
        'If it runs elsewhere, give its namespace under environments or peers in .jobnet.yaml.';
}

function listProxyNamespaces({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): string[] {
  const words = [...Object.entries(matchLabels).flat(), ...matchExpressions.flatMap(({ values = [] }) => values)];
  return unique(words.flatMap((word) => PROXY_NAMESPACES.get(word) ?? []));
}

import { cidrs } from '../../kubernetes/cidr';
import { MAX_PORT, PortSet, PROTOCOLS, protocolOf } from '../../kubernetes/ports';
import { readSelector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import { templatedPort } from './network-policy';
import { PEERS_KEY, type ClusterPolicy, type ClusterRule, type Direction, type Peer, type PolicyPort } from './policy';

const ACTIONS = new Map<string | undefined, ClusterRule['action']>([
  ['Allow', 'allow'],
  ['Accept', 'allow'],
  ['Deny', 'deny'],
  ['Pass', 'pass'],
]);

export function readClusterPolicy(resource: Resource): ClusterPolicy {
  const spec = resource.root.get('spec');
  const isBaseline = resource.kind === 'BaselineAdminNetworkPolicy' || spec.get('tier').text() === 'Baseline';
  return {
    kind: 'cluster',
    resource,
    name: resource.name,
    tier: isBaseline ? 'baseline' : 'admin',
    priority: dropUnknown(spec.get('priority').integer()) ?? 0,
    subject: readPeer(spec.get('subject')),
    ingress: readRules(spec, 'ingress'),
    egress: readRules(spec, 'egress'),
  };
}

function readRules(spec: Field, direction: Direction): ClusterRule[] {
  return spec
    .get(direction)
    .items()
    .flatMap((field) => {
      const action = ACTIONS.get(field.get('action').text());
      const peers = field.get(PEERS_KEY[direction]).items().map(readPeer);
      const ports = [...field.get('ports').items().map(readPort), ...field.get('protocols').items().map(readProtocol)];
      // Unlike in a NetworkPolicy, a rule with no peer is not valid.
      return action && peers.length > 0 ? [{ action, peers, ports, field }] : [];
    });
}

function readPeer(field: Field): Peer {
  const [namespaces, pods, networks] = [field.get('namespaces'), field.get('pods'), field.get('networks')];
  if (namespaces.exists) return { namespaceSelector: readSelector(namespaces), field };
  if (pods.exists) {
    const namespaceSelector = readSelector(pods.get('namespaceSelector'));
    return { namespaceSelector, podSelector: readSelector(pods.get('podSelector')), field };
  }
  if (networks.exists && networks.texts().every(isLiteral)) return { networks: cidrs(networks.texts()), field };
  return { unresolved: field.get('nodes').exists || field.get('domainNames').exists ? 'addresses' : 'anything', field };
}

/** An item of `ports`, in v1alpha1. */
function readPort(field: Field): PolicyPort {
  const name = field.get('namedPort').text();
  if (name !== undefined) return { protocol: undefined, name, numbers: PortSet.NONE, field };
  const [single, range] = [field.get('portNumber'), field.get('portRange')];
  return numbered(field, (single.exists ? single : range).get('protocol').text(), single.get('port'), range);
}

/** An item of `protocols`, in v1alpha2. */
function readProtocol(field: Field): PolicyPort {
  const name = field.get('destinationNamedPort').text();
  if (name !== undefined) return { protocol: undefined, name, numbers: PortSet.NONE, field };
  const protocol = PROTOCOLS.find((candidate) => field.get(candidate.toLowerCase()).node) ?? 'TCP';
  const destination = field.get(protocol.toLowerCase(), 'destinationPort');
  return numbered(field, protocol, destination.get('number'), destination.get('range'));
}

function numbered(field: Field, protocolText: string | undefined, single: Field, range: Field): PolicyPort {
  const [start, end] = [range.get('start'), range.get('end')];
  const templated = templatedPort(field, [protocolText, single.text(), start.text(), end.text()]);
  if (templated) return templated;
  const protocol = protocolOf(protocolText);
  const first = dropUnknown(single.integer()) ?? dropUnknown(start.integer()) ?? 1;
  const last = dropUnknown(single.integer()) ?? dropUnknown(end.integer()) ?? MAX_PORT;
  return { protocol, name: undefined, numbers: PortSet.range(first, last, protocol), field };
}

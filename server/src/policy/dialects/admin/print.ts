/** Rules in the syntax of the admin policies. */
import { PROTOCOLS, type PortSet } from '../../../kubernetes/ports';
import { Commented, type Value } from '../../../manifests/edits/edit';
import { isDefined } from '../../../util/collections';
import { isForPods, makeNamespaceSpec, opensAllPorts, type PeerSpec, type RuleSpec } from '../../specs';
import { PEERS_KEY } from '../kubernetes/write';

/** The words in which the kinds differ. */
interface AdminWords {
  readonly action: 'Allow' | 'Accept';
  readonly portsKey: 'ports' | 'protocols';
}

/** Prints a rule, or none if these kinds cannot name all of its peers. They have no rule that is open to everyone. */
export function printAdminRules(rule: RuleSpec, { action, portsKey }: AdminWords): Value[] {
  const { direction, ports, comment } = rule;
  const peers = rule.peers.map((peer) => printPeer(peer, rule));
  if (peers.length === 0 || !peers.every(isDefined)) return [];
  const listed = portsKey === 'ports' ? printPorts(ports) : printProtocols(ports);
  return [
    new Commented(comment, {
      action,
      [PEERS_KEY[direction]]: peers,
      [portsKey]: opensAllPorts(rule) ? undefined : listed,
    }),
  ];
}

/** Only a destination can be a range of addresses, and a range has no exceptions. */
function printPeer(peer: PeerSpec, { direction, namespace }: RuleSpec): Value | undefined {
  const { podSelector, namespaceSelector = makeNamespaceSpec(namespace), ipBlock } = peer;
  if (isForPods(peer))
    return podSelector ? { pods: { namespaceSelector, podSelector } } : { namespaces: namespaceSelector };
  return direction === 'egress' && ipBlock && !ipBlock.except?.length ? { networks: [ipBlock.cidr] } : undefined;
}

function printPorts(ports: PortSet): Value[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports
      .ranges(protocol)
      .map(([start, end]) =>
        start === end ? { portNumber: { protocol, port: start } } : { portRange: { protocol, start, end } },
      ),
  );
}

function printProtocols(ports: PortSet): Value[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map(([start, end]) => ({
      [protocol.toLowerCase()]: { destinationPort: start === end ? { number: start } : { range: { start, end } } },
    })),
  );
}

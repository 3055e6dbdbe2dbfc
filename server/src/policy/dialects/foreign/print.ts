/** Rules in the syntax of the kinds that have one of their own. */
import { PROTOCOLS } from '../../../kubernetes/ports';
import { Commented, type Value } from '../../../manifests/edits/edit';
import type { Resource } from '../../../manifests/resource';
import { DIRECTIONS } from '../../policy';
import { isForPods, makeNamespaceSpec, opensAllPorts, type RuleSpec } from '../../specs';
import { PEERS_KEY, printPorts } from '../kubernetes/write';

/** Prints none for a policy whose rules each have `appliedTo`, since the new rule would need one too. */
export function printAntreaRules(rule: RuleSpec, policy: Resource): Value[] {
  const others = DIRECTIONS.flatMap((direction) => policy.root.get('spec', direction).items());
  if (others.some((other) => other.get('appliedTo').exists)) return [];
  // In a cluster-wide policy, a pod selector alone looks in every namespace.
  const namespaceSelector = policy.namespace ? undefined : makeNamespaceSpec(rule.namespace);
  const peers = rule.peers.map((peer) => (isForPods(peer) ? { namespaceSelector, ...peer } : peer));
  return [
    new Commented(rule.comment, {
      action: 'Allow',
      [PEERS_KEY[rule.direction]]: peers.length > 0 ? peers : undefined,
      ports: opensAllPorts(rule) ? undefined : printPorts(rule.ports),
    }),
  ];
}

/** Prints a rule for each range. Prints none unless every peer is a whole range, and every port a single one. */
export function printFirewallRules(rule: RuleSpec): Value[] {
  const ranges = rule.peers.flatMap(({ ipBlock }) => (ipBlock && !ipBlock.except?.length ? ipBlock.cidr : []));
  const isSingle = PROTOCOLS.every((protocol) => rule.ports.ranges(protocol).every(([first, last]) => first === last));
  if (rule.direction === 'ingress' || ranges.length < rule.peers.length || !(isSingle || opensAllPorts(rule)))
    return [];
  const ports = opensAllPorts(rule) ? undefined : printPorts(rule.ports);
  return ranges.map((cidrSelector) => new Commented(rule.comment, { type: 'Allow', to: { cidrSelector }, ports }));
}

/** The schemas of the kinds that JobNet only outlines. They serve completion, and check nothing. */
import { PROTOCOLS } from '../../../kubernetes/ports';
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import {
  listPeerRivals,
  makeRuleListCheck,
  PEER_FIELDS,
  policyWith,
  SPEC_FIELDS,
} from '../../../kubernetes/validation/network-policy';
import type { Check } from '../../../kubernetes/validation/problem';
import {
  anything,
  choiceOf,
  describeKind,
  listOf,
  oneOf,
  struct,
  text,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import type { KindSchema } from '../../../manifests/schema';
import { adminPolicyWith, DESTINATIONS, ports as adminPorts, TIERED } from '../admin/schemas';
import { buildAntreaSchemas } from './antrea-schemas';

type Fields = Readonly<Record<string, Check>>;

export function buildSchemas(): KindSchema[] {
  const { domainNames, networks, nodes: nodeSelector } = DESTINATIONS;
  const domainRule = struct({
    matches: withHelp(
      'The hosts that the pods may call.',
      listOf(
        choiceOf({
          name: withHelp('One domain name.', text()),
          pattern: withHelp('Domain names, in which "*" stands for part of one label.', text()),
        }),
      ),
    ),
    ports: singlePortsOf(['TCP', 'UDP']),
  });
  const eksPeer = { ...PEER_FIELDS, domainNames };
  const hosts = {
    cidrSelector: withHelp('A range of addresses.', text()),
    dnsName: withHelp('A domain name.', text()),
  };
  return [
    describeKind(
      'networking.gke.io/v1alpha1',
      'FQDNNetworkPolicy',
      'Lets pods on GKE call hosts by name.',
      policyOf({
        podSelector: SPEC_FIELDS.podSelector,
        egress: withHelp('The connections that the pods may make.', listOf(domainRule)),
      }),
    ),
    describeKind(
      'networking.k8s.aws/v1alpha1',
      'ApplicationNetworkPolicy',
      'A NetworkPolicy for EKS that can also name domains.',
      policyWith({
        ...SPEC_FIELDS,
        egress: makeRuleListCheck('to', struct(eksPeer, { rivals: listPeerRivals(eksPeer) })),
      }),
    ),
    describeKind(
      'networking.k8s.aws/v1alpha1',
      'ClusterNetworkPolicy',
      'Rules for a whole EKS cluster, which decide before or after NetworkPolicy.',
      adminPolicyWith(TIERED, ['Accept', 'Deny', 'Pass'], { ports: adminPorts }, { networks, domainNames }),
    ),
    ...buildAntreaSchemas(),
    describeKind(
      'k8s.ovn.org/v1',
      'EgressFirewall',
      'Limits what a namespace on OpenShift calls outside the cluster. It must be named "default".',
      firewallOf({ ...hosts, nodeSelector }, { ports: singlePortsOf(PROTOCOLS) }),
    ),
    describeKind(
      'network.openshift.io/v1',
      'EgressNetworkPolicy',
      'The forerunner of EgressFirewall, for OpenShift SDN.',
      firewallOf(hosts, {}),
    ),
  ];
}

function policyOf(specFields: Fields): Check {
  return objectWith({ spec: withHelp(SPEC_HELP, struct(specFields)) }, 'namespaced');
}

function singlePortsOf(protocols: readonly string[]): Check {
  const fields = { port: withHelp('The number.', anything), protocol: withHelp('The protocol.', oneOf(...protocols)) };
  return withHelp('The ports that the rule is for. Without it, all of them.', listOf(struct(fields)));
}

function firewallOf(hosts: Fields, portFields: Fields): Check {
  const rule = struct({
    type: withHelp('What happens to a connection that matches.', oneOf('Allow', 'Deny')),
    to: withHelp('Where the connection goes.', choiceOf(hosts)),
    ...portFields,
  });
  return policyOf({ egress: withHelp('The rules. The first that matches decides.', listOf(rule)) });
}

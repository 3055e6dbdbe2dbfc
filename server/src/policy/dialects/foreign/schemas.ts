/** The schemas of the kinds that JobNet only outlines. They serve completion, and check nothing. */
import { PROTOCOLS } from '../../../kubernetes/ports';
import { selector } from '../../../kubernetes/validation/labels';
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import {
  makeRuleListCheck,
  PEER_FIELDS,
  policyWith,
  ports,
  SPEC_FIELDS,
} from '../../../kubernetes/validation/network-policy';
import type { Check } from '../../../kubernetes/validation/problem';
import {
  anything,
  describeKind,
  flag,
  listOf,
  oneOf,
  struct,
  text,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import { adminPolicyWith, DESTINATIONS, ports as adminPorts, TIERED } from '../admin/schemas';

type Fields = Readonly<Record<string, Check>>;

const { domainNames, networks, nodes: nodeSelector } = DESTINATIONS;
const { namespaceSelector, ipBlock } = PEER_FIELDS;

const domainRule = struct({
  matches: withHelp(
    'The hosts that the pods may call.',
    listOf(
      struct({
        name: withHelp('One domain name.', text()),
        pattern: withHelp('Domain names, in which "*" stands for part of one label.', text()),
      }),
    ),
  ),
  ports: singlePortsOf(['TCP', 'UDP']),
});

const FIREWALL_HOSTS = {
  cidrSelector: withHelp('A range of addresses.', text()),
  dnsName: withHelp('A domain name.', text()),
};

const namedObject = struct({ name: withHelp('Its name.', text()), namespace: withHelp('Its namespace.', text()) });
const ANTREA_PODS = {
  podSelector: withHelp('Pods by their labels.', selector),
  group: withHelp('The name of a group of pods or addresses.', text()),
};
const serviceAccount = withHelp('The pods of one service account.', namedObject);

export const SCHEMAS = [
  describeKind(
    'networking.gke.io/v1alpha1',
    'FQDNNetworkPolicy',
    'Lets pods on GKE call hosts by name.',
    policyOf('namespaced', {
      podSelector: SPEC_FIELDS.podSelector,
      egress: withHelp('The connections that the pods may make.', listOf(domainRule)),
    }),
  ),
  describeKind(
    'networking.k8s.aws/v1alpha1',
    'ApplicationNetworkPolicy',
    'A NetworkPolicy for EKS that can also name domains.',
    policyWith({ ...SPEC_FIELDS, egress: makeRuleListCheck('to', struct({ ...PEER_FIELDS, domainNames })) }),
  ),
  describeKind(
    'networking.k8s.aws/v1alpha1',
    'ClusterNetworkPolicy',
    'Rules for a whole EKS cluster, which decide before or after NetworkPolicy.',
    adminPolicyWith(TIERED, ['Accept', 'Deny', 'Pass'], { ports: adminPorts }, { networks, domainNames }),
  ),
  describeKind(
    'crd.antrea.io/v1beta1',
    'NetworkPolicy',
    "Antrea's policy, with ordered rules that can also deny.",
    policyOf('namespaced', makeAntreaFields(ANTREA_PODS)),
  ),
  describeKind(
    'crd.antrea.io/v1beta1',
    'ClusterNetworkPolicy',
    "Antrea's policy for pods of any namespace.",
    policyOf('cluster', makeAntreaFields({ ...ANTREA_PODS, namespaceSelector, serviceAccount }, { nodeSelector })),
  ),
  describeKind(
    'k8s.ovn.org/v1',
    'EgressFirewall',
    'Limits what a namespace on OpenShift calls outside the cluster. It must be named "default".',
    firewallOf({ ...FIREWALL_HOSTS, nodeSelector }, { ports: singlePortsOf(PROTOCOLS) }),
  ),
  describeKind(
    'network.openshift.io/v1',
    'EgressNetworkPolicy',
    'The forerunner of EgressFirewall, for OpenShift SDN.',
    firewallOf(FIREWALL_HOSTS, {}),
  ),
];

function policyOf(scope: 'namespaced' | 'cluster', specFields: Fields): Check {
  return objectWith({ spec: withHelp(SPEC_HELP, struct(specFields)) }, scope);
}

function singlePortsOf(protocols: readonly string[]): Check {
  const fields = { port: withHelp('The number.', anything), protocol: withHelp('The protocol.', oneOf(...protocols)) };
  return withHelp('The ports that the rule is for. Without it, all of them.', listOf(struct(fields)));
}

function firewallOf(hosts: Fields, portFields: Fields): Check {
  const rule = struct({
    type: withHelp('What happens to a connection that matches.', oneOf('Allow', 'Deny')),
    to: withHelp('Where the connection goes.', struct(hosts)),
    ...portFields,
  });
  return policyOf('namespaced', { egress: withHelp('The rules. The first that matches decides.', listOf(rule)) });
}

/** @param specSubjects What the spec may apply to, though a single rule may not. */
function makeAntreaFields(subjects: Fields, specSubjects: Fields = {}): Fields {
  const peers = { ...subjects, namespaceSelector, nodeSelector, ipBlock };
  const listAntreaRules = (peerFields: Fields): Check =>
    listOf(
      struct({
        action: withHelp('What happens to a connection that matches.', oneOf('Allow', 'Drop', 'Reject', 'Pass')),
        ...peerFields,
        ports,
        name: withHelp('A name for the rule.', text()),
        appliedTo: withHelp('The pods that this rule is for, if the spec names none.', listOf(struct(subjects))),
        enableLogging: withHelp('Whether connections that match are logged.', flag),
      }),
    );
  const from = withHelp('Where the connection comes from.', listOf(struct(peers)));
  const fqdn = withHelp('A domain name, in which "*" is a wildcard.', text());
  const to = withHelp('Where the connection goes.', listOf(struct({ ...peers, fqdn })));
  const toServices = withHelp('The Services that it goes to.', listOf(namedObject));
  return {
    priority: withHelp('From 1 to 10000. Within a tier, policies with a lower number decide first.', anything),
    tier: withHelp('The Tier that it belongs to. "application" unless it says otherwise.', text()),
    appliedTo: withHelp('The pods that the policy is for.', listOf(struct({ ...subjects, ...specSubjects }))),
    ingress: withHelp('Rules for incoming connections. The first that matches decides.', listAntreaRules({ from })),
    egress: withHelp(
      'Rules for outgoing connections. The first that matches decides.',
      listAntreaRules({ to, toServices }),
    ),
  };
}

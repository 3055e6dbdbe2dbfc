/** The schemas of the cluster-wide kinds. These alpha APIs still change, so the schemas only serve completion. */
import { MAX_PORT, PROTOCOLS } from '../../../kubernetes/ports';
import { selector } from '../../../kubernetes/validation/labels';
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import type { Check } from '../../../kubernetes/validation/problem';
import {
  choiceOf,
  describeKind,
  integer,
  listOf,
  oneOf,
  struct,
  text,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import type { KindSchema } from '../../../manifests/schema';

type Fields = Readonly<Record<string, Check>>;

const portNumber = integer(1, MAX_PORT);
const protocol = withHelp('The protocol.', oneOf(...PROTOCOLS));
const namedPort = withHelp('A port by its name in the pod.', text());
const RANGE = { start: withHelp('The first port.', portNumber), end: withHelp('The last port.', portNumber) };

const PODS = {
  namespaces: withHelp('All the pods of the namespaces with these labels.', selector),
  pods: withHelp(
    'Pods by their own labels and those of their namespace.',
    struct({
      namespaceSelector: withHelp('The labels of the namespaces.', selector),
      podSelector: withHelp('The labels of the pods.', selector),
    }),
  ),
};

export const DESTINATIONS = {
  networks: withHelp('Ranges of addresses, inside the cluster or outside.', listOf(text())),
  nodes: withHelp('Nodes by their labels.', selector),
  domainNames: withHelp('Outside hosts by name, in a rule that allows.', listOf(text())),
};

/** The ports of a rule in v1alpha1. */
export const ports = withHelp(
  'The ports that the rule is for. Without it, all of them.',
  listOf(
    choiceOf({
      portNumber: withHelp('One port.', struct({ port: withHelp('The number.', portNumber), protocol })),
      portRange: withHelp('A range of ports.', struct({ ...RANGE, protocol })),
      namedPort,
    }),
  ),
);

const destinationPort = withHelp(
  'The port that is called.',
  choiceOf({ number: withHelp('One port.', portNumber), range: withHelp('A range of ports.', struct(RANGE)) }),
);

/** The ports of a rule in v1alpha2. */
const protocols = withHelp(
  'The protocols and ports that the rule is for. Without it, all of them.',
  listOf(
    choiceOf({
      ...Object.fromEntries(
        PROTOCOLS.map((name) => [name.toLowerCase(), withHelp(`Ports of ${name}.`, struct({ destinationPort }))]),
      ),
      destinationNamedPort: namedPort,
    }),
  ),
);

const priority = withHelp('From 0 to 1000. Policies with a lower number decide first.', integer(0, 1000));

export const TIERED = {
  tier: withHelp('Admin decides before NetworkPolicy, and Baseline after it.', oneOf('Admin', 'Baseline')),
  priority,
};

export function buildSchemas(): KindSchema[] {
  return [
    describeKind(
      'policy.networking.k8s.io/v1alpha2',
      'ClusterNetworkPolicy',
      'Rules for the whole cluster, which decide before or after NetworkPolicy.',
      adminPolicyWith(TIERED, ['Accept', 'Deny', 'Pass'], { protocols }),
    ),
    describeKind(
      'policy.networking.k8s.io/v1alpha1',
      'AdminNetworkPolicy',
      'Rules for the whole cluster, which decide before NetworkPolicy.',
      adminPolicyWith({ priority }, ['Allow', 'Deny', 'Pass'], { ports }),
    ),
    describeKind(
      'policy.networking.k8s.io/v1alpha1',
      'BaselineAdminNetworkPolicy',
      'Rules for pods that no NetworkPolicy isolates. It must be named "default".',
      adminPolicyWith({}, ['Allow', 'Deny'], { ports }, { networks: DESTINATIONS.networks, nodes: DESTINATIONS.nodes }),
    ),
  ];
}

export function adminPolicyWith(
  order: Fields,
  actions: readonly string[],
  portFields: Fields,
  destinations: Fields = DESTINATIONS,
): Check {
  const listRules = (peers: Fields): Check =>
    listOf(
      struct({
        action: withHelp('What happens to a connection that matches.', oneOf(...actions)),
        ...peers,
        ...portFields,
        name: withHelp('A name for the rule.', text()),
      }),
    );
  const from = withHelp('Where the connection comes from.', listOf(choiceOf(PODS)));
  const to = withHelp('Where the connection goes.', listOf(choiceOf({ ...PODS, ...destinations })));
  const spec = struct({
    ...order,
    subject: withHelp('The pods that the policy is for.', choiceOf(PODS)),
    ingress: withHelp('Rules for incoming connections. The first that matches decides.', listRules({ from })),
    egress: withHelp('Rules for outgoing connections. The first that matches decides.', listRules({ to })),
  });
  return objectWith({ spec: withHelp(SPEC_HELP, spec) }, 'cluster');
}

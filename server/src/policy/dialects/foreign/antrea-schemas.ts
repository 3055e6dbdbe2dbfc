/** The schemas of Antrea's policies. They serve completion, and check nothing. */
import { selector } from '../../../kubernetes/validation/labels';
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import { PEER_FIELDS, PORT_FIELDS } from '../../../kubernetes/validation/network-policy';
import type { Check } from '../../../kubernetes/validation/problem';
import {
  anything,
  choiceOf,
  describeKind,
  flag,
  listOf,
  oneOf,
  struct,
  text,
  withHelp,
  withSchema,
} from '../../../kubernetes/validation/shapes';
import type { KindSchema } from '../../../manifests/schema';
import type { Direction } from '../../policy';
import { DESTINATIONS } from '../admin/schemas';

type Fields = Readonly<Record<string, Check>>;

/** The fields that choose pods or hosts, at each place where the two kinds differ. */
interface Choosers {
  /** In the `appliedTo` of the spec. */
  readonly spec: Fields;
  /** In the `appliedTo` of a rule. */
  readonly rule: Readonly<Record<Direction, Fields>>;
  readonly peer: Fields;
}

/** A query comes in, and a report of any of the three versions goes out. */
const IGMP_TYPES = { ingress: [0x11], egress: [0x12, 0x16, 0x22] };
const HTTP_METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS', 'CONNECT', 'TRACE'];

export function buildAntreaSchemas(): KindSchema[] {
  const { namespaceSelector, ipBlock } = PEER_FIELDS;
  const { nodes: nodeSelector } = DESTINATIONS;
  const pods = {
    podSelector: withHelp('Pods by their labels.', selector),
    group: withHelp('The name of a group of pods or addresses.', text()),
  };
  const externalEntitySelector = withHelp(
    'Machines outside the cluster, by the labels of their ExternalEntity.',
    selector,
  );
  const serviceAccount = withHelp('The pods of one service account.', namedObjectWith({}));
  const service = withHelp('A NodePort Service, for rules about addresses that call it.', namedObjectWith({}));
  const namespaces = withHelp(
    'Namespaces by how they relate to that of the pod which the rule is for.',
    struct({
      match: withHelp('The same namespace.', oneOf('Self')),
      sameLabels: withHelp('Those with the same values for these label keys.', listOf(text())),
    }),
  );
  const peer = { ...pods, namespaceSelector, nodeSelector, ipBlock };
  const anyPods = { ...pods, namespaceSelector, serviceAccount };
  const own = specOf({
    spec: { ...pods, externalEntitySelector },
    rule: { ingress: pods, egress: pods },
    peer: { ...peer, externalEntitySelector },
  });
  const wide = specOf({
    spec: { ...anyPods, service, nodeSelector },
    rule: { ingress: { ...anyPods, service }, egress: anyPods },
    peer: { ...peer, serviceAccount, namespaces },
  });
  return [
    describeKind(
      'crd.antrea.io/v1beta1',
      'NetworkPolicy',
      "Antrea's policy, with ordered rules that can also deny.",
      objectWith({ spec: own }, 'namespaced'),
    ),
    describeKind(
      'crd.antrea.io/v1beta1',
      'ClusterNetworkPolicy',
      "Antrea's policy for pods of any namespace.",
      objectWith({ spec: wide }, 'cluster'),
    ),
  ];
}

function specOf({ spec, rule, peer }: Choosers): Check {
  const scope = withHelp('ClusterSet looks in every cluster of the set.', oneOf('Cluster', 'ClusterSet'));
  const fqdn = withHelp('A domain name, in which "*" is a wildcard.', text());
  const alone = ['group', 'serviceAccount', 'nodeSelector', 'ipBlock', 'fqdn'];
  const rivals = [
    [...alone, 'podSelector', 'externalEntitySelector'],
    [...alone, 'namespaceSelector', 'namespaces'],
  ];
  const from = withHelp('Where the connection comes from.', listOf(struct({ ...peer, scope }, { rivals })));
  const to = withHelp('Where the connection goes.', listOf(struct({ ...peer, fqdn }, { rivals })));
  const toServices = withHelp('The Services that it goes to.', listOf(namedObjectWith({ scope })));
  const fields = {
    priority: withHelp('From 1 to 10000. Within a tier, policies with a lower number decide first.', anything),
    tier: withHelp('The Tier that it belongs to. "application" unless it says otherwise.', text()),
    appliedTo: withHelp('The pods that the policy is for.', listOf(struct(spec))),
    ingress: withHelp(
      'Rules for incoming connections. The first that matches decides.',
      rulesOf('ingress', { from }, rule.ingress),
    ),
    egress: withHelp(
      'Rules for outgoing connections. The first that matches decides.',
      rulesOf('egress', { to, toServices }, rule.egress),
    ),
  };
  return withHelp(SPEC_HELP, struct(fields));
}

function rulesOf(direction: Direction, peers: Fields, subjects: Fields): Check {
  const port = struct({
    ...PORT_FIELDS,
    sourcePort: withHelp("The client's own port.", anything),
    sourceEndPort: withHelp('The last port of a range that starts at "sourcePort".', anything),
  });
  const icmp = struct({
    icmpType: withHelp('The ICMP type.', anything),
    icmpCode: withHelp('The ICMP code.', anything),
  });
  const igmp = struct({
    igmpType: withHelp('The IGMP type.', withSchema({ enum: IGMP_TYPES[direction] }, anything)),
    groupAddress: withHelp('The address of the multicast group.', text()),
  });
  const http = struct({
    host: withHelp('The host, in which "*" is a wildcard.', text()),
    method: withHelp('The method.', oneOf(...HTTP_METHODS)),
    path: withHelp('The path, in which "*" is a wildcard.', text()),
  });
  const tls = struct({ sni: withHelp('The name that the client asks for.', text()) });
  return listOf(
    struct({
      action: withHelp('What happens to a connection that matches.', oneOf('Allow', 'Drop', 'Reject', 'Pass')),
      ...peers,
      ports: withHelp('The ports that the rule is for. Without it, all of them.', listOf(port)),
      protocols: withHelp(
        'The protocols without ports that the rule is for.',
        listOf(choiceOf({ icmp: withHelp('ICMP messages.', icmp), igmp: withHelp('IGMP messages.', igmp) })),
      ),
      l7Protocols: withHelp(
        'The only requests that a rule which allows lets through.',
        listOf(choiceOf({ http: withHelp('HTTP requests.', http), tls: withHelp('TLS handshakes.', tls) })),
      ),
      name: withHelp('A name for the rule.', text()),
      appliedTo: withHelp('The pods that this rule is for, if the spec names none.', listOf(struct(subjects))),
      enableLogging: withHelp('Whether connections that match are logged.', flag),
      logLabel: withHelp('A text for those lines of the log.', text()),
    }),
  );
}

function namedObjectWith(more: Fields): Check {
  return struct({ name: withHelp('Its name.', text()), namespace: withHelp('Its namespace.', text()), ...more });
}

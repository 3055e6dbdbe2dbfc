import { readSelector } from '../../../kubernetes/selector';
import { getPieceSpan, getSpelling } from '../../../kubernetes/spelling';
import { objectWith, SPEC_HELP } from '../../../kubernetes/validation/metadata';
import {
  makeFix,
  quoteText,
  rejectAsMisplaced,
  rejectField,
  warnOfField,
  type Check,
  type Problem,
} from '../../../kubernetes/validation/problem';
import {
  describeKind,
  flag,
  isTemplated,
  isUnknownText,
  listOf,
  openStruct,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import { checkSlippedKeys } from '../../../kubernetes/validation/slipped-keys';
import { appendItem, removeField, setField, type Fix } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { getType, type Resource } from '../../../manifests/resource';
import type { KindSchema } from '../../../manifests/schema';
import type { Direction } from '../../policy';
import {
  CIDR_GROUP,
  isNamespaced,
  isPodSource,
  listSpecs,
  MOST_PORTS,
  NAMESPACE_KEY,
  NAMESPACED,
  PEER_KINDS,
  PEER_PREFIX,
  RULE_LISTS,
  splitKey,
} from './keys';
import { anyText, cidr, cidrRule, domain, entity, port, selector, warnOfDropped } from './shapes';
import {
  describeAuthentication,
  describeCloudGroup,
  describeIcmp,
  describeLog,
  describeProxyFields,
  describeRequest,
  describeSpecLabels,
} from './unchecked-shapes';

const service = openStruct(
  {
    k8sService: withHelp(
      'One Service by its name.',
      openStruct(
        {
          serviceName: withHelp('The name of the Service.', anyText),
          namespace: withHelp('The namespace of the Service.', anyText),
        },
        { confusions: { name: 'serviceName' } },
      ),
    ),
    k8sServiceSelector: withHelp(
      'Services by their labels.',
      openStruct(
        {
          selector: withHelp('The labels of the Services.', selector),
          namespace: withHelp('The namespace of the Services.', anyText),
        },
        { required: ['selector'] },
      ),
    ),
  },
  { rivals: [['k8sService', 'k8sServiceSelector']] },
);

const SPEC_KEYS = ['endpointSelector', 'nodeSelector', 'podSelector', 'enableDefaultDeny', ...RULE_LISTS];
const cidrGroup = openStruct(
  { externalCIDRs: withHelp('The ranges of addresses in the group.', listOf(cidr)) },
  { confusions: { cidrs: 'externalCIDRs' } },
);

let specCheck: Check | undefined;

export function buildSchemas(): KindSchema[] {
  const spec = getSpecCheck();
  const fields = { spec: withHelp(SPEC_HELP, spec), specs: withHelp('Several specs in one object.', listOf(spec)) };
  return [
    describeKind(
      'cilium.io/v2',
      NAMESPACED,
      "Cilium's policy, which can also deny, and name domains and entities.",
      objectWith(fields, 'namespaced'),
    ),
    describeKind(
      'cilium.io/v2',
      'CiliumClusterwideNetworkPolicy',
      "Cilium's policy for pods of any namespace, or for nodes.",
      objectWith(fields, 'cluster'),
    ),
    describeKind(
      'cilium.io/v2',
      'CiliumCIDRGroup',
      'Ranges of addresses that Cilium policies refer to by name.',
      objectWith({ spec: withHelp('The ranges.', cidrGroup) }, 'cluster'),
    ),
  ];
}

export function validateCilium(resource: Resource): Problem[] {
  const problems: Problem[] = [];
  if (resource.hasMisspeltKey) return problems;
  const { root } = resource;
  const isGroup = getType(resource) === CIDR_GROUP;
  checkSlippedKeys(root, isGroup ? ['externalCIDRs'] : SPEC_KEYS, problems);
  if (isGroup) cidrGroup(root.get('spec'), problems);
  else {
    const spec = getSpecCheck();
    if (root.get('spec').exists) spec(root.get('spec'), problems);
    listOf(spec)(root.get('specs'), problems);
    if (isNamespaced(resource)) for (const each of listSpecs(resource)) checkNamespaced(resource, each, problems);
  }
  return problems;
}

function getSpecCheck(): Check {
  return (specCheck ??= makeSpecCheck());
}

function makeSpecCheck(): Check {
  return openStruct(
    {
      endpointSelector: withHelp('The pods that the policy is for.', selector),
      nodeSelector: withHelp('The nodes that a cluster-wide policy is for, in place of pods.', selector),
      ingress: withHelp(
        'The connections that the pods accept. Any rule closes them to all others.',
        rulesOf('ingress', 'allow'),
      ),
      egress: withHelp(
        'The connections that the pods may make. Any rule closes them to all others.',
        rulesOf('egress', 'allow'),
      ),
      ingressDeny: withHelp('Incoming connections that are denied, whatever allows them.', rulesOf('ingress', 'deny')),
      egressDeny: withHelp('Outgoing connections that are denied, whatever allows them.', rulesOf('egress', 'deny')),
      enableDefaultDeny: withHelp(
        'Lets the policy add rules without isolating the pods.',
        openStruct({
          ingress: withHelp('Whether its ingress rules close the pods to all else.', flag),
          egress: withHelp('Whether its egress rules close the pods to all else.', flag),
        }),
      ),
      description: withHelp('What the policy is for, in words.', anyText),
      labels: withHelp("Labels of this spec, by which Cilium's tools find it.", describeSpecLabels()),
      log: withHelp('A mark for the flows that it decides.', describeLog()),
      policyTypes: rejectAsMisplaced('there is no such field. A direction is isolated by having a rule'),
    },
    {
      confusions: { podSelector: 'endpointSelector', selector: 'endpointSelector' },
      whole: checkSpec,
      rivals: [['endpointSelector', 'nodeSelector']],
    },
  );
}

function rulesOf(direction: Direction, action: 'allow' | 'deny'): Check {
  const [prefix, opposite] = [PEER_PREFIX[direction], PEER_PREFIX[direction === 'ingress' ? 'egress' : 'ingress']];
  const layer7 = openStruct(
    {
      dns: withHelp('Names that may be looked up. toFQDNs only works behind such a rule.', listOf(domain)),
      http: withHelp('The HTTP requests that may pass.', listOf(describeRequest())),
    },
    { rivals: [['dns', 'http']] },
  );
  const entry = openStruct(
    {
      ports: withHelp('Ports, of which any one will do.', listOf(port)),
      rules:
        action === 'allow'
          ? withHelp('Limits what may be asked on these ports.', layer7)
          : rejectAsMisplaced('a deny rule cannot look at requests'),
      ...(action === 'allow' && describeProxyFields()),
      port: rejectAsMisplaced('a port belongs in the list "ports"'),
    },
    { whole: (field, problems) => checkEntry(field, direction, problems) },
  );
  const peers = {
    [`${prefix}Endpoints`]: withHelp(
      "Pods by their labels: in the policy's namespace, unless a label names another.",
      listOf(selector),
    ),
    [`${prefix}Entities`]: withHelp(
      'Peers that Cilium knows by name, such as kube-apiserver or world.',
      listOf(entity),
    ),
    [`${prefix}CIDR`]: withHelp('Ranges of addresses outside the cluster.', listOf(cidr)),
    [`${prefix}CIDRSet`]: withHelp('Ranges of addresses with exceptions, or groups of them.', listOf(cidrRule)),
    [`${prefix}Nodes`]: withHelp('Nodes by their labels.', listOf(selector)),
    [`${prefix}Groups`]: withHelp('The addresses of groups at a cloud provider.', listOf(describeCloudGroup())),
    [`${prefix}Requires`]: listOf(selector),
    toServices:
      direction === 'egress'
        ? withHelp('The pods or addresses behind Services.', listOf(service))
        : rejectAsMisplaced('only an egress rule can name Services'),
    toFQDNs:
      direction === 'egress' && action === 'allow'
        ? withHelp('Outside hosts by their domain names.', listOf(domain))
        : rejectAsMisplaced('only an egress rule that allows can name domains'),
  };
  const confusions = {
    ...Object.fromEntries(['Endpoints', 'Entities', 'CIDR', 'CIDRSet'].map((kind) => [opposite + kind, prefix + kind])),
    [prefix]: `${prefix}Endpoints`,
    [`${prefix}Pods`]: `${prefix}Endpoints`,
    [`${prefix}Pod`]: `${prefix}Endpoints`,
    ports: 'toPorts',
    fromPorts: 'toPorts',
  };
  return listOf(
    openStruct(
      {
        ...peers,
        toPorts: withHelp('The ports that the rule is for. Without it, all of them.', listOf(entry)),
        icmps: withHelp('The ICMP messages that the rule is for.', listOf(describeIcmp())),
        ...(action === 'allow' && {
          authentication: withHelp('Whether both ends must prove who they are.', describeAuthentication()),
        }),
      },
      {
        confusions,
        rivals: [PEER_KINDS.map((kind) => prefix + kind), ['toPorts', 'icmps']],
        whenEmpty: 'Isolates the pods, and matches nothing.',
        whole: (field, problems) => checkRule(field, prefix, problems),
      },
    ),
  );
}

function checkSpec(field: Field, problems: Problem[]): void {
  const [pods, nodes] = [field.get('endpointSelector'), field.get('nodeSelector')];
  if (pods.exists === nodes.exists) {
    const reason = pods.node
      ? 'it needs either endpointSelector or nodeSelector, and a blank one counts as absent. Write {} for all pods'
      : 'it needs an endpointSelector. Write {} for all pods';
    problems.push(
      rejectField(pods.exists ? nodes : pods, pods.exists ? 'it cannot stand beside endpointSelector' : reason),
    );
  }
  const lists = RULE_LISTS.map((key) => field.get(key));
  if (lists.some((list) => list.items().length > 0 || isTemplated(list))) return;
  const advice = 'To deny everything in a direction, write one empty rule, as in "ingress: [{}]"';
  const empty = lists.find(({ exists }) => exists);
  const fix = empty && makeFix(`Deny all ${empty.key.replace('Deny', '')} with an empty rule`, appendItem(empty, {}));
  problems.push(
    empty
      ? warnOfDropped(empty, `the spec has no rule. ${advice}`, { fix })
      : { ...rejectField(field, `it has no rule. ${advice}`), isOmission: true },
  );
}

function checkNamespaced(resource: Resource, field: Field, problems: Problem[]): void {
  const nodes = field.get('nodeSelector');
  if (nodes.exists && !field.get('endpointSelector').exists)
    problems.push(warnOfDropped(nodes, 'only a CiliumClusterwideNetworkPolicy can select nodes'));
  const own = resource.root.get('metadata', 'namespace').text();
  if (own === undefined || isUnknownText(own)) return;
  for (const requirement of readSelector(field.get('endpointSelector')).requirements) {
    const { source, key } = splitKey(requirement.key);
    const { operator, values } = requirement;
    const [piece] = getSpelling(requirement).values;
    if (key !== NAMESPACE_KEY || !isPodSource(source) || operator !== 'In' || !piece) continue;
    if (values.some((value) => value === own || isUnknownText(value))) continue;
    const message = `A CiliumNetworkPolicy only applies in its own namespace, ${quoteText(own)}, whatever its endpointSelector asks for.`;
    problems.push(warnOfField(requirement.field, message, { at: getPieceSpan(piece) }));
  }
}

function checkRule(rule: Field, prefix: string, problems: Problem[]): void {
  const isFilled = (list: Field): boolean => list.items().length > 0;
  const lists = rule
    .entries()
    .filter((list) => PEER_KINDS.some((kind) => prefix + kind === list.key) && isFilled(list));
  const [first, second] = lists;
  if (first && second) {
    const reason = `one rule cannot have both ${first.key} and ${second.key}`;
    problems.push(warnOfDropped(second, reason, { at: second.keySpan, fix: splitRule(rule, lists) }));
  }
  const icmps = rule.get('icmps');
  if (isFilled(icmps) && isFilled(rule.get('toPorts')))
    problems.push(warnOfDropped(icmps, 'one rule cannot have both icmps and toPorts'));
}

function splitRule(rule: Field, lists: readonly Field[]): Fix | undefined {
  const { parent } = rule;
  const shared = rule.entries().filter(({ key }) => !lists.some((list) => list.key === key));
  const edits = lists.slice(1).flatMap((list) => {
    const value = Object.fromEntries([list, ...shared].map((field) => [field.key, field.json()]));
    return parent ? [removeField(list), appendItem(parent, value)] : [];
  });
  return makeFix('Give each kind of peer a rule of its own', ...edits);
}

/** Checks an entry of `toPorts`. */
function checkEntry(entry: Field, direction: Direction, problems: Problem[]): void {
  const [list, dns, http] = [entry.get('ports'), entry.get('rules', 'dns'), entry.get('rules', 'http')];
  const ports = list.items().filter((item) => !isTemplated(item));
  if (ports.length > MOST_PORTS) problems.push(rejectField(list, `it can have at most ${MOST_PORTS} ports`));
  const [hasDns, hasHttp] = [dns.items().length > 0, http.items().length > 0];
  if (!hasDns && !hasHttp) return;
  if (hasDns && hasHttp) problems.push(rejectField(http, 'one entry cannot have both DNS and HTTP rules'));
  else if (hasDns && direction === 'ingress') problems.push(warnOfDropped(dns, 'DNS rules are only for egress'));
  else if (hasDns && list.items().length === 0 && !isTemplated(list))
    problems.push(warnOfDropped(dns, 'DNS rules need a port'));
  else problems.push(...ports.flatMap((item) => checkFilteredPort(item, hasDns) ?? []));
}

function checkFilteredPort(item: Field, hasDns: boolean): Problem | undefined {
  const [number, end, protocol] = [item.get('port'), item.get('endPort'), item.get('protocol')];
  if (number.text() === '0') return warnOfDropped(number, 'layer 7 rules need a port other than 0');
  if (hasDns)
    return Number(end.text()) > Number(number.text()) ? warnOfDropped(end, 'DNS rules take no range') : undefined;
  if (protocol.text() === 'TCP' || isTemplated(protocol)) return undefined;
  const fix = makeFix('Set the protocol to TCP', setField(protocol, 'TCP'));
  return warnOfDropped(protocol, 'HTTP rules need the protocol TCP, written out', { fix });
}

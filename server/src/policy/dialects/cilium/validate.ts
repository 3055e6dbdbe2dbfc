import { readSelector } from '../../../kubernetes/selector';
import { spanOfPiece, spellingOf } from '../../../kubernetes/spelling';
import {
  fixOf,
  misplaced,
  quoted,
  rejected,
  treacherous,
  type Check,
  type Problem,
} from '../../../kubernetes/validation/problem';
import { anything, isUnknown, isUnknownText, listOf } from '../../../kubernetes/validation/shapes';
import { checkSlippedKeys } from '../../../kubernetes/validation/slipped-keys';
import { append, remove, set, type Fix } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { typeOf, type Resource } from '../../../manifests/resource';
import type { Direction } from '../../policy';
import {
  CIDR_GROUP,
  isNamespaced,
  isPodSource,
  MOST_PORTS,
  NAMESPACE_KEY,
  PEER_KINDS,
  PEER_PREFIX,
  RULE_LISTS,
  specsOf,
  splitKey,
} from './keys';
import { anyText, cidr, cidrRule, domain, dropped, entity, growing, port, selector } from './shapes';

const layer7 = growing({ dns: listOf(domain), http: listOf(anything) });
const service = growing({
  k8sService: growing({ serviceName: anyText, namespace: anyText }, { confusions: { name: 'serviceName' } }),
  k8sServiceSelector: growing({ selector, namespace: anyText }, { required: ['selector'] }),
});
const flag: Check = (field, problems) => {
  if (field.boolean() === undefined && !isUnknown(field)) problems.push(rejected(field, 'it must be true or false'));
};

const spec = growing(
  {
    endpointSelector: selector,
    nodeSelector: selector,
    ingress: rulesOf('ingress', 'allow'),
    egress: rulesOf('egress', 'allow'),
    ingressDeny: rulesOf('ingress', 'deny'),
    egressDeny: rulesOf('egress', 'deny'),
    enableDefaultDeny: growing({ ingress: flag, egress: flag }),
    description: anyText,
    labels: anything,
    policyTypes: misplaced('there is no such field. A direction is isolated by having a rule'),
  },
  { confusions: { podSelector: 'endpointSelector', selector: 'endpointSelector' }, whole: checkSpec },
);
const SPEC_KEYS = ['endpointSelector', 'nodeSelector', 'podSelector', 'enableDefaultDeny', ...RULE_LISTS];
const specs = listOf(spec);
const cidrGroup = growing({ externalCIDRs: listOf(cidr) }, { confusions: { cidrs: 'externalCIDRs' } });

export function validateCilium(resource: Resource): Problem[] {
  const problems: Problem[] = [];
  if (resource.hasMisspeltKey) return problems;
  const { root } = resource;
  const isGroup = typeOf(resource) === CIDR_GROUP;
  checkSlippedKeys(root, isGroup ? ['externalCIDRs'] : SPEC_KEYS, problems);
  if (isGroup) cidrGroup(root.get('spec'), problems);
  else {
    if (root.get('spec').exists) spec(root.get('spec'), problems);
    specs(root.get('specs'), problems);
    if (isNamespaced(resource)) for (const each of specsOf(resource)) checkNamespaced(resource, each, problems);
  }
  return problems;
}

function rulesOf(direction: Direction, action: 'allow' | 'deny'): Check {
  const [prefix, opposite] = [PEER_PREFIX[direction], PEER_PREFIX[direction === 'ingress' ? 'egress' : 'ingress']];
  const entry = growing(
    {
      ports: listOf(port),
      rules: action === 'allow' ? layer7 : misplaced('a deny rule cannot look at requests'),
      port: misplaced('a port belongs in the list "ports"'),
    },
    { whole: (field, problems) => checkEntry(field, direction, problems) },
  );
  const peers = {
    [`${prefix}Endpoints`]: listOf(selector),
    [`${prefix}Entities`]: listOf(entity),
    [`${prefix}CIDR`]: listOf(cidr),
    [`${prefix}CIDRSet`]: listOf(cidrRule),
    [`${prefix}Nodes`]: listOf(selector),
    [`${prefix}Groups`]: listOf(anything),
    [`${prefix}Requires`]: listOf(selector),
    toServices: direction === 'egress' ? listOf(service) : misplaced('only an egress rule can name Services'),
    toFQDNs:
      direction === 'egress' && action === 'allow'
        ? listOf(domain)
        : misplaced('only an egress rule that allows can name domains'),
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
    growing(
      { ...peers, toPorts: listOf(entry), icmps: listOf(anything) },
      { confusions, whole: (field, problems) => checkRule(field, prefix, problems) },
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
      rejected(pods.exists ? nodes : pods, pods.exists ? 'it cannot stand beside endpointSelector' : reason),
    );
  }
  const lists = RULE_LISTS.map((key) => field.get(key));
  if (lists.some((list) => list.items().length > 0 || isUnknown(list))) return;
  const advice = 'To deny everything in a direction, write one empty rule, as in "ingress: [{}]"';
  const empty = lists.find(({ exists }) => exists);
  const fix = empty && fixOf(`Deny all ${empty.key.replace('Deny', '')} with an empty rule`, append(empty, {}));
  problems.push(
    empty ? dropped(empty, `the spec has no rule. ${advice}`, { fix }) : rejected(field, `it has no rule. ${advice}`),
  );
}

function checkNamespaced(resource: Resource, field: Field, problems: Problem[]): void {
  const nodes = field.get('nodeSelector');
  if (nodes.exists && !field.get('endpointSelector').exists)
    problems.push(dropped(nodes, 'only a CiliumClusterwideNetworkPolicy can select nodes'));
  const own = resource.root.get('metadata', 'namespace').text();
  if (own === undefined || isUnknownText(own)) return;
  for (const requirement of readSelector(field.get('endpointSelector')).requirements) {
    const { source, key } = splitKey(requirement.key);
    const { operator, values } = requirement;
    const [piece] = spellingOf(requirement).values;
    if (key !== NAMESPACE_KEY || !isPodSource(source) || operator !== 'In' || !piece) continue;
    if (values.some((value) => value === own || isUnknownText(value))) continue;
    const message = `A CiliumNetworkPolicy only applies in its own namespace, ${quoted(own)}, whatever its endpointSelector asks for.`;
    problems.push(treacherous(requirement.field, message, { at: spanOfPiece(piece) }));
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
    problems.push(dropped(second, reason, { at: second.keySpan, fix: splitRule(rule, lists) }));
  }
  const icmps = rule.get('icmps');
  if (isFilled(icmps) && isFilled(rule.get('toPorts')))
    problems.push(dropped(icmps, 'one rule cannot have both icmps and toPorts'));
}

function splitRule(rule: Field, lists: readonly Field[]): Fix | undefined {
  const { parent } = rule;
  const shared = rule.entries().filter(({ key }) => !lists.some((list) => list.key === key));
  const edits = lists.slice(1).flatMap((list) => {
    const value = Object.fromEntries([list, ...shared].map((field) => [field.key, field.json()]));
    return parent ? [remove(list), append(parent, value)] : [];
  });
  return fixOf('Give each kind of peer a rule of its own', ...edits);
}

/** An entry of `toPorts`. */
function checkEntry(entry: Field, direction: Direction, problems: Problem[]): void {
  const [list, dns, http] = [entry.get('ports'), entry.get('rules', 'dns'), entry.get('rules', 'http')];
  const ports = list.items().filter((item) => !isUnknown(item));
  if (ports.length > MOST_PORTS) problems.push(rejected(list, `it can have at most ${MOST_PORTS} ports`));
  const [hasDns, hasHttp] = [dns.items().length > 0, http.items().length > 0];
  if (!hasDns && !hasHttp) return;
  if (hasDns && hasHttp) problems.push(rejected(http, 'one entry cannot have both DNS and HTTP rules'));
  else if (hasDns && direction === 'ingress') problems.push(dropped(dns, 'DNS rules are only for egress'));
  else if (hasDns && list.items().length === 0 && !isUnknown(list))
    problems.push(dropped(dns, 'DNS rules need a port'));
  else problems.push(...ports.flatMap((item) => checkFilteredPort(item, hasDns) ?? []));
}

function checkFilteredPort(item: Field, hasDns: boolean): Problem | undefined {
  const [number, end, protocol] = [item.get('port'), item.get('endPort'), item.get('protocol')];
  if (number.text() === '0') return dropped(number, 'layer 7 rules need a port other than 0');
  if (hasDns) return Number(end.text()) > Number(number.text()) ? dropped(end, 'DNS rules take no range') : undefined;
  if (protocol.text() === 'TCP' || isUnknown(protocol)) return undefined;
  const fix = fixOf('Set the protocol to TCP', set(protocol, 'TCP'));
  return dropped(protocol, 'HTTP rules need the protocol TCP, written out', { fix });
}

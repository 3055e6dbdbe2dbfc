import { parseCidrs } from '../../../kubernetes/cidr';
import { rejectAsMisplaced, rejectField, type Check, type Problem } from '../../../kubernetes/validation/problem';
import {
  integer,
  integerAmong,
  isEmpty,
  isTemplated,
  listOf,
  mapOf,
  oneOf,
  openStruct,
  text,
  unchecked,
  withHelp,
} from '../../../kubernetes/validation/shapes';
import { setField } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import type { Direction } from '../../policy';
import { listTerms, parseExpression } from './expression';
import { parseRange, readProtocol } from './ports';
import { PEER_SIDE } from './rules';
import { addressOrRange, exactRange, port, protocol, selector } from './shapes';

export interface Strictness {
  readonly isGlobal: boolean;
  /** The object goes through Calico's API server, and not only through the schema of a CRD and Felix. */
  readonly isServed: boolean;
}

const SIDES = ['source', 'destination'] as const;
const ICMP_VERSIONS = new Map(Object.entries({ ICMP: '4', 1: '4', ICMPv6: '6', 58: '6' }));

const icmp = openStruct({
  type: withHelp('The ICMP type.', integer(0, 254)),
  code: withHelp('The ICMP code.', integer(0, 255)),
});

/** Checks a selector and its use of `global()`, which can only stand alone, and only for the namespaces of a rule. */
export function selectorWithout(kind: 'global' | 'combined global', { isServed }: Strictness): Check {
  return (field, problems) => {
    selector(field, problems);
    const parsed = isServed && field.text()?.includes('global(') ? parseExpression(field.text() ?? '') : undefined;
    if (!parsed || parsed.kind === 'fault' || (kind === 'combined global' && parsed.kind === 'global')) return;
    if (listTerms(parsed).some((term) => term.kind === 'global'))
      problems.push(rejectField(field, 'global() can only be the whole namespaceSelector of a rule'));
  };
}

export function ruleList(direction: Direction, strictness: Strictness): Check {
  const ranges = listOf(strictness.isServed ? exactRange : addressOrRange);
  const side = openStruct(
    {
      selector: withHelp("Pods by an expression, such as app == 'web'.", selectorWithout('global', strictness)),
      namespaceSelector: withHelp(
        'Namespaces by an expression. all() is every one.',
        selectorWithout('combined global', strictness),
      ),
      nets: withHelp('Ranges of addresses.', ranges),
      ports: withHelp('Numbers, names, or ranges such as "8000:8010". The rule needs a protocol.', listOf(port)),
      notSelector: withHelp('Pods to leave out.', selector),
      notNets: withHelp('Ranges of addresses to leave out.', ranges),
      notPorts: withHelp('Ports to leave out.', listOf(port)),
      serviceAccounts: withHelp(
        'Pods by their service accounts.',
        openStruct({
          names: withHelp('The names of the accounts.', listOf(text())),
          selector: withHelp('The accounts by an expression.', selector),
        }),
      ),
      services: withHelp(
        'The pods and ports behind one Service.',
        openStruct(
          {
            name: withHelp('The name of the Service.', text()),
            namespace: withHelp('The namespace of the Service.', text()),
          },
          { required: ['name'] },
        ),
      ),
      domains: withHelp('Outside hosts by name, in the commercial editions only.', listOf(text())),
      protocol: rejectAsMisplaced('the protocol belongs to the rule, beside its action'),
    },
    { confusions: { podSelector: 'selector', ipBlock: 'nets', cidr: 'nets' } },
  );
  const path = openStruct({
    exact: withHelp('The whole path.', text()),
    prefix: withHelp('The start of the path.', text()),
  });
  const requests = openStruct({
    methods: withHelp('Methods such as GET, of which any one will do.', listOf(text())),
    paths: withHelp('Paths, of which any one will do.', listOf(path)),
  });
  const notes = openStruct({ annotations: withHelp('Keys and values for people and tools.', mapOf(text())) });
  const underSide = rejectAsMisplaced('it belongs under source or destination');
  const fields = {
    action: withHelp(
      'What happens to a connection that matches. Pass leaves it to the next tier.',
      oneOf('Allow', 'Deny', 'Log', 'Pass'),
    ),
    protocol: withHelp('The protocol. Without it, all of them.', protocol),
    source: withHelp('Where the connection comes from.', side),
    destination: withHelp('Where it goes, with the ports.', side),
    notProtocol: withHelp('A protocol to leave out.', protocol),
    ipVersion: withHelp('4 or 6.', integerAmong(4, 6)),
    icmp: withHelp('The ICMP messages that it matches.', icmp),
    notICMP: withHelp('ICMP messages to leave out.', icmp),
    http: withHelp('The HTTP requests that it matches, behind a proxy.', unchecked(requests)),
    metadata: withHelp('Notes on the rule, which match nothing.', unchecked(notes)),
    ports: rejectAsMisplaced('it belongs under destination'),
    selector: underSide,
    namespaceSelector: underSide,
    nets: underSide,
  };
  const whole: Check = (rule, problems) => {
    checkProtocol(rule, problems);
    checkRequests(rule, direction, problems);
    for (const key of SIDES) checkService(rule.get(key), direction, strictness, problems);
    if (strictness.isServed) checkFamilies(rule, problems);
  };
  return listOf(openStruct(fields, { required: ['action'], confusions: { from: 'source', to: 'destination' }, whole }));
}

function checkProtocol(rule: Field, problems: Problem[]): void {
  const [written, version] = [rule.get('protocol'), rule.get('ipVersion')];
  if (isTemplated(written)) return;
  const lists = SIDES.flatMap((side) => [rule.get(side, 'ports'), rule.get(side, 'notPorts')]);
  const numbered = lists.find((list) => list.texts().some(parseRange));
  const any = lists.find((list) => list.items().length > 0);
  if (!written.exists && numbered) {
    const fix = { title: 'Add "protocol: TCP"', edits: [setField(written, 'TCP')] };
    problems.push(rejectField(numbered, 'port numbers need a protocol', { fix }));
  } else if (written.exists && any && !readProtocol(written)) {
    problems.push(rejectField(any, 'only TCP, UDP and SCTP have ports'));
  }
  const needed = ICMP_VERSIONS.get(written.text() ?? '');
  if (rule.get('icmp').exists && !needed)
    problems.push(rejectField(rule.get('icmp'), 'it needs the protocol ICMP or ICMPv6'));
  if (needed && version.exists && !isTemplated(version) && version.text() !== needed)
    problems.push(rejectField(version, `the protocol needs version ${needed}`));
}

function checkRequests(rule: Field, direction: Direction, problems: Problem[]): void {
  const [http, action, written] = [rule.get('http'), rule.get('action'), rule.get('protocol')];
  if (!http.exists) return;
  const isTcp = !written.exists || isTemplated(written) || readProtocol(written) === 'TCP';
  const isAllow = isTemplated(action) || action.text() === 'Allow';
  if (direction === 'egress' || !isAllow || !isTcp)
    problems.push(rejectField(http, 'only an ingress rule that allows TCP can match requests'));
}

function checkService(side: Field, direction: Direction, { isGlobal }: Strictness, problems: Problem[]): void {
  const service = side.get('services');
  if (!service.exists || isTemplated(service)) return;
  const ports = side.key === 'destination' ? ['ports', 'notPorts'] : [];
  const rival = ['selector', 'notSelector', 'namespaceSelector', 'nets', 'notNets', 'serviceAccounts', ...ports].find(
    (key) => !isEmpty(side.get(key)),
  );
  if (side.key !== PEER_SIDE[direction]) {
    problems.push(rejectField(service, `an ${direction} rule can only name a Service as its ${PEER_SIDE[direction]}`));
  } else if (rival) {
    problems.push(rejectField(service, `it cannot stand beside "${rival}"`));
  } else if (isGlobal && isEmpty(service.get('namespace'))) {
    problems.push(rejectField(service, 'a global policy has to give the namespace'));
  }
}

function checkFamilies(rule: Field, problems: Problem[]): void {
  const items = SIDES.flatMap((side) => [...rule.get(side, 'nets').items(), ...rule.get(side, 'notNets').items()]);
  const version = rule.get('ipVersion').integer();
  let family = typeof version === 'number' ? `ipv${version}` : undefined;
  for (const item of items) {
    const [range] = parseCidrs([item.text() ?? '']);
    if (!range) continue;
    family ??= range.family;
    if (range.family !== family) return void problems.push(rejectField(item, 'a rule cannot mix IPv4 and IPv6'));
    if (item.parent?.key === 'notNets' && range.text.endsWith('/0'))
      problems.push(rejectField(item, 'it leaves no address for the rule to match'));
  }
}

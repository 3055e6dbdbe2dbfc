import { expect, test } from 'vitest';
import { analyse } from '../../support/workspace';
import { STORED, V3 } from './calico-objects';

const manifest = (spec: string, kind = 'NetworkPolicy', apiVersion = V3, name = 'p') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}\nspec: {${spec}}\n`;
const rule = (fields: string, direction = 'ingress') => `${direction}: [{action: Allow, ${fields}}]`;
const GLOBAL = 'GlobalNetworkPolicy';

test.each([
  [manifest('selector: app == web'), 'a value has to be in quotes at character 8'],
  [manifest('selector: {matchLabels: {a: b}}'), 'not a map'],
  [manifest('podSelector: {}'), '"selector" is probably meant'],
  [manifest('namespaceSelector: all()'), 'only a GlobalNetworkPolicy'],
  [manifest('selector: global()', GLOBAL), 'global() can only'],
  [manifest('types: [Ingress, Ingress]'), 'used twice'],
  [manifest('order: first'), 'must be a number'],
  [manifest('', GLOBAL, V3, 'a.b.c'), 'one dot'],
  [manifest('ingress: [{action: allow}]'), 'must be Allow'],
  [manifest('ingress: [{protocol: TCP}]'), 'action: it is required'],
  [manifest(rule('protocol: tcp')), 'must be TCP'],
  [manifest(rule('protocol: TCP, ports: [80]')), 'belongs under destination'],
  [manifest(rule('destination: {ports: [80]}')), 'need a protocol'],
  [manifest(rule('destination: {ports: [80]}'), 'NetworkPolicy', STORED), 'Calico rejects or ignores'],
  [manifest(rule('protocol: ICMP, destination: {ports: [web]}')), 'only TCP, UDP and SCTP'],
  [manifest(rule('protocol: TCP, destination: {ports: [0]}')), 'not between'],
  [manifest(rule('ipVersion: 5')), 'it must be 4 or 6'],
  [manifest(rule('protocol: TCP, destination: {ports: ["90:80"]}')), 'ends before it starts'],
  [manifest(rule('protocol: TCP, destination: {ports: [{port: 80}]}')), 'a number, a range or a name'],
  [manifest(rule('icmp: {type: 8}')), 'needs the protocol ICMP'],
  [manifest(rule('source: {nets: [10.0.0.1/8]}')), 'beyond its prefix'],
  [manifest(rule('source: {nets: [10.0.0.0/8, "fd00::/8"]}')), 'cannot mix'],
  [manifest(rule('source: {notNets: [0.0.0.0/0]}')), 'leaves no address'],
  [manifest(rule('source: {namespaceSelector: global() || all()}')), 'global() can only'],
  [manifest(rule('destination: {services: {name: a}}')), 'as its source'],
  [manifest(rule('source: {services: {name: a}, selector: all()}')), 'beside "selector"'],
  [manifest(rule('source: {services: {name: a}}'), GLOBAL), 'give the namespace'],
  [manifest(rule('http: {methods: [GET]}', 'egress')), 'only an ingress rule'],
  [manifest('preDNAT: true', GLOBAL), 'applyOnForward'],
  [manifest('nets: [example.com]', 'NetworkSet'), 'no address or range'],
  [manifest('order: 5', 'Tier', V3, 'default'), 'has to be 1000000'],
])('reports %j', (text, message) => {
  const analysed = analyse({ 'all.yaml': text });
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  expect(analysed.finding('invalid-manifest').message).toContain(message);
});

test.each([
  manifest("selector: '', namespaceSelector: '', preDNAT: false, order: 1.5", GLOBAL),
  manifest('performanceHints: [AssumeNeededOnEveryNode], laterFeature: {a: b}'),
  manifest('stagedAction: Set', 'StagedNetworkPolicy'),
  manifest('podSelector: {}', 'StagedKubernetesNetworkPolicy'),
  manifest(rule('destination: {ports: [web]}, metadata: {annotations: {a: b}}')),
  manifest(rule('protocol: "17", destination: {ports: ["53", "1:2"], domains: ["*.example.com"]}', 'egress')),
  manifest(rule('source: {nets: [10.0.0.1, 10.0.0.1/8]}'), 'NetworkPolicy', STORED),
  manifest(
    `selector: "\${S}", order: "\${N}", ${rule('protocol: "${P}", source: {nets: ["$(CIDR)"], ports: "${L}"}')}`,
  ),
  manifest('nets: [10.0.0.1, "fd00::/8"]', 'GlobalNetworkSet'),
  manifest('order: 1000000, defaultAction: Deny', 'Tier', V3, 'default'),
])('accepts %j', (text) => {
  expect(analyse({ 'all.yaml': text }).findings()).toEqual([]);
});

test.each([
  ['selector: app=web', "selector: app == 'web'"],
  ['selector: "has(a) &&\\n has(b)\\n"', 'selector: "has(a) && has(b)"'],
  [rule('source: {nets: [10.0.0.1]}'), rule('source: {nets: [10.0.0.1/32]}')],
  [rule('destination: {ports: [80]}'), rule('destination: {ports: [80]}, protocol: TCP')],
  [rule('protocol: TCP, destination: {ports: [80-90]}'), rule('protocol: TCP, destination: {ports: [80:90]}')],
])('mends %j', (before, after) => {
  expect(
    analyse({ 'all.yaml': manifest(before) })
      .fix('invalid-manifest')
      .text(),
  ).toBe(manifest(after));
});

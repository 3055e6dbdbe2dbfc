import { describe, expect, test } from 'vitest';
import { deployment } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const HEADER = 'apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nmetadata: {name: p, namespace: ml}\n';
const [REJECTS, DROPS] = ['The API server rejects', "Cilium's agent drops the whole policy"];

const withSpec = (spec: string) => analyse({ 'p.yaml': `${HEADER}spec: {${spec}}\n` });
const rule = (direction: string, text: string) => `endpointSelector: {}, ${direction}: [{${text}}]`;
const entry = (direction: string, text: string) => rule(direction, `toPorts: [{${text}}]`);
const MANY_PORTS = Array.from({ length: 41 }, (_, at) => `{port: "${at + 1}"}`).join();

test.each([
  [rule('ingress', 'fromEndpoints: [{}], fromCIDR: [10.0.0.0/8]'), DROPS, 'fromCIDR'],
  [rule('egress', 'toEntities: [world], toFQDNs: [{matchName: a.b}]'), DROPS, 'toFQDNs'],
  [rule('egress', 'icmps: [{fields: [{type: 8}]}], toPorts: [{ports: [{port: "1"}]}]'), DROPS, 'icmps'],
  [rule('egress', 'toCIDRSet: [{cidr: 10.0.0.0/8, except: [11.0.0.0/24]}]'), DROPS, '11.0.0.0/24'],
  [rule('egress', 'toEndpoints: [{matchLabels: {"k8s:a b": c}}]'), DROPS, '"k8s:a b"'],
  [rule('egress', 'toEndpoints: [{matchExpressions: [{key: a, operator: In, values: []}]}]'), DROPS, 'values'],
  [entry('ingress', 'ports: [{port: "53"}], rules: {dns: [{matchPattern: "*"}]}'), DROPS, 'dns'],
  [entry('egress', 'ports: [{port: "53", endPort: 54}], rules: {dns: [{matchPattern: "*"}]}'), DROPS, '54'],
  [entry('egress', 'rules: {dns: [{matchPattern: "*"}]}'), DROPS, 'dns'],
  [entry('ingress', 'ports: [{port: "80", protocol: UDP}], rules: {http: [{}]}'), DROPS, 'UDP'],
  [entry('ingress', 'ports: [{port: "0", protocol: TCP}], rules: {http: [{}]}'), DROPS, '"0"'],
  [entry('ingress', 'ports: [{port: "70000"}]'), DROPS, '"70000"'],
  ['endpointSelector: {}, ingress: []', DROPS, 'ingress'],
  ['nodeSelector: {}, ingress: [{}]', DROPS, 'nodeSelector'],
  ['endpointSelector: {}', REJECTS, 'spec'],
  ['ingress: [{}]', REJECTS, 'spec'],
  ['endpointSelector: {}, ingress: [{}], policyTypes: [Ingress]', REJECTS, 'policyTypes'],
  ['endpointSelector: {}, ingress: [{}], enableDefaultDeny: {ingress: "false"}', REJECTS, '"false"'],
  [entry('ingress', `ports: [${MANY_PORTS}]`), REJECTS, 'ports'],
  [rule('egress', 'toEntities: [internet]'), REJECTS, 'internet'],
  [rule('egress', 'toCIDR: [10.0.0/8]'), REJECTS, '10.0.0/8'],
  [rule('egress', 'toCIDRSet: [{cidr: 10.0.0.0/8, cidrGroupRef: a}]'), REJECTS, 'cidr'],
  [rule('egress', 'toFQDNs: [{matchName: "https://a.b"}]'), REJECTS, '"https://a.b"'],
  [rule('egressDeny', 'toFQDNs: [{matchName: a.b}]'), REJECTS, 'toFQDNs'],
  [entry('ingressDeny', 'ports: [{port: "80"}], rules: {http: [{}]}'), REJECTS, 'rules'],
])('%s is refused', (spec, who, marked) => {
  const analysed = withSpec(spec);
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  expect(analysed.finding('invalid-manifest')).toMatchObject({ marked, message: expect.stringContaining(who) });
});

test.each([
  'endpointSelector: {}, ingress: [{}], log: {value: a}, priorityClass: high',
  rule('ingress', 'fromEndpoints: [{}], fromCIDR: [], authentication: {mode: required}'),
  rule('egress', 'toCIDRSet: [{cidr: 10.0.0.0/8, except: [10.0.0.0/8]}]'),
  rule('egress', 'toEndpoints: [{matchLabels: {"k8s:io.cilium.k8s.namespace.labels.a.io/b": c, "reserved:host": ""}}]'),
  rule('egress', 'toEntities: ["{{ .Values.a }}"], toPorts: [{ports: [{port: "${PORT}"}]}]'),
  entry('egress', 'ports: [{port: "9092", protocol: TCP}], rules: {kafka: [{topic: a}]}'),
  entry('egress', 'ports: [{port: Web}, {port: "0", protocol: VRRP}], serverNames: [a.b]'),
])('%s is accepted', (spec) => {
  expect(withSpec(spec).findings()).toEqual([]);
});

describe('fixes', () => {
  test.each([
    [entry('ingress', 'ports: [{port: 80}]'), 'port: "80"'],
    [entry('ingress', 'ports: [{port: "80-90"}]'), 'port: "80", endPort: 90'],
    [entry('ingress', 'ports: [{port: "80"}], rules: {http: [{}]}'), 'protocol: TCP'],
    [rule('egress', 'toEntities: [kube-api-server]'), '[kube-apiserver]'],
    [rule('egress', 'toCIDRs: [10.0.0.0/8]'), 'toCIDR: '],
    [rule('egress', 'toCIDR: [10.0.0.1]'), '10.0.0.1/32'],
    [rule('ingress', 'toEndpoints: [{}]'), 'fromEndpoints'],
    [rule('egress', 'toFQDNs: [{matchName: "*.a.b"}]'), 'matchPattern: "*.a.b"'],
    ['podSelector: {}, ingress: [{}]', 'endpointSelector: {}'],
    ['endpointSelector: {}, ingress: []', 'ingress: [{}]'],
    [
      rule('ingress', 'fromEndpoints: [{}], fromCIDR: [10.0.0.0/8], toPorts: [{ports: [{port: "80"}]}]'),
      '{fromEndpoints: [{}], toPorts: [{ports: [{port: "80"}]}]}, {fromCIDR: [10.0.0.0/8], toPorts: [{ports: [{port: "80"}]}]}',
    ],
  ])('%s', (spec, expected) => {
    const analysed = withSpec(spec).fix('invalid-manifest');
    expect(analysed.text('p.yaml')).toContain(expected);
    expect(analysed.findings()).toEqual([]);
  });
});

test('a port without quotes is reported, and the policy is evaluated all the same', () => {
  const analysed = withSpec(entry('ingress', 'ports: [{port: 80}]')).write('api.yaml', deployment('api'));
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  expect([80, 81].map((port) => analysed.reach('pod:ml', 'ml/Deployment/api', port))).toEqual(['allowed', 'denied']);
});

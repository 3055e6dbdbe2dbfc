import { expect, test } from 'vitest';
import { computeEditedTexts } from '../../../server/src/analysis/splices';
import { proveEdgeFixes } from '../../../server/src/features/preview/edge-fixes';
import { ciliumPolicy } from '../../support/cilium';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  inNamespace,
  namespace,
  pods,
  policy,
  rayCluster,
  tcp,
} from '../../support/manifests';
import { preview } from '../../support/preview';
import { analyse, type Analysed } from '../../support/workspace';

const RULE = 'declared-flow-blocked';
const DEMO = { namespace: 'ml', labels: { 'ray.io/cluster': 'demo' } };
const FLOW = { from: DEMO, to: { namespace: 'data', labels: { app: 'store' } }, ports: [6566], reason: 'It reads.' };
const JOBS = [rayCluster('demo'), rayCluster('other'), deployment('data/store')];
const [WORKERS, OTHERS, STORE] = ['ml/RayCluster/demo/workers', 'ml/RayCluster/other/workers', 'data/Deployment/store'];

const declaring = (flow: object, objects: object[], settings: object = {}) =>
  analyse({ '.jobnet.yaml': { flows: [flow], ...settings }, 'all.yaml': objects });

test('is an error on the policy, and its fix admits only the pods that it names', () => {
  const analysed = declaring(FLOW, [...JOBS, defaultDeny('data')]);
  expect(analysed.findings()).toEqual([`error ${RULE}`]);
  expect(analysed.finding(RULE)).toMatchObject({ path: 'all.yaml', message: expect.stringContaining('It reads.') });
  expect(analysed.fix(RULE).findings()).toEqual([]);
  expect([WORKERS, OTHERS].map((from) => analysed.reach(from, STORE, 6566))).toEqual(['allowed', 'denied']);
});

test.each([
  [
    { addresses: ['203.0.113.0/24'], except: [{ addresses: ['203.0.113.0/25'] }] },
    'ip:203.0.113.200',
    'ip:203.0.113.1',
  ],
  [{ namespace: 'monitoring', labels: { app: 'probe' } }, 'pod:monitoring:app=probe', 'pod:monitoring'],
  [{ namespace: 'ml' }, 'pod:ml', 'pod:lab'],
])('admits the callers %j', (from, caller, stranger) => {
  const analysed = declaring({ ...FLOW, from }, [...JOBS, defaultDeny('data')]).fix(RULE);
  expect(analysed.findings()).toEqual([]);
  expect([caller, stranger].map((each) => analysed.reach(each, STORE, 6566))).toEqual(['allowed', 'denied']);
});

test('a destination that it leads to is not needed by every job', () => {
  const egress = policy('out', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, { to: [{ podSelector: {} }] }] });
  const destinations = { tracker: { addresses: ['203.0.113.7'] } };
  const analysed = declaring({ from: DEMO, to: { destination: 'tracker' } }, [...JOBS, egress], { destinations });
  expect(analysed.findings()).toEqual([`error ${RULE}`]);
  analysed.fix(RULE);
  expect([WORKERS, OTHERS].map((from) => analysed.reach(from, 'ip:203.0.113.7', 443))).toEqual(['allowed', 'denied']);
});

test('is judged in the overlay that a loose job joins', () => {
  const admitting = policy('data/in', {}, { ingress: [{ from: [inNamespace('ml')] }] });
  const files = { '.jobnet.yaml': { flows: [FLOW] }, 'all.yaml': [...JOBS, defaultDeny('data')] };
  const overlay = { 'prod/kustomization.yaml': { resources: ['in.yaml'] }, 'prod/in.yaml': [admitting] };
  expect(analyse({ ...files, ...overlay }).findings()).toEqual([]);
});

test('an end that selects nothing is reported at its line, unless its namespace is known to be elsewhere', () => {
  const misspelt = declaring({ ...FLOW, to: { namespace: 'daat' } }, JOBS);
  expect(misspelt.findings()).toEqual(['warning selector-matches-nothing']);
  expect(misspelt.finding('selector-matches-nothing')).toMatchObject({
    path: '.jobnet.yaml',
    marked: 'to',
    message: expect.stringContaining('Did you mean "data"?'),
  });
  const elsewhere = { ...FLOW, to: { namespace: 'lake' } };
  expect(declaring(elsewhere, [...JOBS, namespace('lake')]).findings()).toEqual([]);
  expect(misspelt.write('.jobnet.yaml', {}).findings()).toEqual([]);
});

const statesOf = (analysed: Analysed, title: string) =>
  preview(analysed).graph.edges.filter((edge) => edge.title.includes(title));

test.each([
  ['a workload', pods({ app: 'notebook' }, 'lab'), tcp(7000), 'notebook'],
  ['a namespace', inNamespace('lab'), undefined, 'Any pod'],
  ['a range', { ipBlock: { cidr: '203.0.113.0/24' } }, tcp(7000), '203.0.113.0/24'],
])('the preview offers to declare an opening for %s, and then draws it as needed', (_, peer, ports, title) => {
  const opening = policy('data/in', {}, { ingress: [{ from: [peer], ports }] });
  const analysed = analyse([deployment('data/store'), deployment('lab/notebook'), opening]);
  const [edge] = statesOf(analysed, title);
  expect(edge.state).toBe('open');
  const [offer] = proveEdgeFixes(analysed.workspace, preview(analysed).target, edge.id);
  expect(offer).toMatchObject({ title: 'Declare this flow in .jobnet.yaml', newPaths: ['/repo/.jobnet.yaml'] });
  for (const [path, text] of computeEditedTexts(offer.splices)) analysed.workspace.setFile(path, text);
  expect(analysed.findings()).toEqual([]);
  const inbound = statesOf(analysed, '→ store');
  expect(inbound.map(({ state }) => state)).toEqual(['allowed']);
});

test('a fix that admits a host by its name is safe, if only for the pods that need it', () => {
  const closed = ciliumPolicy('out', {}, { egress: [{ toEntities: ['cluster'] }] });
  const analysed = declaring({ from: DEMO, to: { domains: ['api.tracker.example'] } }, [...JOBS, closed]);
  expect(analysed.fixTitles(RULE)).toEqual([
    expect.not.stringContaining('unsafe'),
    expect.stringMatching(/on all pods of the existing policy \(unsafe: lets .* reach api.tracker.example/),
  ]);
  expect(analysed.fix(RULE).reach(WORKERS, 'host:api.tracker.example', 443)).toBe('allowed');
});

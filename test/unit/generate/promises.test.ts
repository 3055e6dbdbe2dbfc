import { expect, test } from 'vitest';
import { buildFamilyScope } from '../../../server/src/generate/build-scope';
import { generateForScope, printPolicies } from '../../../server/src/generate/generate';
import { listFamiliesIn } from '../../../server/src/operators/families';
import { withGeneratedPolicies } from '../../support/generated';
import { defaultDeny, deployment, namespace, rayCluster } from '../../support/manifests';
import { APART, confirmedBreaches, tenant } from '../../support/promises';
import { analyse } from '../../support/workspace';

const DEMO = { namespace: 'ml', labels: { 'ray.io/cluster': 'demo' } };
const [HEAD, WORKERS] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];
const FLOW = { from: DEMO, to: { namespace: 'data' }, ports: [6566] };
const SHUT = defaultDeny('ml', ['Ingress', 'Egress']);

const generate = (settings: object, objects: object[]) =>
  withGeneratedPolicies({ '.jobnet.yaml': settings, 'all.yaml': [rayCluster('demo'), ...objects] }, 'RayCluster/demo', {
    egress: true,
  });

test('a need that a promise forbids gets no rule, and a note says so', () => {
  const analysed = generate({ flows: [FLOW], never: [APART] }, [
    ...tenant('ml'),
    ...tenant('data'),
    deployment('data/db'),
  ]);
  expect(confirmedBreaches(analysed)).toEqual([]);
  expect(analysed.text('generated.yaml').replaceAll('\n# ', ' ')).toContain(
    'conflicts with the promise "Tenants stay apart"',
  );
});

test('a promise that the far end keeps changes nothing', () => {
  const objects = [...tenant('ml'), ...tenant('data')];
  expect(generate({ never: [APART] }, objects).text('generated.yaml')).toBe(
    generate({}, objects).text('generated.yaml'),
  );
});

test.each([
  ['a public range', { from: { namespace: 'ml' }, to: { addresses: ['203.0.113.0/24'] } }],
  ['the metadata address', { from: { namespace: 'ml' }, to: { addresses: ['169.254.169.254'] } }],
  ['a label of the caller', { from: { labels: { trust: 'none' } }, to: { namespace: 'ml' } }],
  ['a label of the pods', { from: { namespace: 'ml' }, to: { namespace: 'ml', labels: { app: 'vault' } } }],
  ['a label of pods that may call nothing', { from: { namespace: 'ml', labels: { app: 'vault' } }, to: {} }],
])('rules are narrowed around %s, and still admit the job', (_, ban) => {
  const analysed = generate({ never: [ban] }, [namespace('ml'), SHUT]);
  expect(confirmedBreaches(analysed)).toEqual([]);
  expect(analysed.findings()).toEqual([]);
  expect([analysed.reach(WORKERS, HEAD, 6379), analysed.reach(HEAD, 'ip:198.51.100.1', 443)]).toEqual([
    'allowed',
    'allowed',
  ]);
});

test.each([
  [{ domains: ['*.paste.example'] }, true],
  [{ addresses: ['10.0.0.0/8'] }, true],
  [{ addresses: ['0.0.0.0/0'], except: [{ destination: 'tracker' }] }, true],
  [{ domains: ['*.tracker.example'] }, false],
  [{ addresses: ['203.0.113.0/24'] }, false],
])('under Cilium, a promise against %j is kept, and a rule names the host: %s', (to, isNamed) => {
  const settings = {
    generate: { dialect: 'cilium' },
    destinations: { tracker: { domains: ['api.tracker.example'] } },
    never: [{ from: { namespace: 'ml' }, to, ports: [443] }],
  };
  const analysed = generate(settings, [namespace('ml'), SHUT]);
  expect(confirmedBreaches(analysed)).toEqual([]);
  expect(analysed.text('generated.yaml').includes('matchName: api.tracker.example')).toBe(isNamed);
});

test('policies for any job of a kind give a declared flow only to the job that it names', () => {
  const objects = [rayCluster('demo'), rayCluster('other'), deployment('data/db')];
  const analysed = analyse({ '.jobnet.yaml': { flows: [FLOW] }, 'all.yaml': objects });
  const family = listFamiliesIn({}).find(({ kind }) => kind === 'RayCluster')!;
  const { policies } = generateForScope(buildFamilyScope(family, 'ml', analysed.model), analysed.model, {
    egress: true,
  });
  analysed.write('generated.yaml', printPolicies(policies));
  const callers = [WORKERS, 'ml/RayCluster/other/workers'];
  expect(callers.map((from) => analysed.reach(from, 'data/Deployment/db', 6566))).toEqual(['allowed', 'denied']);
});

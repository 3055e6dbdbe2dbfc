import { expect, test } from 'vitest';
import { fixAll } from '../../../server/src/analysis/fixes/fix-all';
import { expression, gate, NAME, podWebhook, rule, VOLCANO_SERVER, volcanoJob, written } from '../../support/admission';
import { deployment, object, rayCluster } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const BROAD = 'webhook-scope-too-broad';
const MISSES = 'webhook-misses-job';

const webhookOf = (analysed: Analysed) => written(analysed, 'ValidatingWebhookConfiguration').webhooks[0];
const only = (...names: string[]) => ({ namespaceSelector: expression(NAME, 'In', ...names) });
const when = (text: string) => ({ matchConditions: [{ name: 'test', expression: text }] });
const SERVING = deployment('serving', {}, { schedulerName: 'volcano' });
const SHOP = deployment('shop/cart');

test.each([
  ['pods', rule('', 'pods')],
  ['every resource', rule('*', '*')],
  ['pods and their subresources', rule('', 'pods/*')],
  ['bindings', rule('', 'pods/binding')],
  ['updates of Deployments', rule('apps', 'deployments', { operations: ['UPDATE'] })],
])('reports an ignore list on %s', (_, each) => {
  const files = [...gate(), podWebhook({ rules: [each] })];
  expect(analyse(files).findings('info')).toEqual([`info ${BROAD}`]);
  expect(analyse([...files, SHOP]).findings()).toEqual([`warning ${BROAD}`]);
});

test.each([
  ['fails open', { failurePolicy: 'Ignore' }],
  ['has an allow list', only('ml')],
  ['needs a namespace label', { namespaceSelector: { matchLabels: { checked: 'always' } } }],
  ['needs a pod label', { objectSelector: expression('team', 'Exists') }],
  ['has a match condition', when("object.spec.schedulerName == 'volcano'")],
  ['names a custom resource called jobs', { rules: [rule('batch.volcano.sh', 'jobs')] }],
  ['names only exec', { rules: [rule('', 'pods/exec', { operations: ['CONNECT'] })] }],
  ['is for cluster-scoped objects', { rules: [rule('*', '*', { scope: 'Cluster' })] }],
  ['names a version that does not exist', { rules: [rule('', 'pods', { apiVersions: ['v2'] })] }],
])('is silent when it %s', (_, webhook) => {
  expect(analyse([...gate(), podWebhook(webhook)]).findings('info')).toEqual([]);
});

test('only informs when pods can opt out', () => {
  const webhook = podWebhook({ objectSelector: expression('skip', 'DoesNotExist') });
  expect(analyse([...gate(), webhook, SHOP]).findings('info')).toEqual([`info ${BROAD}`]);
});

test('takes no workload that a job wraps for a bystander', () => {
  const wrapper = object('workload.codeflare.dev/v1beta2', 'AppWrapper', 'shop/batch', {
    spec: { components: [{ template: SHOP }] },
  });
  expect(analyse([...gate(), podWebhook(), wrapper]).finding(BROAD).severity).toBe('info');
});

test('is one finding for a server, whose fix narrows all its webhooks', () => {
  const mutating = { ...podWebhook({ rules: [rule('batch', 'jobs')] }), kind: 'MutatingWebhookConfiguration' };
  const analysed = analyse([...gate(), mutating, podWebhook(), SHOP, volcanoJob('mnist')]);
  expect(analysed.findings('info')).toEqual([`warning ${BROAD}`]);
  expect(analysed.finding(BROAD).message).toMatch(/intercepts pods .* 1 other webhook of its server/);
  expect(analysed.fix(BROAD).findings('info')).toEqual([]);
});

test('turns the ignore list into the namespaces that need the webhook', () => {
  const others = [volcanoJob('b/one'), volcanoJob('a/two'), rayCluster('ray/demo'), deployment('shop/api')];
  const analysed = analyse([...VOLCANO_SERVER, podWebhook(), ...others]);
  expect(analysed.finding(BROAD).message).toContain('such as Deployment "api"');
  expect(webhookOf(analysed.fix(BROAD)).namespaceSelector).toEqual(expression(NAME, 'In', 'a', 'b'));
  expect(analysed.findings()).toEqual([]);
});

test('lists the namespaces of jobs for a webhook on bindings too', () => {
  const analysed = analyse([...gate(), podWebhook({ rules: [rule('', 'pods/binding')] }), volcanoJob('mnist')]);
  expect(webhookOf(analysed.fix(BROAD)).namespaceSelector).toEqual(expression(NAME, 'In', 'ml'));
});

test('offers the job label last, and says whom it skips', () => {
  const analysed = analyse([...VOLCANO_SERVER, podWebhook(), volcanoJob('mnist'), SERVING]);
  expect(analysed.fixes(BROAD)).toEqual([
    'Use a managed-namespaces list: intercept only "ml"',
    'Select job pods by volcano.sh/job-name',
    'Fail open',
  ]);
  expect(analysed.fixTitles(BROAD)[1]).toContain('(unsafe: breaks Deployment "serving"');
  analysed.fix(BROAD, 'Select job pods');
  expect(webhookOf(analysed).objectSelector).toEqual(expression('volcano.sh/job-name', 'Exists'));
  expect(analysed.findings()).toEqual([`warning ${MISSES}`]);
});

test('never applies a last resort unattended', () => {
  const analysed = analyse([...gate(), podWebhook()]);
  expect(analysed.fixes(BROAD)).toHaveLength(1);
  expect(fixAll(analysed.workspace, { isWanted: () => true, allowsUnsafe: true }).applied).toEqual([]);
});

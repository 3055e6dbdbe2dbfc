import { expect, test } from 'vitest';
import { expression, gate, NAME, podWebhook, written } from '../../support/admission';
import { deployment, namespace } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const BROAD = 'webhook-scope-too-broad';
const DEADLOCK = 'webhook-self-deadlock';

const webhookOf = (analysed: Analysed) => written(analysed, 'ValidatingWebhookConfiguration').webhooks[0];
const only = (...names: string[]) => ({ namespaceSelector: expression(NAME, 'In', ...names) });
const when = (text: string) => ({ matchConditions: [{ name: 'test', expression: text }] });
const SHOP = deployment('shop/cart');

const everywhere = { namespaceSelector: undefined };

test('is reported beside the broad scope, and excludes the namespace or the pods', () => {
  const files = [...gate(), podWebhook(everywhere), SHOP];
  expect(analyse(files).findings()).toEqual([`warning ${BROAD}`, `warning ${DEADLOCK}`]);
  expect(webhookOf(analyse(files).fix(DEADLOCK)).namespaceSelector).toEqual(expression(NAME, 'NotIn', 'ops'));
  expect(webhookOf(analyse(files).fix(DEADLOCK, 'own pods')).objectSelector).toEqual(
    expression('app', 'NotIn', 'gate'),
  );
});

test.each([
  [expression(NAME, 'NotIn', 'kube-system'), expression(NAME, 'NotIn', 'kube-system', 'ops')],
  [expression(NAME, 'In', 'ml', 'ops'), expression(NAME, 'In', 'ml')],
])('edits the list that is there', (namespaceSelector, fixed) => {
  const analysed = analyse([...gate(), podWebhook({ namespaceSelector })]).fix(DEADLOCK);
  expect(webhookOf(analysed).namespaceSelector).toEqual(fixed);
});

test('follows an opt-out label to the Namespace', () => {
  const files = [...gate(), podWebhook({ namespaceSelector: expression('skip', 'DoesNotExist') })];
  expect(analyse([...files, namespace('ops')]).findings()).toContain(`warning ${DEADLOCK}`);
  expect(analyse(files).findings('info')).toContain(`info ${DEADLOCK}`);
  expect(analyse([...files, namespace('ops', { skip: 'me' })]).findings('info')).toEqual([`info ${BROAD}`]);
});

test('knows the namespace of a server that is not in the workspace', () => {
  expect(analyse([podWebhook(only('ops'))]).findings()).toEqual([`warning ${DEADLOCK}`]);
  expect(analyse([podWebhook({ ...only('ops'), objectSelector: expression('a', 'Exists') })]).findings()).toEqual([]);
});

test.each([
  ["request.namespace != 'ops'", false],
  ["request.namespace != 'kube-system'", true],
  ["!(object.metadata.namespace in ['a', 'ops'])", false],
  ["has(object.spec.schedulerName) && object.spec.schedulerName == 'volcano'", false],
  ["'app' in object.metadata.labels && object.metadata.labels['app'] == \"gate\"", true],
  ["request.userInfo.username != 'x'", false],
  ["request.userInfo.username != 'x' || (true)", true],
  ["request.namespace == 'a || b'", false],
])('decides the condition %s', (condition, isReported) => {
  const findings = analyse([...gate(), podWebhook({ ...everywhere, ...when(condition) })]).findings('info');
  expect(findings).toEqual(isReported ? [`warning ${DEADLOCK}`] : []);
});

import { describe, expect, test } from 'vitest';
import { celCondition } from '../../../server/src/kubernetes/validation/cel';
import { listInterceptionsBy } from '../../../server/src/model/admission/interceptions';
import { makeCreationRequest } from '../../../server/src/model/admission/requests';
import { INJECTED, rule, volcanoJob } from '../../support/admission';
import { deployment, object, template, webhookConfiguration } from '../../support/manifests';
import {
  ACCEPTED,
  CUSTOM_RESOURCE,
  ON_CUSTOM_RESOURCE,
  ON_POD,
  ON_WORKLOAD,
  REJECTED,
  WORKLOAD,
} from '../../support/match-conditions';
import { analyse } from '../../support/workspace';

const PODS = rule('', 'pods');

/** An error shows as a verdict that follows the failure policy. */
function decide(objects: object[], webhookRule: typeof PODS, ...expressions: string[]) {
  const matchConditions = expressions.map((expression, at) => ({ name: `c${at}`, expression }));
  const [closed, open] = ['Fail', 'Ignore'].map((failurePolicy) => {
    const configuration = webhookConfiguration('ops/gate', { rules: [webhookRule], matchConditions, failurePolicy });
    const { model } = analyse([configuration, ...objects]);
    const [webhook] = model.admission.listWebhooksOn({
      ...makeCreationRequest(model.listAllPods()[0].resource),
      plural: webhookRule.resources[0],
    });
    return listInterceptionsBy(webhook, model)[0].verdict;
  });
  return closed === open ? closed : closed === 'yes' && open === 'no' && 'error';
}

describe.each([
  ['a pod', WORKLOAD, PODS, ON_POD],
  ['a Deployment', WORKLOAD, rule('apps', 'deployments'), ON_WORKLOAD],
  ['a custom resource', CUSTOM_RESOURCE, rule('ray.io', 'rayclusters'), ON_CUSTOM_RESOURCE],
])('on %s', (_, workload, webhookRule, outcomes) => {
  test.each(Object.entries(outcomes))('%s gives %s', (expression, outcome) => {
    expect(celCondition(expression)).toBeUndefined();
    expect(decide([workload], webhookRule, expression)).toBe(outcome);
  });
});

test('a false condition skips the webhook, even if another meets an error', () => {
  expect(decide([WORKLOAD], PODS, 'object.spec.hostNetwork == true', "request.namespace == 'web'")).toBe('no');
});

test("of an operator's pods, only what it keeps of the template is known", () => {
  const scheduled = "object.spec.schedulerName == 'volcano'";
  expect(decide([volcanoJob('train')], PODS, scheduled)).toBe('unknown');
  expect(decide([volcanoJob('train')], PODS, 'object.spec.containers.size() == 1')).toBe('unknown');
  expect(decide([volcanoJob('train')], PODS, "object.metadata.labels['volcano.sh/job-name'] == 'train'")).toBe('yes');
  const tasks = [{ name: 'work', template: template({}, {}, { schedulerName: 'volcano' }) }];
  expect(decide([{ ...volcanoJob('train'), spec: { tasks } }], PODS, scheduled)).toBe('yes');
});

test('a mesh adds containers and annotations, also to a bare pod', () => {
  const pod = object('v1', 'Pod', 'one', { spec: template().spec });
  expect(decide([pod], PODS, 'object.spec.containers.size() == 1')).toBe('yes');
  expect(decide([pod, INJECTED], PODS, 'object.spec.containers.size() == 1')).toBe('unknown');
  expect(decide([WORKLOAD, INJECTED], PODS, 'has(object.metadata.annotations)')).toBe('unknown');
});

test('a templated value is unknown, and has no default', () => {
  const workload = deployment('api', {}, { schedulerName: '${SCHEDULER}', hostNetwork: '${HOST}' });
  expect(decide([workload], PODS, "object.spec.schedulerName == 'default-scheduler'")).toBe('unknown');
  expect(decide([workload], PODS, 'has(object.spec.hostNetwork)')).toBe('unknown');
  expect(decide([WORKLOAD], PODS, "request.namespace == '${NAMESPACE}'")).toBe('unknown');
});

test('a deletion has only the old object, and an update an unknown one', () => {
  const on = (operation: string) => rule('', 'pods', { operations: [operation] });
  expect(decide([WORKLOAD], on('DELETE'), "object == null && oldObject.metadata.labels.app == 'api'")).toBe('yes');
  expect(decide([WORKLOAD], on('DELETE'), "object.metadata.labels.app == 'api'")).toBe('error');
  expect(decide([WORKLOAD], on('UPDATE'), "oldObject.metadata.labels.app == 'api'")).toBe('unknown');
});

test('the fields of an object that is converted to another version are unknown', () => {
  const converted = rule('ray.io', 'rayclusters', { apiVersions: ['v1alpha1'] });
  expect(decide([CUSTOM_RESOURCE], converted, 'object.spec.suspend == true')).toBe('unknown');
  expect(decide([CUSTOM_RESOURCE], converted, "object.metadata.name == 'other'")).toBe('no');
});

test.each([
  ['loops', `${'[1, 2, 3, 4, 5, 6, 7, 8, 9].all(x, '.repeat(12)}true${')'.repeat(12)}`],
  ['brackets', `${'('.repeat(40_000)}true${')'.repeat(40_000)}`],
  ['negations', `${'!'.repeat(90_000)}true`],
  ['operators', `true${' && true'.repeat(12_000)}`],
])('an expression of very many %s is left unknown', (_, expression) => {
  expect(celCondition(expression)).toBeUndefined();
  expect(decide([WORKLOAD], PODS, expression)).toBe('unknown');
});

test.each(Object.entries(REJECTED))('%s is reported', (expression, ending) => {
  expect(celCondition(expression)?.slice(-ending.length)).toBe(ending);
});

test('valid syntax that the library lacks is no fault', () => {
  expect(ACCEPTED.filter((expression) => celCondition(expression) !== undefined)).toEqual([]);
});

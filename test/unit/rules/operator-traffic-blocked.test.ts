import { expect, test } from 'vitest';
import { inNamespace, pods, policy, tcp } from '../../support/manifests';
import { kubeRayOperator, rayJob } from '../../support/ray';
import { analyse } from '../../support/workspace';

const RULE = 'operator-traffic-blocked';
const JOB = rayJob('etl');
const admitting = (...more: object[]) => policy('p', {}, { ingress: [{ from: [{ podSelector: {} }] }, ...more] });

test('is an error when the operator is in the workspace, and the fix admits it', () => {
  const analysed = analyse([JOB, kubeRayOperator(), admitting()]);
  expect(analysed.findings()).toEqual([`error ${RULE}`]);
  expect(analysed.fix(RULE).findings()).toEqual([]);
});

test('is a warning when the operator is elsewhere and no rule could admit it', () => {
  const others = policy('p', {}, { ingress: [{ from: [pods({ 'ray.io/is-ray-node': 'yes' })] }] });
  const analysed = analyse([rayJob('etl', { submissionMode: 'HTTPMode' }), others]);
  expect(analysed.findings()).toEqual([`warning ${RULE}`]);
});

test('is silent when a rule admits the namespace of the operator on the port that it polls', () => {
  const polling = { from: [inNamespace('ray-system')], ports: tcp(8265) };
  expect(analyse([JOB, kubeRayOperator(), admitting(polling)]).findings()).toEqual([]);
});

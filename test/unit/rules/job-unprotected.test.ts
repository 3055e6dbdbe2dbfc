import { expect, test } from 'vitest';
import { defaultDeny, deployment, policy, rayCluster } from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse } from '../../support/workspace';

test('is a hint on the name, whose fix isolates the job', () => {
  const analysed = analyse([rayJob('etl')]);
  expect(analysed.findings('hint')).toEqual(['hint job-unprotected']);
  expect(analysed.finding('job-unprotected').marked).toBe('etl');
  analysed.fix('job-unprotected');
  expect(analysed.reach('pod:ml', 'ml/RayJob/etl/head', 8265)).toBe('denied');
  expect(analysed.reach('ml/RayJob/etl/submitter', 'ml/RayJob/etl/head', 8265)).toBe('allowed');
});

test('stays for a job whose policies only restrict its egress', () => {
  const egressOnly = policy('p', {}, { policyTypes: ['Egress'], egress: [{}] });
  expect(analyse([rayCluster('demo'), egressOnly]).findings('hint')).toEqual(['hint job-unprotected']);
});

test('is quiet for a job that a policy selects, and for other workloads', () => {
  expect(analyse([rayCluster('demo'), defaultDeny()]).findings('hint')).not.toContain('hint job-unprotected');
  expect(analyse([deployment('web')]).findings('hint')).toEqual([]);
});

import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { JOB_FIXTURES } from '../../support/jobs';
import { defaultDeny } from '../../support/manifests';
import { analyse } from '../../support/workspace';

describe.each(Object.entries(JOB_FIXTURES))('%s', (_, job) => {
  const reference = `${job.kind}/demo`;

  test('gets policies that admit each of its flows and deny a stranger', () => {
    expectLeastPrivilege([job], reference);
  });

  test('gets no alarm from a policy for all of its namespace once it has them', () => {
    const analysed = expectLeastPrivilege([job], reference).write(
      'deny.yaml',
      defaultDeny('ml', ['Ingress', 'Egress']),
    );
    expect(analysed.findings()).toEqual([]);
  });
});

// A Notebook is one pod, and Domino always lets an MPICluster talk to itself.
const TALKATIVE = Object.entries(JOB_FIXTURES).filter(([, { kind }]) => !['Notebook', 'MPICluster'].includes(kind));

test.each(TALKATIVE)('%s is cut apart by a default deny, until the fix is applied', (_, job) => {
  const analysed = analyse([job, defaultDeny()]);
  expect(analysed.findings('info').join()).toContain('job-traffic-blocked');
  expect(analysed.fix('job-traffic-blocked').findings('info').join()).not.toContain('job-traffic-blocked');
});

import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { JOB_FIXTURES } from '../../support/jobs';
import { defaultDeny } from '../../support/manifests';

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

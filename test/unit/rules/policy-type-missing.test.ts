import { expect, test } from 'vitest';
import { deployment, pods, policy } from '../../support/manifests';
import { analyse } from '../../support/workspace';

test('adds the type, and the DNS rule that the pods then need', () => {
  const spec = { policyTypes: ['Ingress'], egress: [{ to: [pods({ app: 'db' })] }] };
  const workspace = analyse([deployment('db'), policy('p', { app: 'db' }, spec)]);
  expect(workspace.findings()).toEqual(['warning policy-type-missing']);
  expect(workspace.fixes('policy-type-missing')).toEqual(['Add Egress to policyTypes, and add the DNS rule']);
  expect(workspace.fix('policy-type-missing').reach('ml/Deployment/db', 'ip:203.0.113.7', 443)).toBe('denied');
});

test('is silent on an empty list and on defaulted types', () => {
  const files = [policy('a', {}, { policyTypes: ['Ingress'], egress: [] }), policy('b', {}, { egress: [{}] })];
  expect(analyse(files).findings()).toEqual([]);
});

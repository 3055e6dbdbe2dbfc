import { expect, test } from 'vitest';
import { defaultDeny, policy, rayCluster, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const encrypted = (data: string) => `ENC[AES256_GCM,data:${data},iv:x=,tag:y==,type:str]`;
const sops = { mac: encrypted('mac='), version: '3.8.1' };
const JOB = { 'ray.io/cluster': 'demo' };

test('the sops key is no field, and the rest of the policy is judged but never edited', () => {
  const own = policy('own', JOB, { ingress: [{ ports: tcp(6379) }] });
  const analysed = analyse({ 'job.yaml': rayCluster('demo'), 'own.yaml': { ...own, sops } });
  expect(analysed.findings()).toContain('error job-traffic-blocked');
  expect(analysed.findings()).not.toContain('error invalid-manifest');
  const before = analysed.text('own.yaml');
  if (analysed.fixes('job-traffic-blocked').length > 0) analysed.fix('job-traffic-blocked');
  expect(analysed.text('own.yaml')).toBe(before);
});

test('an encrypted value is unknown, and is not repeated', () => {
  const own = policy('own', { app: encrypted('c2VjcmV0') }, { ingress: [{ ports: tcp(encrypted('cG9ydA==')) }] });
  const analysed = analyse([{ ...own, sops }]);
  expect(analysed.findings()).toEqual([]);
  expect(JSON.stringify(analysed.workspace.listFindings().map(({ message }) => message))).not.toContain('c2VjcmV0');
});

test('a Secret whose very kind is encrypted leaves other findings standing', () => {
  const [apiVersion, kind, name] = ['a', 'b', 'c'].map(encrypted);
  const secret = { apiVersion, kind, metadata: { name }, stringData: { password: encrypted('d') }, sops };
  const job = [rayCluster('demo'), defaultDeny()];
  expect(analyse([...job, secret]).findings('info')).toEqual(analyse(job).findings('info'));
});

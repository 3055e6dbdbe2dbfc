import { expect, test } from 'vitest';
import { generatePolicies, printPolicies } from '../../../server/src/generate/generate';
import { deployment, DNS_RULE, env, object, policy, tcp, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const limitedTo = (...egress: object[]) => policy('p', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, ...egress] });

const RULE = 'egress-blocked';
const job = (container: object) =>
  object('batch/v1', 'Job', 'train', { spec: { template: template(undefined, container) } });
const FROM_HUB = job({ args: ['--model=hf://org/model?token=secret'] });

test.each([FROM_HUB, job({ command: ['sh', '-c', 'pip install torch && train'] })])(
  'opens public addresses on 443',
  (downloader) => {
    const workspace = analyse([downloader, limitedTo()]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    workspace.fix(RULE);
    const verdicts = ['203.0.113.7', '10.0.0.1', '169.254.169.254'].map((ip) =>
      workspace.reach('ml/Job/train', `ip:${ip}`, 443),
    );
    expect(verdicts).toEqual(['allowed', 'denied', 'denied']);
  },
);

test('is only a note when the policy was generated without the internet', () => {
  const workspace = analyse([FROM_HUB]);
  const { model } = workspace;
  const { policies } = generatePolicies(workspace.group('ml/Job/train').resource, model, { egress: true });
  expect(workspace.write('generated.yaml', printPolicies(policies)).findings('info')).toEqual([`info ${RULE}`]);
});

test('does not repeat the secrets of a URL', () => {
  expect(analyse([FROM_HUB, limitedTo()]).finding(RULE).message).not.toContain('secret');
});

test.each([
  [
    'a rule that could allow it',
    [FROM_HUB, limitedTo({ to: [{ ipBlock: { cidr: '198.51.100.0/24' } }], ports: tcp(443) })],
  ],
  [
    'a proxy',
    [job({ args: ['hf://org/model'], ...env({ HTTPS_PROXY: 'http://proxy.example.com:3128' }) }), limitedTo()],
  ],
  ['a store of its own', [job({ args: ['s3://data'] }), limitedTo({ ports: tcp(9000) })]],
  ['a server that is no job', [deployment('web', { args: ['s3://data'] }), limitedTo()]],
])('is silent with %s', (_, files) => {
  expect(analyse(files).findings()).toEqual([]);
});

test('opens only the destination that is configured for a download', () => {
  const config = 'destinations: {lake: {serves: ["s3://"], addresses: [10.9.0.0/24], ports: [9000]}}';
  const workspace = analyse({ '.jobnet.yaml': config, 'all.yaml': [job({ args: ['s3://data'] }), limitedTo()] }).fix(
    RULE,
  );
  expect(workspace.reach('ml/Job/train', 'ip:10.9.0.5', 9000)).toBe('allowed');
  expect(workspace.reach('ml/Job/train', 'ip:203.0.113.7', 443)).toBe('denied');
});

import { describe, expect, test } from 'vitest';
import { listEndpointsNamed } from '../../../server/src/analysis/connections';
import { ciliumPolicy, dnsRule, toPorts } from '../../support/cilium';
import { object, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const JOB = 'ml/Job/train';
const job = object('batch/v1', 'Job', 'ml/train', { spec: { template: template({ app: 'train' }) } });
const TRACKER = { domains: ['api.tracker.example', '*.files.tracker.example'] };
const PUBLIC = { cidr: '0.0.0.0/0', except: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'] };

function analyseWith(policy: object, tracker: object = TRACKER) {
  return analyse({ '.jobnet.yaml': { destinations: { tracker } }, 'all.yaml': [job, policy] });
}

function byName(...patterns: string[]) {
  const names = { toFQDNs: patterns.map((matchPattern) => ({ matchPattern })), toPorts: toPorts(443) };
  return ciliumPolicy('ml/egress', { app: 'train' }, { egress: [dnsRule('*'), names] });
}

function byAddress(...blocks: object[]) {
  const dns = { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) };
  const egress = [dns, ...blocks.map((ipBlock) => ({ to: [{ ipBlock }], ports: [{ port: 443 }] }))];
  const spec = { podSelector: {}, policyTypes: ['Egress'], egress };
  return object('networking.k8s.io/v1', 'NetworkPolicy', 'ml/egress', { spec });
}

describe('a destination with domains', () => {
  test.each([
    ['its names', byName(...TRACKER.domains)],
    ['a wider pattern', byName('**.tracker.example')],
    ['public addresses', byAddress(PUBLIC)],
    ['a range where it may be', byAddress({ cidr: '10.9.0.0/24' })],
  ])('raises no alarm under a rule for %s', (_, policy) => {
    expect(analyseWith(policy).findings()).toEqual([]);
  });

  test('needs each of its names', () => {
    const analysed = analyseWith(byName('api.tracker.example'));
    expect(analysed.findings()).toEqual(['warning egress-blocked']);
    expect(analysed.finding('egress-blocked').message).toContain('matches *.files.tracker.example');
    analysed.fix('egress-blocked');
    expect(analysed.reach(JOB, 'host:eu.files.tracker.example', 443)).toBe('allowed');
    expect(analysed.reach(JOB, 'host:elsewhere.example', 443)).toBe('denied');
  });

  test('is fixed with the rule for DNS that its names need', () => {
    const analysed = analyseWith(ciliumPolicy('ml/egress', { app: 'train' }, { egress: [dnsRule()] }));
    analysed.fix('egress-blocked', 'the destination "tracker"');
    expect(analysed.reach(JOB, 'host:api.tracker.example', 443)).toBe('allowed');
    expect(analysed.reach(JOB, 'host:elsewhere.example', 443)).toBe('denied');
  });

  test('is fixed by public addresses, under a comment, where a policy has no names', () => {
    const analysed = analyseWith(byAddress()).fix('egress-blocked', 'public addresses');
    expect(analysed.text()).toContain('cannot name api.tracker.example or *.files.tracker.example');
    expect(analysed.findings()).toEqual([]);
  });

  test('is fixed by its addresses where a policy has no names', () => {
    const analysed = analyseWith(byAddress(), { ...TRACKER, addresses: ['10.9.0.0/24'] }).fix('egress-blocked');
    expect(analysed.text().match(/cidr: .*\d/g)).toEqual(['cidr: 10.9.0.0/24']);
    expect(analysed.findings()).toEqual([]);
  });

  test.each([['https://a.example'], ['a.example:443'], ['*'], ['a.*.example'], ['10.0.0.1'], ['']])(
    'may not be named "%s"',
    (domain) => {
      expect(analyseWith(byAddress(), { domains: [domain] }).findings()).toContain('error invalid-config');
    },
  );

  test('is not in a namespace too', () => {
    expect(analyseWith(byAddress(), { ...TRACKER, namespace: 'ml' }).findings()).toEqual(['error invalid-config']);
  });
});

describe('host:NAME', () => {
  test.each([
    ['API.tracker.example.', 'allowed', byName(...TRACKER.domains)],
    ['files.tracker.example', 'denied', byName(...TRACKER.domains)],
    ['a.b.files.tracker.example', 'denied', byName(...TRACKER.domains)],
    ['elsewhere.example', 'allowed', byAddress(PUBLIC)],
    ['elsewhere.example', 'denied', byAddress({ cidr: '10.0.0.0/8' })],
    ['elsewhere.example', 'unknown', byAddress({ cidr: '203.0.113.0/24' })],
    ['db.internal', 'unknown', byAddress(PUBLIC)],
  ])('%s is %s', (host, verdict, policy) => {
    expect(analyseWith(policy).reach(JOB, `host:${host}`, 443)).toBe(verdict);
  });

  test('has the addresses of the destination that names it', () => {
    const analysed = analyseWith(byAddress({ cidr: '10.9.0.0/16' }), { ...TRACKER, addresses: ['10.9.0.0/24'] });
    expect(analysed.reach(JOB, 'host:eu.files.tracker.example', 443)).toBe('allowed');
    expect(analysed.reach(JOB, 'host:files.tracker.example', 443)).toBe('denied');
  });

  test.each(['host:', 'host:a b', 'host:10.0.0.1'])('"%s" is no end', (text) => {
    expect(listEndpointsNamed(text, analyse([job]).model)).toEqual([]);
  });
});

import { describe, expect, test } from 'vitest';
import { ciliumPolicy, dnsRule } from '../../support/cilium';
import { deployment, env, object, rayCluster, service, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const [INSIDE, WORLD] = [{ toEndpoints: [{}] }, { toEntities: ['world'] }];
const SERVICES = '*.*.svc.cluster.local';
const out = (...egress: object[]) => ciliumPolicy('out', {}, { egress: [INSIDE, ...egress] });
const domains = (...patterns: string[]) => ({ toFQDNs: patterns.map((matchPattern) => ({ matchPattern })) });
const job = (command: string) =>
  object('batch/v1', 'Job', 'fetch', {
    spec: { template: template({ app: 'fetch' }, { args: [command] }, { restartPolicy: 'Never' }) },
  });

describe('a filter of lookups', () => {
  const ray = (...egress: object[]) => analyse([rayCluster('demo'), out(...egress)]);

  test.each(['*.example.com', '*.cluster.local', '*.other.svc.cluster.local'])('%s refuses the head', (pattern) => {
    const analysed = ray(dnsRule(pattern));
    expect(analysed.findings()).toEqual(['error dns-blocked']);
    const { message } = analysed.finding('dns-blocked');
    expect(message).toContain('demo-head-svc.ml.svc.cluster.local');
    expect(message.includes('cross a dot')).toBe(pattern === '*.cluster.local');
    expect(analysed.fix('dns-blocked').findings()).toEqual([]);
  });

  test.each(['*', SERVICES, '**.cluster.local', 'demo-head-svc.ml.svc.cluster.local.'])('%s admits it', (pattern) => {
    expect(ray(dnsRule(pattern)).findings('info')).toEqual([]);
  });

  test.each([
    ['an unfiltered rule', dnsRule()],
    ['a second filter', dnsRule(SERVICES)],
    ['a rule for the whole cluster', { toEntities: ['cluster'] }],
  ])('refuses nothing beside %s', (_, rule) => {
    expect(ray(dnsRule('*.example.com'), rule).findings()).toEqual([]);
  });

  test('refuses nothing for pods that are not isolated', () => {
    const watching = ciliumPolicy('out', {}, { enableDefaultDeny: { egress: false }, egress: [dnsRule('a.example')] });
    expect(analyse([rayCluster('demo'), watching]).findings()).toEqual([]);
  });

  test.each(['*.*.svc.corp.example', '${PATTERN}'])('%s is in doubt', (pattern) => {
    expect(ray(dnsRule(pattern)).findings('info')).toEqual(['info dns-blocked']);
  });

  test('refuses a Service that a workload calls, and is harmless for one that calls none', () => {
    const server = [deployment('api'), service('api', [{ port: 80 }]), out(dnsRule('*.example.com'))];
    expect(analyse(server).findings('info')).toEqual([]);
    const caller = deployment('web', env({ API_URL: 'http://api' }));
    expect(analyse([caller, ...server]).findings()).toEqual(['warning dns-blocked']);
  });

  test('refuses the host of a download that is otherwise open', () => {
    const analysed = analyse([job('hf://org/model'), out(dnsRule(SERVICES), WORLD)]);
    expect(analysed.findings()).toEqual(['warning dns-blocked']);
    expect(analysed.finding('dns-blocked').message).toContain('look up huggingface.co');
  });
});

describe('the known hosts of a download', () => {
  test.each([
    ['hf://org/model', ['huggingface.co', '**.hf.co'], undefined],
    ['hf://org/model', ['*.huggingface.co', '**.hf.co'], 'huggingface.co'],
    ['hf://org/model', ['huggingface.co'], 'cas-server.xethub.hf.co'],
    ['pip install torch', ['pypi.org', '*.pythonhosted.org'], undefined],
    ['pip install torch', ['pypi.org'], 'files.pythonhosted.org'],
    ['gs://bucket/data', ['*.googleapis.com'], undefined],
    ['abfss://data@team.dfs.core.windows.net/x', ['*.blob.core.windows.net'], 'team.dfs.core.windows.net'],
    ['s3://bucket/data', ['*.example.com'], undefined],
  ])('%s under %j misses %s', (command, patterns, missed) => {
    const analysed = analyse([job(command), out(dnsRule('*'), domains(...patterns))]);
    expect(analysed.findings()).toEqual(missed ? ['warning egress-blocked'] : []);
    if (missed) expect(analysed.finding('egress-blocked').message).toContain(`matches ${missed}.`);
  });

  test('a refused name is one finding where a rule for domains needs it', () => {
    const policy = out(dnsRule(SERVICES), domains('huggingface.co', '**.hf.co'));
    expect(analyse([job('hf://org/model'), policy]).findings()).toEqual(['warning egress-blocked']);
  });

  test('NodeLocal DNS has no name that a domain could match', () => {
    const analysed = analyse([deployment('web'), out(dnsRule('*'), domains('*.example.com'))]);
    expect(analysed.reach('ml/Deployment/web', 'ip:169.254.20.10', 53, 'UDP')).toBe('denied');
  });
});

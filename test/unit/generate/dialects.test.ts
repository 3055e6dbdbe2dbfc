import { describe, expect, test } from 'vitest';
import { findMissingSettings } from '../../../server/src/features/generation/missing-settings';
import { buildResourceScope } from '../../../server/src/generate/build-scope';
import { listQuestionsFor, readChoices } from '../../../server/src/generate/questions';
import { deployment, env, object, rayCluster, service, template, webhookConfiguration } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { generate, outcomesOf, type Flags } from './support';

const [HEAD, JOB] = ['ml/RayCluster/demo/head', 'ml/Job/train'];
const CILIUM = { egress: true, dialect: 'cilium' } as const;
const tracker = { domains: ['api.tracker.example', '*.files.tracker.example'] };
const autoscaled = rayCluster('demo', { enableInTreeAutoscaling: true });
const webhook = [deployment('hook'), service('hook', [{ port: 443, targetPort: 9443 }]), webhookConfiguration('hook')];

function job(container: object = {}, spec: object = {}) {
  return object('batch/v1', 'Job', 'train', { spec: { template: template({ app: 'train' }, container, spec) } });
}

function generateWith(config: object, objects: object[], flags: Flags) {
  return generate({ '.jobnet.yaml': config, 'all.yaml': objects }, flags);
}

describe('under Cilium', () => {
  test.each([
    [{ args: ['hf://models/bert'] }, ['huggingface.co', 'cas-bridge.xethub.hf.co', 'us.aws.cdn.hf.co']],
    [{ command: ['sh', '-c', 'pip install torch'] }, ['pypi.org', 'files.pythonhosted.org']],
    [{ args: ['gs://bucket/data'] }, ['storage.googleapis.com']],
    [{ command: ['curl', 'https://Data.example.org/a.tgz'] }, ['data.example.org']],
  ])('the download of %j is admitted by name', (container, hosts) => {
    const { after, remarks } = generate([job(container)], { ...CILIUM, namespace: 'ml' });
    for (const host of hosts) expect(after.reach(JOB, `host:${host}`, 443)).toBe('allowed');
    expect(after.reach(JOB, 'host:elsewhere.example', 443)).toBe('denied');
    expect(after.findings('info')).toEqual([]);
    expect(remarks).not.toMatch(/cannot download|No rule admits/);
  });

  test('a download whose host is not known stays closed', () => {
    const { text, remarks } = generate([job({ args: ['s3://bucket/data'] })], { ...CILIUM, namespace: 'ml' });
    expect(text).not.toContain('toFQDNs');
    expect(remarks).toContain('cannot download from s3://bucket');
  });

  test('only the pods with a rule for names send their lookups through the proxy', () => {
    const objects = [job({ args: ['gs://bucket/data'] }), deployment('web')];
    const { policies } = generate(objects, { ...CILIUM, namespace: 'ml' });
    const proxied = policies.filter((policy) => JSON.stringify(policy).includes('"dns"'));
    expect(proxied.map(({ spec }) => spec.endpointSelector)).toEqual([
      { matchLabels: { 'batch.kubernetes.io/job-name': 'train' } },
    ]);
  });

  test('any job of a kind gets the destinations by name', () => {
    const { after } = generateWith({ destinations: { tracker } }, [], {
      ...CILIUM,
      namespace: 'ml',
      any: 'RayCluster',
    });
    after.write('ray.yaml', autoscaled);
    expect(after.reach(HEAD, 'host:eu.files.tracker.example', 443)).toBe('allowed');
    expect(after.reach(HEAD, 'host:elsewhere.example', 443)).toBe('denied');
  });

  test('an outside Redis is named, where a NetworkPolicy opens its port to every address', () => {
    const cluster = rayCluster('demo', { gcsFaultToleranceOptions: { redisAddress: 'cache.example.com:6379' } });
    const { after } = generate([cluster], CILIUM);
    expect(after.reach(HEAD, 'host:cache.example.com', 6379)).toBe('allowed');
    expect(after.reach(HEAD, 'host:elsewhere.example', 6379)).toBe('denied');
    expect(after.findings()).toEqual([]);
  });

  test('a host that is only mentioned stays closed, and its domains would open it', () => {
    const objects = [job(env({ DB: 'postgres://db.example.com/runs' }))];
    expect(generate(objects, { ...CILIUM, namespace: 'ml' }).remarks).toContain('give its domains');
    const destinations = { db: { domains: ['db.example.com'], serves: ['db.example.com'], ports: [5432] } };
    const { after } = generateWith({ destinations }, objects, { ...CILIUM, namespace: 'ml' });
    expect(after.reach(JOB, 'host:db.example.com', 5432)).toBe('allowed');
  });

  test('pods without cluster DNS get no rule for names', () => {
    const objects = [job({}, { dnsPolicy: 'Default' })];
    const { text, remarks } = generateWith({ destinations: { tracker } }, objects, { ...CILIUM, namespace: 'ml' });
    expect(text).not.toContain('toFQDNs');
    expect(remarks).toContain('do not use cluster DNS');
  });

  test('a webhook is open to the API server and its tunnels, and not to other pods', () => {
    const { after } = generate(webhook, { dialect: 'cilium' });
    expect(after.findings()).toEqual([]);
    expect(after.reach('pod:kube-system:k8s-app=konnectivity-agent', 'ml/Deployment/hook', 9443)).toBe('allowed');
    expect(after.reach('pod:ml', 'ml/Deployment/hook', 9443)).toBe('denied');
  });

  test("the plugin's ingress proxy is admitted", () => {
    const backend = { service: { name: 'web', port: { number: 80 } } };
    const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', {
      spec: { ingressClassName: 'cilium', defaultBackend: backend },
    });
    const objects = [deployment('web'), service('web', [{ port: 80 }]), ingress];
    const { after, policies, remarks } = generate(objects, { dialect: 'cilium', namespace: 'ml' });
    expect(policies.at(-1).spec.ingress).toMatchObject([{ fromEntities: ['ingress'] }]);
    expect(after.findings()).toEqual([]);
    expect(remarks).not.toContain('Left closed');
  });
});

describe.each(['cilium', 'calico'] as const)('in the dialect %s', (dialect) => {
  test('the API server is named, and its addresses are neither assumed nor asked for', () => {
    const flags = { egress: true, dialect };
    const { after, text, remarks } = generate([autoscaled], flags);
    expect(after.findings('info')).toEqual([]);
    expect(after.reach(HEAD, 'api-server', 443)).toBe('allowed');
    expect(after.reach(HEAD, 'ip:10.0.0.7', 443)).toBe('denied');
    expect(after.reach(HEAD, 'ip:203.0.113.7', 6443)).toBe('denied');
    expect(text + remarks).not.toMatch(/every address|private address/);
    expect(findMissingSettings(outcomesOf(after, flags)[0], after.model)).toEqual([]);
  });

  test('the setting chooses it, and a name that is taken gets a number', () => {
    const config = { generate: { dialect } };
    const [taken] = generateWith(config, [autoscaled], {}).policies;
    expect(taken.apiVersion).toContain(dialect);
    delete taken.metadata.annotations;
    expect(generateWith(config, [autoscaled, taken], {}).names[0]).toMatch(/^jobnet-raycluster-demo[.-]2$/);
  });

  test('the native profile keeps to standard policies', () => {
    const { after, text, remarks } = generate([autoscaled], { egress: true, dialect, profile: 'native' });
    expect(text + after.text()).not.toMatch(/party|cilium\.io|projectcalico/);
    expect(remarks).toContain(`the dialect ${dialect} is not used`);
  });

  test('another plugin is pointed out', () => {
    expect(generateWith({ cluster: { plugin: 'other' } }, [autoscaled], { dialect }).remarks).toContain('not enforce');
    expect(generateWith({ cluster: { plugin: dialect } }, [autoscaled], { dialect }).remarks).not.toContain('enforce');
  });
});

describe.each(['kubernetes', 'calico'] as const)('a name in the dialect %s', (dialect) => {
  const generateTo = (destination: object, internet = false) =>
    generateWith({ destinations: { tracker: destination } }, [rayCluster('demo')], { egress: true, dialect, internet });

  test('is left closed', () => {
    const { after, remarks } = generateTo(tracker);
    expect(remarks).toMatch(/api\.tracker\.example and \*\.files\.tracker\.example .* is left closed/);
    expect(after.reach(HEAD, 'host:api.tracker.example', 443)).toBe('denied');
    expect(after.findings('info')).toEqual(['info egress-blocked']);
  });

  test('is replaced by public addresses if the internet is allowed', () => {
    const { after, remarks } = generateTo({ ...tracker, ports: [8443] }, true);
    expect(remarks).toContain('all public addresses on port 8443 stand in for api.tracker.example');
    expect(after.reach(HEAD, 'host:api.tracker.example', 8443)).toBe('allowed');
    expect(after.findings('info')).toEqual([]);
  });

  test('is left closed all the same if it is private', () => {
    expect(generateTo({ domains: ['tracker.internal'] }, true).remarks).toContain('is left closed');
  });

  test('is replaced by the addresses of its destination', () => {
    const { after, remarks } = generateTo({ ...tracker, addresses: ['10.9.0.0/24'] });
    expect(remarks).toContain('the configured addresses stand in for api.tracker.example');
    expect(after.reach(HEAD, 'host:api.tracker.example', 443)).toBe('allowed');
    expect(after.reach(HEAD, 'host:elsewhere.example', 443)).toBe('denied');
  });
});

test('Calico policies decide where a NetworkPolicy would, ahead of a later Deny for everything', () => {
  const spec = { order: 2000, selector: 'all()', types: ['Ingress'], ingress: [{ action: 'Deny' }] };
  const denial = object('projectcalico.org/v3', 'NetworkPolicy', 'deny', { spec });
  expect(generate([autoscaled, denial], { dialect: 'calico' }).after.findings()).toEqual([]);
});

test('the editor offers the dialects that the plugin could enforce, and records a change from the setting', () => {
  const ask = (config: object) => {
    const analysed = analyse({ '.jobnet.yaml': config, 'all.yaml': [autoscaled] });
    const [{ model }, scope] = [analysed, buildResourceScope(analysed.group(HEAD).resource, analysed.model)];
    const offered = listQuestionsFor(scope, {}, model).filter(({ heading }) => heading === 'Dialect');
    return {
      offered: offered.map(({ id, isTicked }) => (isTicked ? `[${id}]` : id)),
      choose: (...ticked: string[]) => readChoices(ticked, scope, model).dialect,
    };
  };
  expect(ask({ cluster: { plugin: 'calico' } }).offered).toEqual(['calico']);
  const { offered, choose } = ask({ generate: { dialect: 'cilium' } });
  expect(offered).toEqual(['[cilium]', 'calico']);
  expect([choose('cilium'), choose('calico'), choose()]).toEqual([undefined, 'calico', 'kubernetes']);
});

import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { ciliumPolicy, clusterwidePolicy, dnsRule, endpoints, NAMESPACE_KEY, toPorts } from '../../support/cilium';
import { deployment, env, namespace, rayCluster, service, webhookConfiguration } from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse, type Analysed } from '../../support/workspace';

const check = (workloads: object[], ...policies: object[]) => analyse({ 'all.yaml': workloads, 'p.yaml': policies });
const specsOf = (analysed: Analysed) => parseAllDocuments(analysed.text('p.yaml')).map((each) => each.toJS().spec);

/** Applies the preferred fix of the only finding, and returns the specs that it leaves. */
function mend(analysed: Analysed, rule: string) {
  expect(analysed.findings().map((finding) => finding.split(' ')[1])).toEqual([rule]);
  expect(analysed.fix(rule).findings()).toEqual([]);
  return specsOf(analysed);
}

const DB = [
  namespace('ml'),
  deployment('db', { ports: [{ containerPort: 5432 }] }),
  service('db', [{ port: 80, targetPort: 5432 }]),
];
const CALLER = [namespace('lab', { team: 'lab' }), deployment('lab/web', env({ DB: 'http://db.ml' }))];
const FROM_WEB = endpoints({ [NAMESPACE_KEY]: 'lab', app: 'web' });
const onDb = (spec: object) => check([...DB, ...CALLER], ciliumPolicy('db', { app: 'db' }, spec));
const BOTH_DNS_PORTS = ['TCP', 'UDP'].map((protocol) => ({ port: '53', protocol }));

describe('a blocked flow', () => {
  test('gets a rule that names the namespace of its peer', () => {
    const [{ ingress }] = mend(onDb({ ingress: [{}] }), 'service-traffic-blocked');
    expect(ingress).toEqual([{}, { fromEndpoints: [FROM_WEB], toPorts: toPorts(5432) }]);
  });

  test('gets its port in the rule for its peer', () => {
    const analysed = onDb({ ingress: [{ fromEndpoints: [FROM_WEB], toPorts: toPorts(22) }] });
    expect(mend(analysed, 'service-traffic-blocked')[0].ingress[0].toPorts).toEqual(toPorts(22, 5432));
  });

  test('in a cluster-wide policy names even its own namespace', () => {
    const workloads = [...DB, deployment('web', env({ DB: 'http://db' }))];
    const analysed = check(workloads, clusterwidePolicy('db', { [NAMESPACE_KEY]: 'ml', app: 'db' }, { ingress: [{}] }));
    const [{ ingress }] = mend(analysed, 'service-traffic-blocked');
    expect(ingress[1].fromEndpoints).toEqual([endpoints({ [NAMESPACE_KEY]: 'ml', app: 'web' })]);
  });

  test('within a job gets a new policy of the same kind', () => {
    const analysed = check([deployment('other'), rayCluster('demo')], ciliumPolicy('deny', {}, { ingress: [{}] }));
    const own = endpoints({ 'ray.io/cluster': 'demo' });
    expect(specsOf(analysed.fix('job-traffic-blocked'))[1]).toEqual({
      endpointSelector: own,
      ingress: [{ fromEndpoints: [own] }],
    });
  });

  test('has no fix when a rule denies it', () => {
    const analysed = onDb({ ingressDeny: [{ fromEntities: ['cluster'] }] });
    expect(analysed.finding('service-traffic-blocked').message).toContain('CiliumNetworkPolicy "db" denies it');
    expect(analysed.fixes('service-traffic-blocked')).toEqual([]);
  });

  test('to the API server names the entity, and guesses no address', () => {
    const controller = deployment('controller', { args: ['--leader-elect'] });
    const analysed = check([controller], ciliumPolicy('out', { app: 'controller' }, { egress: [dnsRule()] }));
    expect(analysed.fixTitles('api-server-blocked')).toEqual([
      'Add the egress rule for the API server on ports 443 and 6443',
    ]);
    const [{ egress }] = mend(analysed, 'api-server-blocked');
    expect(egress.slice(1)).toEqual([{ toEntities: ['kube-apiserver'], toPorts: toPorts(443, 6443) }]);
  });

  test('from the API server names the entity', () => {
    const server = [
      deployment('gate'),
      service('gate', [{ port: 443, targetPort: 9443 }]),
      webhookConfiguration('gate'),
    ];
    const analysed = check(server, ciliumPolicy('in', { app: 'gate' }, { ingress: [{}] }));
    const [{ ingress }] = specsOf(analysed.fix('webhook-port-blocked'));
    expect(ingress[1]).toEqual({ fromEntities: ['kube-apiserver'], toPorts: toPorts(9443) });
  });

  test('to DNS gets a rule for its pods', () => {
    const [{ egress }] = mend(check([deployment('web')], ciliumPolicy('out', {}, { egress: [{}] })), 'dns-blocked');
    expect(egress[1]).toEqual({ ...dnsRule(), toPorts: [{ ports: BOTH_DNS_PORTS }] });
  });
});

describe('a rule for domains', () => {
  const JOB = rayJob('etl', { runtimeEnvYAML: 'working_dir: https://code.example.com/etl.zip' });
  const inside = { toEndpoints: [{}] };
  const withEgress = (...egress: object[]) => check([JOB], ciliumPolicy('out', {}, { egress: [inside, ...egress] }));
  const domains = (matchPattern = '*.example.com') => ({ toFQDNs: [{ matchPattern }] });

  test('admits the host that it names, and no other', () => {
    expect(withEgress(dnsRule('*'), domains()).findings()).toEqual([]);
    expect(withEgress(dnsRule('*'), domains('*.example.org')).findings()).toEqual(['warning egress-blocked']);
  });

  test('without the DNS proxy is named as the cause, and the DNS rule is mended', () => {
    const analysed = withEgress(dnsRule(), domains());
    expect(analysed.finding('egress-blocked')).toMatchObject({
      marked: 'toFQDNs',
      message: expect.stringContaining('lookups that pass the DNS proxy'),
    });
    expect(mend(analysed, 'egress-blocked')[0].egress).toEqual([inside, dnsRule('*'), domains()]);
  });

  test('without the DNS proxy gets a note where no download shows the harm', () => {
    const analysed = check([deployment('web')], ciliumPolicy('out', {}, { egress: [dnsRule(), domains()] }));
    expect(analysed.findings('info')).toEqual(['info egress-blocked']);
    expect(analysed.fix('egress-blocked').findings('info')).toEqual([]);
  });

  test('does not send other ports to the DNS proxy', () => {
    const shared = { ...dnsRule(), toPorts: [{ ports: [...BOTH_DNS_PORTS, { port: '9153' }] }] };
    const [{ egress }] = mend(withEgress(shared, domains()), 'egress-blocked');
    expect(egress[1].toPorts).toEqual([
      ...shared.toPorts,
      { ports: BOTH_DNS_PORTS, rules: { dns: [{ matchPattern: '*' }] } },
    ]);
  });

  test('leaves the lookups of other pods alone', () => {
    const policies = [
      ciliumPolicy('dns', {}, { egress: [inside, dnsRule()] }),
      ciliumPolicy('out', {}, { egress: [domains()] }),
    ];
    const [dns, out] = mend(check([JOB], ...policies), 'egress-blocked');
    expect(dns.egress).toEqual([inside, dnsRule()]);
    expect(out.egress[1].toPorts[0].rules).toEqual({ dns: [{ matchPattern: '*' }] });
  });

  test('admits nothing that the DNS rules refuse to look up', () => {
    const analysed = withEgress(dnsRule('**.cluster.local'), domains());
    expect(analysed.finding('egress-blocked').message).toContain('do not let the pods look up code.example.com');
    mend(analysed, 'egress-blocked');
    expect(withEgress(dnsRule('**.cluster.local'), dnsRule(), domains()).findings()).toEqual([]);
  });
});

describe('a slip is corrected in place', () => {
  const from = (...fromEndpoints: object[]) => onDb({ ingress: [{ fromEndpoints }] });
  const TEAM = 'k8s:io.cilium.k8s.namespace.labels.team';

  test.each([
    ['a value', { [NAMESPACE_KEY]: 'lab', 'k8s:app': 'wbe' }, 'wbe', { [NAMESPACE_KEY]: 'lab', 'k8s:app': 'web' }],
    ['a key', { [NAMESPACE_KEY]: 'lab', 'k8s:App': 'web' }, 'App', { [NAMESPACE_KEY]: 'lab', 'k8s:app': 'web' }],
    ['a missing namespace', { app: 'web' }, 'matchLabels', { [NAMESPACE_KEY]: 'lab', app: 'web' }],
    ['a namespace', { [NAMESPACE_KEY]: 'Lab', app: 'web' }, 'Lab', { [NAMESPACE_KEY]: 'lab', app: 'web' }],
    ['a label of a namespace', { [TEAM]: 'Lab', app: 'web' }, `${TEAM}: Lab`, { [TEAM]: 'lab', app: 'web' }],
    ['a label that only the namespace has', { team: 'lab' }, 'matchLabels', { [TEAM]: 'lab' }],
    [
      'the name label of a namespace',
      { 'kubernetes.io/metadata.name': 'lab' },
      'matchLabels',
      { [NAMESPACE_KEY]: 'lab' },
    ],
  ])('%s', (_, written, marked, meant) => {
    const analysed = from(endpoints(written));
    const rule = analysed.findings()[0].split(' ')[1];
    expect(analysed.finding(rule).marked).toBe(marked);
    expect(mend(analysed, rule)[0].ingress).toEqual([{ fromEndpoints: [endpoints(meant)] }]);
  });

  test('a dash too many', () => {
    const analysed = from(endpoints({ [NAMESPACE_KEY]: 'lab' }), endpoints({ app: 'web' }));
    expect(mend(analysed, 'peer-and-or')[0].ingress).toEqual([{ fromEndpoints: [FROM_WEB] }]);
  });

  test('the port of a Service', () => {
    const analysed = onDb({ ingress: [{ fromEndpoints: [FROM_WEB], toPorts: [{ ports: [{ port: '80' }] }] }] });
    const [{ ingress }] = specsOf(analysed.fix('service-port-in-policy', "pod's port"));
    expect(ingress[0].toPorts).toEqual([{ ports: [{ port: '5432' }] }]);
  });

  test('a protocol', () => {
    const rule = { fromEndpoints: [FROM_WEB], toPorts: [{ ports: [{ port: '5432', protocol: 'UDP' }] }] };
    expect(specsOf(onDb({ ingress: [rule] }).fix('protocol-mismatch', 'protocol'))[0].ingress[0].toPorts).toEqual(
      toPorts(5432),
    );
  });
});

describe('an exposed port', () => {
  const OWN = { 'ray.io/cluster': 'demo' };
  const notebook = deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));
  const exposing = (rule: object) =>
    check(
      [namespace('lab'), rayCluster('demo'), notebook],
      ciliumPolicy('demo', OWN, { ingress: [{ fromEndpoints: [endpoints(OWN)] }, rule] }),
    );
  const fromNotebook = {
    fromEndpoints: [endpoints({ [NAMESPACE_KEY]: 'lab', app: 'notebook' })],
    toPorts: toPorts(10001),
  };

  test.each([
    ['ports alone', { toPorts: toPorts(10001) }, [fromNotebook]],
    ['an entity', { fromEntities: ['all'], toPorts: toPorts(10001) }, [fromNotebook]],
    [
      'one port of several',
      { fromEntities: ['cluster'], toPorts: toPorts(8080, 10001) },
      [{ fromEntities: ['cluster'], toPorts: toPorts(8080) }, fromNotebook],
    ],
  ])('is restricted to its clients: %s', (_, rule, expected) => {
    expect(mend(exposing(rule), 'unauthenticated-port-exposed')[0].ingress.slice(1)).toEqual(expected);
  });
});

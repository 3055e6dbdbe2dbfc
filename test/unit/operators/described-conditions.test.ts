import { describe, expect, test } from 'vitest';
import { doubtsOf, flowsIn } from '../../support/flows';
import { defaultDeny, object, pods, policy, tcp, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const PODS = { lead: { template: 'spec.template', replicas: 1 }, crew: { template: 'spec.template' } };
const described = (description: object, spec: object = {}, ...objects: object[]) =>
  analyse({
    '.jobnet.yaml': {
      operators: {
        acme: { kind: 'Run.example.com', labels: { run: '$(name)', part: '$(role)' }, pods: PODS, ...description },
      },
    },
    'all.yaml': [object('example.com/v1', 'Run', 'a', { spec: { template: template(), ...spec } }), ...objects],
  });
const opening = (...ports: object[]) => policy('p', {}, { ingress: [{ from: [pods({})], ports }] });

describe('conditions', () => {
  const flowUnder = (condition: object, spec: object) =>
    described({ flows: [{ from: 'crew', to: 'lead', ports: [80], ...condition }] }, spec);

  test.each([
    [{ when: { 'spec.mode': 'fast' } }, { mode: 'Fast' }, { mode: 'slow' }],
    [{ when: { 'spec.mode': ['fast', 'safe'] } }, { mode: 'safe' }, {}],
    [{ when: { 'spec.on': true } }, { on: true }, { on: false }],
    [{ when: { 'spec.cache': { exists: true } } }, { cache: {} }, {}],
    [{ when: { 'spec.size': { above: '$(spec.slots:1)' } } }, { size: 2 }, { size: 2, slots: 2 }],
    [{ when: { 'spec.a': 1, 'spec.b': 1 } }, { a: 1, b: 1 }, { a: 1 }],
    [{ when: [{ 'spec.a': 1 }, { 'spec.b': 1 }] }, { b: 1 }, { b: 2 }],
    [{ unless: { 'spec.mode': 'local' } }, {}, { mode: 'local' }],
    [
      { when: { 'spec.conf[ha.type]|spec.ha': 'k8s' } },
      { conf: { ha: { type: 'k8s' } } },
      { conf: { 'ha.type': 'zk' }, ha: 'k8s' },
    ],
  ])('%j holds for %j and not for %j', (condition, holding, failing) => {
    expect(flowsIn(flowUnder(condition, holding))).toEqual(['error crew → lead: port 80']);
    expect(flowsIn(flowUnder(condition, failing))).toEqual([]);
  });

  test('a flow that a template decides on is left out, with a doubt', () => {
    const analysed = flowUnder({ unless: { 'spec.cache.on': false } }, { cache: '${CACHE}' });
    expect(flowsIn(analysed)).toEqual([]);
    expect(doubtsOf(analysed)).toEqual([expect.stringContaining('spec.cache')]);
  });

  test('a template does not matter once another test fails', () => {
    expect(doubtsOf(flowUnder({ when: { 'spec.a': 1, 'spec.b': 1 } }, { a: '${A}' }))).toEqual([]);
  });

  test('a group exists under its condition', () => {
    const ids = (spec: object) =>
      described({ pods: { ...PODS, cache: { when: { 'spec.cache': true } } } }, spec).podIds();
    expect([{}, { cache: true }, { cache: '${CACHE}' }].map((spec) => ids(spec).length)).toEqual([2, 3, 3]);
  });

  test('a variant adds labels, which are optional while a template decides', () => {
    const variants = [{ when: { 'spec.gang': true }, labels: { gang: '$(name)' } }];
    const label = (spec: object) =>
      described({ pods: { lead: { ...PODS.lead, variants } } }, spec)
        .group('ml/Run/a/lead')
        .labels.get('gang');
    expect(label({})).toBeUndefined();
    expect(label({ gang: true })).toEqual({ key: 'gang', value: 'a', origin: 'acme' });
    expect(label({ gang: '${GANG}' })).toMatchObject({ optional: true });
  });
});

describe('ports', () => {
  const flows = [{ from: 'crew', to: 'crew', ports: ['$(spec.port:random)'] }];
  const findings = (spec: object, ...ports: object[]) => described({ flows }, spec, opening(...ports)).findings();

  test("one that is not set, or is zero, is the kernel's choice", () => {
    for (const spec of [{}, { port: 0 }]) {
      expect(findings(spec, ...tcp(9000))).toEqual(['error job-traffic-blocked']);
      expect(findings(spec, { port: 32768, endPort: 60999 })).toEqual([]);
    }
  });

  test('of a range, any will do', () => {
    expect(findings({ port: '9000-9010' }, ...tcp(9000))).toEqual([]);
    expect(findings({ port: '9000-9010' }, ...tcp(9011))).toEqual(['error job-traffic-blocked']);
  });

  test('one can be read from a named item of the pod spec', () => {
    const ports = ['$(pod.containers[main].ports[rpc].containerPort:1)'];
    const spec = { template: template(undefined, { ports: [{ name: 'rpc', containerPort: 7000 }] }) };
    expect(flowsIn(described({ flows: [{ from: 'crew', to: 'lead', ports }] }, spec))).toEqual([
      'error crew → lead: port 7000',
    ]);
  });
});

describe('shapes', () => {
  const flows = (...traffic: object[]) => flowsIn(described({ traffic }));

  test("collective traffic needs the kernel's ports among the groups that take part", () => {
    const traffic = [{ shape: 'collective', pods: 'crew', severity: 'warning' }];
    expect(flows(...traffic)).toEqual(['warning crew → crew: all TCP ports']);
    expect(described({ traffic }, {}, opening({ port: 32768, endPort: 60999 })).findings()).toEqual([]);
  });

  test('a rendezvous is at the first leader that exists', () => {
    const description = {
      pods: { ...PODS, chief: { template: 'spec.chief' } },
      traffic: [{ shape: 'rendezvous', leader: ['chief', 'lead'], ports: [29500] }],
    };
    expect(flowsIn(described(description))).toEqual(['error crew → lead: port 29500']);
    expect(flowsIn(described(description, { chief: template() }))).toContain('error lead → chief: port 29500');
  });

  test('MPI needs more than ssh', () => {
    const traffic = [{ shape: 'mpi', leader: 'lead' }];
    expect(flows(...traffic)).toContain('error lead → crew: port 22');
    expect(described({ traffic }, {}, opening(...tcp(22))).findings()).toEqual(['error job-traffic-blocked']);
  });

  test('undeclared traffic is only at fault when no port is open', () => {
    const traffic = [{ shape: 'undeclared' }];
    expect(described({ traffic }, {}, opening(...tcp(80))).findings()).toEqual([]);
    expect(described({ traffic }, {}, defaultDeny()).findings()).toEqual(['error job-traffic-blocked']);
  });
});

test.each([
  [{ traffic: [{ shape: 'rendezvous', ports: [1] }] }, 'needs a leader'],
  [{ traffic: [{ shape: 'all-to-all' }] }, 'needs one port'],
  [{ traffic: [{ shape: 'colective' }] }, 'traffic[0].shape'],
  [{ traffic: [{ shape: 'collective', pods: 'crow' }] }, 'Use "crew"'],
  [{ flows: [{ from: 'crew', to: 'lead', when: { mode: 'fast' } }] }, 'when'],
  [{ flows: [{ from: 'crew', to: 'lead', when: { 'spec.size': { abov: 1 } } }] }, 'when'],
  [{ neighbours: { lead: { labels: { a: 'b' } } } }, 'something else'],
  [{ pods: { lead: { when: { 'item.on': true } }, crew: PODS.crew } }, 'needs "each"'],
])('the mistake in %j is reported', (description, text) => {
  expect(
    described(description)
      .workspace.listFindings()
      .map(({ message }) => message),
  ).toContainEqual(expect.stringContaining(text));
});

import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { listLegendEntries } from '../../../client/src/preview/drawing/legend';
import { computeEditedTexts } from '../../../server/src/analysis/splices';
import { proveEdgeFixes } from '../../../server/src/features/preview/edge-fixes';
import { labelPorts } from '../../../server/src/features/preview/port-labels';
import { buildPreview } from '../../../server/src/features/preview/preview';
import type { Variant } from '../../../server/src/features/preview/view';
import { PortSet } from '../../../server/src/kubernetes/ports';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  inNamespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  template,
  webhookConfiguration,
} from '../../support/manifests';
import { cursorOn, preview } from '../../support/preview';
import { analyse, textOf, type Analysed } from '../../support/workspace';

const OWN = { 'ray.io/cluster': 'demo' };
const client = (id: string) => deployment(id, env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));
const rayPolicy = (...rules: object[]) => policy('demo', OWN, { ingress: [{ from: [pods(OWN)] }, ...rules] });
const apiPolicy = (spec: object) => policy('api', { app: 'api' }, spec);

/** Leaves out DNS and open egress, which every pod without an egress policy has. */
function edges(analysed: Analysed, variant?: Variant) {
  return allEdges(analysed, variant).filter(
    (edge) => !/^allowed .* Cluster DNS|^open .* Anywhere: all ports/.test(edge),
  );
}

function allEdges(analysed: Analysed, variant?: Variant) {
  return preview(analysed, variant).graph.edges.map(({ state, title, ports }) => `${state} ${title}: ${ports}`);
}

describe('needed connections', () => {
  test('draws one edge for all that the groups of a job have in common', () => {
    expect(allEdges(analyse([rayCluster('demo'), client('notebook'), rayPolicy()]))).toEqual([
      'blocked notebook → head: TCP 10001',
      'open demo → Anywhere: all ports',
      'allowed Among the pods of head and workers: all TCP',
      'allowed demo → Cluster DNS: TCP+UDP 53',
    ]);
  });

  test('names the closed ports of a flow that is partly open', () => {
    const fixedPorts = policy('demo', OWN, { ingress: [{ from: [pods(OWN)], ports: tcp(6379) }] });
    expect(edges(analyse([rayCluster('demo'), fixedPorts]))).toEqual([
      'blocked Among the pods of head and workers: TCP except 6379',
    ]);
  });

  test('keeps apart the directions within a job that fare differently', () => {
    const closedHead = policy('head', { ...OWN, 'ray.io/node-type': 'head' });
    expect(edges(analyse([rayCluster('demo'), closedHead]))).toEqual([
      'blocked workers → head: all TCP',
      'open Anyone → workers: all ports',
      'allowed head → workers: all TCP',
      'allowed Among the pods of workers: all TCP',
    ]);
  });

  test('is unknown, not blocked, when it rests on the labels of a namespace with no manifest', () => {
    const byTeam = rayPolicy({ from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: tcp(10001) });
    const found = edges(analyse([rayCluster('demo'), client('web/notebook'), byTeam]));
    expect(found.filter((edge) => edge.includes('notebook'))).toEqual(['unknown notebook → head: TCP 10001']);
  });

  test('is unknown, with the reason, where a doubt lowers the finding to a note', () => {
    const unplaced = { ...client('notebook'), metadata: { name: 'notebook' } };
    const analysed = analyse([rayCluster('demo'), unplaced, rayPolicy({ from: [pods({ app: 'notebook' })] })]);
    expect(analysed.findings('info')).toEqual(['info selector-matches-nothing']);
    const [{ state, title, needs }] = preview(analysed).graph.edges;
    expect([state, title]).toEqual(['unknown', 'notebook → head']);
    expect(needs.at(-1)?.text).toContain('names no namespace');
  });

  test('accepts DNS on any platform, and blocks it when no rule leads there', () => {
    const egress = (...rules: object[]) =>
      allEdges(analyse([deployment('api'), apiPolicy({ policyTypes: ['Ingress', 'Egress'], egress: rules })]));
    expect(egress(DNS_RULE)).toEqual(['allowed api → Cluster DNS: TCP+UDP 53']);
    expect(egress({ ...DNS_RULE, to: [{ ipBlock: { cidr: '169.254.20.10/32' } }] })).toEqual([
      'allowed api → NodeLocal DNS: TCP+UDP 53',
    ]);
    expect(egress()).toEqual(['blocked api → Cluster DNS: TCP+UDP 53']);
  });

  test('does not take a rule for the internet for one for NodeLocal DNS, since the findings do not', () => {
    const to = [{ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'] } }];
    const analysed = analyse([deployment('api'), apiPolicy({ egress: [{ to }] })]);
    expect(analysed.findings()).toEqual(['error dns-blocked']);
    expect(allEdges(analysed).filter((edge) => edge.includes('DNS'))).toEqual([
      'blocked api → Cluster DNS: TCP+UDP 53',
    ]);
  });

  test('explains an edge with the places of its need, its policy and the nearest rule', () => {
    const analysed = analyse({ 'all.yaml': rayCluster('demo'), 'app.yaml': client('notebook'), 'p.yaml': rayPolicy() });
    const [{ needs, connections }] = preview(analysed).graph.edges;
    expect(needs.map(({ place }) => place?.label)).toEqual([expect.stringMatching(/^app\.yaml:\d+$/)]);
    const [egress, ingress] = connections[0].sides;
    expect([egress.verdict, ingress.verdict]).toEqual(['allowed', 'denied']);
    expect(ingress.reasons.map(({ place }) => place?.label)).toEqual(['p.yaml:7', 'p.yaml:11']);
  });
});

describe('what is open and not needed', () => {
  const opened = (rule: object, ...others: object[]) =>
    edges(analyse([deployment('api'), apiPolicy({ ingress: [rule] }), ...others]));

  test.each([
    ['everyone', {}, 'Anyone → api: TCP 80'],
    ['a namespace', { from: [inNamespace('web')] }, 'Any pod → api: TCP 80'],
    ['a workload', { from: [pods({ app: 'ui' })] }, 'ui → api: TCP 80'],
    ['pods that no file has', { from: [pods({ app: 'other' })] }, 'app=other → api: TCP 80'],
    [
      'a range with a hole at its start',
      { from: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.0.0.0/9'] } }] },
      '10.0.0.0/8 → api: TCP 80',
    ],
  ])('to %s', (_, rule, edge) => {
    expect(opened({ ...rule, ports: tcp(80) }, deployment('ui'))).toEqual([`open ${edge}`]);
  });

  test('leaves out the ports that the peer needs', () => {
    const caller = deployment('ui', env({ API: 'http://api:80' }));
    expect(opened({ from: [pods({ app: 'ui' })], ports: tcp(80, 81) }, caller, service('api', [{ port: 80 }]))).toEqual(
      ['open ui → api: TCP 81', 'allowed ui → api: TCP 80'],
    );
  });

  test('leaves out a peer whose own policy stops it', () => {
    const closed = policy('ui', { app: 'ui' }, { policyTypes: ['Egress'] });
    expect(opened({ from: [pods({ app: 'ui' })] }, deployment('ui'), closed)).toEqual([]);
  });

  test('does not count a webhook port, which only a rule for all can open', () => {
    const webhook = [service('api', [{ port: 443, targetPort: 9443 }]), webhookConfiguration('api')];
    expect(opened({ ports: tcp(9443) }, ...webhook)).toEqual(['allowed API server → api: TCP 9443']);
  });

  test('counts a port that is open to all, though a gateway needs it and might run anywhere', () => {
    const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'api', {
      spec: { parentRefs: [{ name: 'edge' }], rules: [{ backendRefs: [{ name: 'api', port: 8080 }] }] },
    });
    expect(opened({ ports: tcp(8080) }, service('api', [{ port: 8080 }]), route)).toEqual([
      'open Anyone → api: TCP 8080',
      'allowed Gateway "edge" → api: TCP 8080',
    ]);
  });

  test('is unknown under a policy that is not evaluated', () => {
    const cilium = object('cilium.io/v2', 'CiliumNetworkPolicy', 'c', {
      spec: { endpointSelector: {}, ingress: [{ fromEntities: ['no such entity'] }] },
    });
    expect(edges(analyse([deployment('api'), cilium]))).toContain('unknown Anyone → api: all ports');
  });
});

describe('a large workspace', () => {
  const numbered = <T>(count: number, make: (name: string) => T) =>
    Array.from({ length: count }, (_, at) => make(`n${at}`));

  test('shows the blocked peers and counts the rest', () => {
    const analysed = analyse([
      rayCluster('demo'),
      ...numbered(40, client),
      client('web/outsider'),
      rayPolicy({
        from: [{ podSelector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }],
        ports: tcp(10001),
      }),
    ]);
    const { nodes, edges: all } = preview(analysed).graph;
    const titles = nodes.map(({ title }) => title);
    expect(titles).toEqual(expect.arrayContaining(['outsider', '38 more']));
    expect(titles.length).toBeLessThan(10);
    const counted = all.find(({ title, state }) => title === '38 more → head' && state === 'allowed');
    expect([counted?.connectionCount, counted?.connections.length]).toEqual([38, 6]);
  });

  test('counts the groups of a job that has many', () => {
    const workerGroupSpecs = numbered(20, (groupName) => ({ groupName, template: template() }));
    const { nodes } = preview(analyse([rayCluster('demo', { workerGroupSpecs })])).graph;
    expect(nodes.filter(({ own }) => own).map(({ title }) => title)).toEqual(['head', 'n0', 'n1', 'n2', '17 more']);
  });

  test('draws first the group that is blocked, and blocked pods before addresses', () => {
    const workerGroupSpecs = numbered(8, (groupName) => ({ groupName, template: template() }));
    const ranges = numbered(6, (name) => ({ ipBlock: { cidr: `203.0.113.${name.slice(1)}/32` } }));
    const mute = policy('mute', { 'ray.io/group': 'n7' }, { policyTypes: ['Egress'] });
    const { nodes } = preview(
      analyse([
        rayCluster('demo', { workerGroupSpecs }),
        client('app'),
        rayPolicy({ from: ranges, ports: tcp(80) }),
        mute,
      ]),
    ).graph;
    expect(nodes.map(({ title }) => title)).toEqual(expect.arrayContaining(['n7', 'app', '5 more', '3 more']));
  });

  describe('with many groups that are blocked among themselves', () => {
    const workerGroupSpecs = numbered(12, (groupName) => ({ groupName, replicas: 2, template: template() }));
    const fromHead = policy('demo', OWN, { ingress: [{ from: [pods({ 'ray.io/node-type': 'head' })] }] });
    const analysed = analyse([rayCluster('demo', { workerGroupSpecs }), client('app'), fromHead]);

    test('still draws the group at which a peer is blocked', () => {
      expect(edges(analysed)).toContain('blocked app → head: TCP 10001');
    });

    test('counts the groups of an edge once in its title', () => {
      expect(edges(analysed)).toContain('blocked Among the pods of n0, n1, n2 and 9 more: all TCP');
      expect(edges(analysed)).toContain('blocked n0, n1, n2 and 9 more → head: all TCP');
    });
  });

  test('shows every peer in turn, and counts the same however it is folded', () => {
    const analysed = analyse([rayCluster('demo'), ...numbered(40, client), rayPolicy()]);
    const { target, graph: closed } = preview(analysed);
    const seen = new Set<string>();
    for (let [graph, presses] = [closed, 0]; presses < 3; presses++) {
      const { opens } = graph.nodes.find(({ kind }) => kind === 'more')!;
      graph = buildPreview(analysed.workspace, { current: target, opened: opens }, 'written')!.graph;
      for (const { title, subtitle } of graph.nodes) if (subtitle === 'Deployment') seen.add(title);
      expect(listLegendEntries(graph)).toEqual(listLegendEntries(closed));
    }
    expect([seen.size, listLegendEntries(closed)[0]]).toEqual([40, { state: 'blocked', count: 40 }]);
  });

  test('draws what many groups share as one edge', () => {
    const workerGroupSpecs = numbered(4, (groupName) => ({ groupName, replicas: 2, template: template() }));
    const closedHead = policy('head', { ...OWN, 'ray.io/node-type': 'head' });
    expect(edges(analyse([rayCluster('demo', { workerGroupSpecs }), closedHead]))).toEqual([
      'blocked n0, n1, n2 and n3 → head: all TCP',
      'open Anyone → n0, n1, n2 and n3: all ports',
      'allowed Among the pods of n0, n1, n2 and n3: all TCP',
      'allowed head → n0, n1, n2 and n3: all TCP',
    ]);
  });

  test('leaves out workloads that have nothing to do with the job', () => {
    const { nodes } = preview(analyse([rayCluster('demo'), ...numbered(5, deployment)])).graph;
    expect(nodes.filter(({ subtitle }) => subtitle === 'Deployment')).toEqual([]);
  });
});

describe('the focus', () => {
  const analysed = analyse({
    'all.yaml': [deployment('api'), rayCluster('demo'), rayCluster('other')],
    'demo.yaml': rayPolicy(),
    'deny.yaml': defaultDeny(),
    'typo.yaml': policy('typo', { app: 'apii' }),
    'notes.yaml': 'todo: []\n',
  });
  const at = (text: string, file?: string, current?: string) =>
    buildPreview(analysed.workspace, { ...cursorOn(analysed, text, file), current }, 'written')!;

  test('is the resource at the cursor, or the one that the policy there selects', () => {
    expect([at('name: api'), at('name: other'), at('ingress', 'demo.yaml')].map(({ name }) => name)).toEqual([
      'api',
      'other',
      'demo',
    ]);
  });

  test('prefers a job among several, and stays on the one that it had', () => {
    expect(at('', 'deny.yaml')).toMatchObject({
      name: 'demo',
      notes: ['NetworkPolicy "default-deny" selects 2 other workloads too.'],
    });
    const { target } = at('name: other');
    expect([at('', 'deny.yaml', target).name, at('', 'notes.yaml', target).name]).toEqual(['other', 'other']);
  });

  test('goes to the pods that a misspelt selector was meant for, and says that it misses', () => {
    expect(at('', 'typo.yaml')).toMatchObject({
      name: 'api',
      notes: ['NetworkPolicy "typo" selects no pod of this workspace.'],
    });
  });

  test('is nothing in a workspace without pods', () => {
    expect(buildPreview(analyse([defaultDeny()]).workspace, {}, 'written')).toBeUndefined();
  });
});

describe('with generated policies', () => {
  test('leaves only what is needed, and changes nothing in the workspace', () => {
    const analysed = analyse([rayCluster('demo'), client('notebook')]);
    const before = [preview(analysed), analysed.workspace.listPaths(), analysed.findings('hint')];
    expect(edges(analysed)).toContain('open Anyone → demo: all ports');
    expect(edges(analysed, 'generated').filter((edge) => !edge.startsWith('allowed'))).toEqual([]);
    expect([preview(analysed), analysed.workspace.listPaths(), analysed.findings('hint')]).toEqual(before);
  });

  test('includes the labels that the policies need, and links to no text that is not there', () => {
    const unnamed = { ...rayCluster('demo'), metadata: { generateName: 'demo-', namespace: 'ml' } };
    const analysed = analyse([unnamed, defaultDeny()]);
    const { graph, notes } = preview(analysed, 'generated');
    expect(graph.edges.filter(({ state }) => state === 'blocked')).toEqual([]);
    expect(notes.join()).toContain('Saving will also');
    expect(JSON.stringify(graph)).not.toContain('"place"');
  });

  const exposed = (analysed: Analysed, file: string) =>
    (['written', 'generated', 'written'] as const).map((variant) => {
      const { graph } = buildPreview(analysed.workspace, cursorOn(analysed, 'demo', file), variant)!;
      return graph.nodes.some(({ title }) => title === 'Anyone');
    });

  test('reaches a job that an overlay moves to another namespace', () => {
    const analysed = analyse({
      'base/kustomization.yaml': { resources: ['job.yaml'] },
      'base/job.yaml': rayCluster('demo'),
      'prod/kustomization.yaml': { resources: ['../base'], namespace: 'prod' },
    });
    expect(exposed(analysed, 'base/job.yaml')).toEqual([true, false, true]);
  });

  test('reaches a job in a chart, without rendering it again', () => {
    const text = textOf(rayCluster('demo')).replace('  namespace: ml\n', '');
    const analysed = analyse({ 'chart/Chart.yaml': { name: 'ray' }, 'chart/templates/job.yaml': text });
    const { workspace } = analysed;
    workspace.setRendering(workspace.listReleases()[0], { output: `---\n# Source: ray/templates/job.yaml\n${text}` });
    expect(exposed(analysed, 'chart/templates/job.yaml')).toEqual([true, false, true]);
  });

  test('replaces the policies that were generated before', () => {
    const analysed = analyse([rayCluster('demo'), client('old')]);
    analysed
      .write('saved.yaml', preview(analysed).generatedYaml)
      .write('all.yaml', [rayCluster('demo'), client('new')]);
    expect(edges(analysed).filter((edge) => !edge.startsWith('allowed'))).toEqual([
      'blocked new → head: TCP 10001',
      'open app=old → head: TCP 10001',
    ]);
    expect(edges(analysed, 'generated').filter((edge) => !edge.startsWith('allowed'))).toEqual([]);
  });

  test.each(['cilium', 'calico'])('follows the dialect %s of the settings', (dialect) => {
    const destinations = { tracker: { domains: ['api.tracker.example'], addresses: ['203.0.113.0/24'] } };
    const analysed = analyse([rayCluster('demo', { enableInTreeAutoscaling: true }), client('notebook')]);
    analysed.write('.jobnet.yaml', { generate: { dialect, egress: true }, destinations });
    expect(preview(analysed).generatedYaml).toMatch(new RegExp(`^apiVersion: .*${dialect}`, 'm'));
    expect(edges(analysed, 'generated').filter((edge) => !edge.startsWith('allowed'))).toEqual([]);
  });

  test('offers none for a workload that is no job', () => {
    expect(preview(analyse([deployment('api')])).generatedYaml).toBe('');
  });

  test('is still offered when the rules go into the resource itself', () => {
    const analysed = analyse({ '.jobnet.yaml': 'generate: {profile: native}', 'all.yaml': [rayCluster('demo')] });
    expect(preview(analysed).generatedYaml).toMatch(/^# /);
  });
});

test('prints the policies that an operator will create, and none that are written out', () => {
  expect(preview(analyse([rayCluster('demo'), rayPolicy()])).operatorYaml).toBe('');
  const { operatorYaml } = preview(analyse([rayCluster('demo', { networkPolicy: { mode: 'DenyAll' } })]));
  const printed = parseAllDocuments(operatorYaml).map((document) => document.toJS());
  expect(operatorYaml).toContain('# KubeRay creates this for RayCluster "demo".');
  expect(printed[0]).toMatchObject({ kind: 'NetworkPolicy', spec: { podSelector: { matchLabels: OWN } } });
});

test('proves the fixes of the chosen edge alone', () => {
  const analysed = analyse([rayCluster('demo'), client('notebook'), client('other'), rayPolicy()]);
  const { target, graph } = preview(analysed);
  const fixesOf = (title: string) =>
    proveEdgeFixes(analysed.workspace, target, graph.edges.find((edge) => edge.title === title)!.id);
  expect(fixesOf('demo → Cluster DNS')).toEqual([]);
  for (const [path, text] of computeEditedTexts(fixesOf('other → head')[0].splices))
    analysed.workspace.setFile(path, text);
  expect(edges(analysed).filter((edge) => edge.includes('→ head'))).toEqual([
    'blocked notebook → head: TCP 10001',
    'allowed other → head: TCP 10001',
  ]);
});

test.each([
  [PortSet.union([80, 443].map((port) => PortSet.of(port))), 'TCP 80, 443'],
  [PortSet.union([1, 3, 5, 7, 9].map((port) => PortSet.of(port * 10))), 'TCP 10, 30, 50 +2'],
  [PortSet.range(8000, 8010).union(PortSet.of(53, 'UDP')), 'TCP 8000-8010; UDP 53'],
  [PortSet.ALL.subtract(PortSet.of(9443)), 'all except TCP 9443'],
])('labels %s', (ports, label) => {
  expect(labelPorts(ports)).toBe(label);
});

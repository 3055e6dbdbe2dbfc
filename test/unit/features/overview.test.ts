import { describe, expect, test } from 'vitest';
import { listLegendEntries } from '../../../client/src/preview/drawing/legend';
import { buildOverview } from '../../../server/src/features/preview/overview/overview';
import { buildPreview } from '../../../server/src/features/preview/preview';
import { listRegions } from '../../../server/src/features/preview/regions';
import { labelEdge, type Overview } from '../../../server/src/features/preview/view';
import { runToEnd } from '../../../server/src/util/steps';
import { cluster, kustomization } from '../../support/flux';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  policy,
  rayCluster,
  service,
  tcp,
} from '../../support/manifests';
import { cursorOn, overview } from '../../support/preview';
import { TENANTS } from '../../support/preview-workspaces';
import { analyse, ROOT } from '../../support/workspace';

const arrows = ({ graph }: Overview) =>
  graph.edges.filter(({ route }) => 'from' in route).map((edge) => `${edge.state} ${edge.title}: ${labelEdge(edge)}`);

function badges({ graph }: Overview, title: string) {
  const { id } = graph.nodes.find((node) => node.title === title)!;
  return graph.edges
    .filter(({ route }) => 'members' in route && route.members[0] === id)
    .map((edge) => `${edge.state} ${labelEdge(edge)}`);
}

const tenants = analyse(TENANTS);

describe('all namespaces', () => {
  test('has an arrow for each way in which one reaches another', () => {
    expect(arrows(overview(tenants))).toEqual([
      'forbidden speech → vision: TCP 8265',
      'blocked ads → data: TCP 6566',
      'unknown ads → legacy: all ports',
      'unknown legacy → data: TCP 6566',
      'open reads=features → data: TCP 6566',
      'allowed search → data: TCP 6566',
      'allowed speech → data: TCP 6566',
      'allowed vision → data: TCP 6566',
    ]);
  });

  test('has one card for a Flux variable, whether or not a Kustomization substitutes it', () => {
    const postBuild = { substituteFrom: [{ kind: 'Secret', name: 'settings' }] };
    const result = analyse({
      ...cluster([kustomization('web', './web', { postBuild }), kustomization('api', './api')]),
      'web/app.yaml': deployment('${TEAM}/web'),
      'api/app.yaml': deployment('${TEAM}/api'),
    });
    const { nodes } = overview(result).graph;
    expect(nodes).toMatchObject([{ title: '‹${TEAM}›', subtitle: '2 workloads' }]);
    expect(overview(result, nodes[0].leadsTo).graph.nodes.map(({ title }) => title)).toEqual(['api', 'web']);
    expect(listRegions(result.workspace, {}).map(({ label }) => label)).toEqual(['All namespaces', '‹${TEAM}›']);
  });

  test('puts on the card what stays inside, and what is open to all', () => {
    expect(badges(overview(tenants), 'legacy')).toEqual(['open from anyone', 'open to anywhere']);
    expect(badges(overview(tenants), 'vision')).toContain('blocked inside');
  });

  test('counts as blocked what the check reports as blocked', () => {
    const reported = tenants.workspace.listFindings().flatMap((finding) => finding.blockedFlows());
    expect(reported).toHaveLength(2);
    expect(listLegendEntries(overview(tenants).graph)).toContainEqual({ state: 'blocked', count: reported.length });
  });

  describe('a rule for other namespaces', () => {
    const byTeam = { namespaceSelector: { matchLabels: { team: 'a' } } };
    const admitting = (peer: object, ...others: object[]) => {
      const api = [
        namespace('ml'),
        deployment('api'),
        policy('api', {}, { ingress: [{ from: [peer], ports: tcp(80) }] }),
      ];
      return overview(analyse([...api, namespace('web', { team: 'a' }), ...others]));
    };

    test('starts at the namespace that has its labels', () => {
      expect(arrows(admitting(byTeam))).toEqual(['open web → ml: TCP 80']);
    });

    test('gets a card of its own while another namespace may have them too', () => {
      const { graph } = admitting(byTeam, deployment('unlabelled/app'));
      expect(graph.nodes.find(({ title }) => title === 'team=a')?.subtitle).toBe('web and maybe others');
    });

    test('opens nothing to a namespace that lets nothing out', () => {
      expect(arrows(admitting(inNamespace('web'), defaultDeny('web', ['Egress'])))).toEqual([]);
    });
  });

  test('is nothing in a workspace without namespaces', () => {
    expect(runToEnd(buildOverview(analyse({ 'notes.yaml': 'todo: []' }).workspace, {}))).toBeUndefined();
  });
});

describe('one namespace', () => {
  test('draws its workloads, other namespaces as one card each, and a broken promise at the job', () => {
    expect(arrows(overview(tenants, { namespace: 'vision' }))).toEqual([
      'forbidden speech → tune: TCP 8265',
      'blocked sweeper → tune: TCP 10001',
      'allowed loader → data: TCP 6566',
      'allowed notebook → train: TCP 10001',
    ]);
  });

  test('is a step on the way down to a job, whose trail leads back', () => {
    const leadsTo = (from: Overview, name: string) => from.graph.nodes.find(({ title }) => title === name)!.leadsTo!;
    const vision = overview(tenants, leadsTo(overview(tenants), 'vision'));
    const job = buildPreview(tenants.workspace, { current: leadsTo(vision, 'tune').target }, 'written')!;
    expect(job.name).toBe('tune');
    expect(job.trail.map(({ topic }) => overview(tenants, topic).name)).toEqual(['All namespaces', 'vision']);
  });
});

describe('promises', () => {
  const statuses = (files: object) => overview(analyse({ ...TENANTS, ...files })).promises.map(({ status }) => status);

  test('are broken, unproved or kept as the check finds them', () => {
    expect(statuses({})).toEqual(['broken', 'kept']);
    expect(statuses({ 'vision.yaml': '' })).toEqual(['unproved', 'kept']);
    expect(statuses({ 'vision.yaml': '', 'legacy.yaml': '' })).toEqual(['kept', 'kept']);
  });

  test('stay broken when their rule is off', () => {
    expect(statuses({ '.jobnet.yaml': `${TENANTS['.jobnet.yaml']}rules: {forbidden-flow-open: "off"}` })).toEqual([
      'broken',
      'kept',
    ]);
  });

  test('are not proved while files are unread', () => {
    const partial = analyse({ ...TENANTS, 'vision.yaml': '', 'legacy.yaml': '' });
    partial.workspace.setPartial(true);
    expect(overview(partial).promises.map(({ status }) => status)).toEqual(['unproved', 'unproved']);
  });
});

describe('a gap', () => {
  test('is marked on the namespace that it lies in, and left out of the others', () => {
    const marked = overview(tenants).graph.nodes.filter(({ gaps }) => gaps);
    expect(marked.map(({ title, gaps }) => [title, gaps])).toEqual([['data', 1]]);
    expect(overview(tenants, { namespace: 'data' }).gaps[0].text).toContain('namespace "legacy"');
    expect(overview(tenants, { namespace: 'ads' }).gaps).toEqual([]);
  });

  test('is listed everywhere if it lies in no object', () => {
    const analysed = analyse(TENANTS);
    analysed.workspace.setUnreadable(`${ROOT}/huge.yaml`, 'it is larger than 20 MB');
    expect(overview(analysed, { namespace: 'ads' }).gaps.map(({ text }) => text)).toEqual([
      expect.stringContaining('huge.yaml'),
    ]);
    const namespaces = (each: typeof analysed) =>
      overview(each)
        .graph.nodes.flatMap(({ own, title }) => (own ? title : []))
        .sort();
    expect(namespaces(analysed)).toEqual(namespaces(tenants));
  });
});

describe('a namespace of many workloads', () => {
  const callers = Array.from({ length: 50 }, (_, at) => deployment(`app-${at}`, env({ DB: 'http://db:80' })));
  const mute = policy('mute', { app: 'app-49' }, { policyTypes: ['Egress'] });
  const analysed = analyse([...callers, deployment('db'), service('db', [{ port: 80 }]), mute]);
  const first = overview(analysed, { namespace: 'ml' });

  test('draws the blocked one first, and one arrow for the frame of those that are alike', () => {
    expect(arrows(first)).toEqual([
      'blocked app-49 → kube-system: TCP+UDP 53',
      'blocked app-49 → db: TCP 80',
      'allowed app-0, app-1 and others → db: TCP 80 ×49',
    ]);
  });

  test('shows each of them in turn, with the same counts', () => {
    const seen = new Set<string>();
    for (let [shown, presses] = [first, 0]; presses < 3; presses++) {
      for (const { title, leadsTo } of shown.graph.nodes) if (leadsTo?.target) seen.add(title);
      expect(listLegendEntries(shown.graph)).toEqual(listLegendEntries(first.graph));
      shown = overview(analysed, { namespace: 'ml', opened: shown.graph.nodes.find(({ opens }) => opens)!.opens });
    }
    expect(seen.size).toBe(51);
  });

  test('lets the server pause after each', () => {
    expect([...buildOverview(analysed.workspace, { namespace: 'ml' })].length).toBeGreaterThan(50);
  });
});

test('each environment has its own overviews, and the cursor chooses among them', () => {
  const analysed = analyse({
    'base/kustomization.yaml': { resources: ['job.yaml'] },
    'base/job.yaml': rayCluster('demo'),
    'dev/kustomization.yaml': { resources: ['../base'], namespace: 'dev' },
    'prod/kustomization.yaml': { resources: ['../base', 'deny.yaml'], namespace: 'prod' },
    'prod/deny.yaml': defaultDeny(),
  });
  const cursor = cursorOn(analysed, '', 'prod/deny.yaml');
  expect(badges(overview(analysed, cursor), 'prod')).toContain('blocked inside');
  expect(badges(overview(analysed, { environment: 'dev' }), 'dev')).toContain('allowed inside ×2');
  const regions = listRegions(analysed.workspace, cursor);
  expect(regions.filter(({ atCursor }) => atCursor).map(({ region }) => region)).toEqual([
    { environment: 'prod', namespace: 'prod' },
  ]);
});

test('a namespace that only another environment declares is not said to be in no file', () => {
  const parentRefs = [{ name: 'public', namespace: 'edge' }];
  const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', {
    spec: { parentRefs, rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] },
  });
  const workspace = analyse({
    'app/kustomization.yaml': 'resources: [web.yaml]\n',
    'app/web.yaml': [deployment('web'), service('web', [{ port: 80 }]), route],
    'edge/kustomization.yaml': 'resources: [namespace.yaml]\n',
    'edge/namespace.yaml': namespace('edge'),
  });
  expect(overview(workspace).graph.nodes.find(({ title }) => title === 'edge')?.subtitle).toBe('assumed namespace');
});

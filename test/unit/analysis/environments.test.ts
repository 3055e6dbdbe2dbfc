import { describe, expect, test, vi } from 'vitest';
import { Workspace } from '../../../server/src/analysis/workspace';
import { Registry } from '../../../server/src/operators/registry';
import { runToEnd } from '../../../server/src/util/steps';
import {
  defaultDeny,
  deployment,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  webhookConfiguration,
} from '../../support/manifests';
import { analyse, ROOT, textOf, type Analysed, type Files } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const allowDemo = policy('demo', DEMO, { ingress: [{ from: [pods(DEMO)] }] });
const typo = policy('api', { app: 'aip' });

/** A base with these objects, and an overlay for each entry. */
function overlays(objects: object[], roots: Record<string, object>): Files {
  const entries = Object.entries(roots).map(([name, fields]) => [
    `${name}/kustomization.yaml`,
    { resources: ['../base'], ...fields },
  ]);
  return {
    'base/kustomization.yaml': { resources: ['all.yaml'] },
    'base/all.yaml': objects,
    ...Object.fromEntries(entries),
  };
}

/** A chart of literal objects, which go into the namespace of the release. */
function withChart(objects: object[], others: Files = {}) {
  const text = textOf(objects).replaceAll('  namespace: ml\n', '');
  const files = analyse({ 'chart/Chart.yaml': { name: 'gate' }, 'chart/templates/all.yaml': text, ...others });
  files.workspace.setRendering(files.workspace.listReleases()[0], {
    output: `---\n# Source: gate/templates/all.yaml\n${text}`,
  });
  return files;
}

function names({ workspace }: Analysed, path?: string) {
  return (path ? workspace.listEnvironmentsOf(`${ROOT}/${path}`) : workspace.listEnvironments()).map(
    ({ name }) => name,
  );
}

function resourcesOf({ workspace }: Analysed, name: string) {
  const environment = workspace.listEnvironments().find((each) => each.name === name)!;
  return environment.listSubjects().map(({ resource }) => resource);
}

describe('grouping', () => {
  test('roots are environments, their inputs are not loose, and related loose manifests join them', () => {
    const files = analyse({
      ...overlays([rayCluster('demo')], { dev: {}, prod: { components: ['../used'] } }),
      'used/kustomization.yaml': { kind: 'Component' },
      'spare/kustomization.yaml': { kind: 'Component', resources: ['deny.yaml'] },
      'spare/deny.yaml': defaultDeny(),
      'jobs/api.yaml': deployment('api'),
    });
    expect(names(files)).toEqual(['workspace', 'dev', 'prod']);
    expect(names(files, 'base/all.yaml')).toEqual(['dev', 'prod']);
    expect(names(files, 'used/kustomization.yaml')).toEqual(['prod']);
    expect(names(files, 'jobs/api.yaml')).toEqual(['workspace', 'dev', 'prod']);
    expect(names(files, 'spare/deny.yaml')).toEqual([]);
  });

  test('a Flux object in a file named kustomization.yaml is a manifest', () => {
    const files = analyse({
      'flux/kustomization.yaml': object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'apps', { spec: {} }),
    });
    expect([names(files), files.findings('info')]).toEqual([['workspace'], ['info input-skipped']]);
    expect(files.finding('input-skipped').message).toContain('no source is named here');
  });

  test('kustomizations that include each other are still analysed', () => {
    const files = analyse({
      'a/kustomization.yaml': { resources: ['../b'] },
      'b/kustomization.yaml': { resources: ['../a'] },
    });
    expect(files.finding('input-skipped').message).toBe('Environment a is incomplete: "../a" includes itself.');
  });

  test.for<[string, Files, string[]]>([
    [
      'is commented out',
      { 'app/kustomization.yaml': 'resources:\n  # - other.yaml\n', 'app/other.yaml': defaultDeny() },
      [],
    ],
    ['is named as a patch', { 'app/patches/other.yaml': defaultDeny() }, []],
    [
      'lacks what a whole object has',
      { 'app/other.yaml': object('apps/v1', 'Deployment', 'api', { spec: { replicas: 2 } }) },
      [],
    ],
    ['is a whole object', { 'app/dispatcher.yaml': deployment('api') }, ['workspace']],
  ])('an unlisted file beside a kustomization that %s', ([, given, expected]) => {
    const files = analyse({ 'app/kustomization.yaml': { resources: [] }, ...given });
    expect(names(files, Object.keys(given).at(-1))).toEqual(expected);
  });

  test('a chart keeps its templates and dependencies, but not its examples', () => {
    const files = analyse({
      'chart/Chart.yaml': { name: 'gate' },
      'chart/templates/a.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: [\n',
      'chart/charts/sub/Chart.yaml': { name: 'sub' },
      'chart/examples/job.yaml': rayCluster('demo'),
      'library/Chart.yaml': { name: 'common', type: 'library' },
    });
    expect(names(files, 'chart/templates/a.yaml')).toEqual(['chart']);
    expect(names(files, 'chart/examples/job.yaml')).toEqual(['workspace']);
    expect(files.findings('info')).toEqual([]);
  });

  test('the configuration defines environments outright', () => {
    const files = analyse({
      '.jobnet.yaml': {
        environments: {
          open: { kustomize: ['base'], manifests: ['open/'] },
          closed: { kustomize: ['base'], manifests: ['./closed/*.yaml'] },
          gone: { charts: [{ path: 'nowhere' }] },
        },
      },
      ...overlays([rayCluster('demo'), defaultDeny()], {}),
      'open/allow.yaml': allowDemo,
      'closed/api.yaml': [deployment('api'), typo],
    });
    expect(names(files)).toEqual(['workspace', 'open', 'closed', 'gone']);
    expect(files.finding('job-traffic-blocked').environments).toEqual(['closed']);
    expect(files.finding('selector-matches-nothing')).toMatchObject({ severity: 'warning', environments: ['closed'] });
    expect(files.finding('input-skipped')).toMatchObject({ path: '.jobnet.yaml', marked: 'nowhere' });
  });

  test('the folders of a multi-root workspace keep their overlays apart, and share their loose manifests', () => {
    const workspace = new Workspace({ roots: ['/a', '/b'] });
    for (const folder of ['/a', '/b']) {
      workspace.setFile(`${folder}/prod/kustomization.yaml`, 'resources: [namespace.yaml]');
      workspace.setFile(`${folder}/prod/namespace.yaml`, textOf(namespace('ml')));
    }
    workspace.setFile('/a/job.yaml', textOf(rayCluster('demo')));
    workspace.setFile('/b/deny.yaml', textOf(defaultDeny()));
    const blocked = workspace.listFindings().find(({ rule }) => rule === 'job-traffic-blocked');
    expect(blocked?.environments).toEqual(['a/prod', 'b/prod', 'workspace']);
  });

  test('an excluded base is still built, and gets no findings', () => {
    const files = analyse({
      '.jobnet.yaml': { exclude: ['base/'] },
      ...overlays([deployment('api'), typo], { prod: {} }),
    });
    expect(resourcesOf(files, 'prod')).toHaveLength(2);
    expect(files.findings('info')).toEqual([]);
  });

  test('the chosen environment answers for every file that is in it', () => {
    const { workspace } = analyse({ ...overlays([rayCluster('demo')], { dev: {}, prod: {} }) });
    const current = () =>
      ['base/all.yaml', 'dev/kustomization.yaml'].map((path) => workspace.getEnvironment(`${ROOT}/${path}`).name);
    expect(current()).toEqual(['dev', 'dev']);
    workspace.prefer('prod');
    expect(current()).toEqual(['prod', 'dev']);
  });
});

describe('findings', () => {
  const gate = [
    deployment('gate', { ports: [{ containerPort: 9443 }] }),
    service('gate', [{ port: 443, targetPort: 9443 }]),
    webhookConfiguration('gate'),
    policy('gate', { app: 'gate' }, { ingress: [{ ports: tcp(8080) }] }),
  ];

  test('one overlay does not hide the fault of another', () => {
    const files = analyse({
      ...overlays([rayCluster('demo'), defaultDeny()], { dev: { resources: ['../base', 'allow.yaml'] }, prod: {} }),
      'dev/allow.yaml': allowDemo,
    });
    expect(files.finding('job-traffic-blocked').message).toMatch(/\(In prod\.\)$/);
  });

  test('a fault of a base is one finding whatever its overlays call things, and one fix clears it', () => {
    const files = analyse(
      overlays(gate, { dev: { namespace: 'dev', namePrefix: 'dev-' }, prod: { namespace: 'prod' } }),
    );
    expect(files.findings()).toEqual(['error webhook-port-blocked']);
    expect(files.finding('webhook-port-blocked')).toMatchObject({
      path: 'base/all.yaml',
      environments: ['dev', 'prod'],
    });
    expect(files.fix('webhook-port-blocked').findings()).toEqual([]);
  });

  test('a policy that is added to a base leaves its namespace to the overlays', () => {
    const files = analyse(
      overlays([rayCluster('demo'), defaultDeny()], { dev: { namespace: 'dev' }, prod: { namespace: 'prod' } }),
    );
    expect(files.fix('job-traffic-blocked').findings()).toEqual([]);
    expect(files.text('base/all.yaml')).toMatch(/name: demo-allow-job\nspec:/);
  });

  test('a fix of a base that would break another overlay is not offered', () => {
    const base = [rayCluster('demo'), allowDemo];
    const rename = 'Change to "prod-demo"';
    expect(analyse(overlays(base, { prod: { namePrefix: 'prod-' } })).fixes('selector-matches-nothing')).toContain(
      rename,
    );
    expect(
      analyse(overlays(base, { dev: {}, prod: { namePrefix: 'prod-' } })).fixes('selector-matches-nothing'),
    ).not.toContain(rename);
  });

  test('a label can be added where only the build has labels', () => {
    const peer = { namespaceSelector: { matchLabels: { team: 'ml' } }, ...pods(DEMO) };
    const base = [namespace('ml'), rayCluster('demo'), policy('demo', DEMO, { ingress: [{ from: [peer] }] })];
    const files = analyse(overlays(base, { prod: { labels: [{ pairs: { env: 'prod' } }] } }));
    expect(files.fix('namespace-label-unset', 'Label').text('base/all.yaml')).toContain(
      '  name: ml\n  labels:\n    team: ml\n',
    );
  });

  test('a remote resource weakens what rests on absence, and no verdict', () => {
    const base = [deployment('api'), typo, rayCluster('demo'), defaultDeny()];
    const whole = analyse(overlays(base, { prod: {} }));
    const partial = analyse(overlays(base, { prod: { bases: ['https://example.invalid/a.yaml'] } }));
    expect(whole.findings().sort()).toEqual(['error job-traffic-blocked', 'warning selector-matches-nothing']);
    expect(partial.findings()).toEqual(['error job-traffic-blocked']);
  });

  test('a loose policy may select the pods of a root, or of one that could not be built', () => {
    const loose = { 'policy.yaml': [deployment('api'), typo] };
    expect(analyse({ ...loose, ...overlays([], { prod: {} }) }).findings()).toEqual([
      'warning selector-matches-nothing',
    ]);
    expect(analyse({ ...loose, ...overlays([deployment('aip')], { prod: {} }) }).findings('info')).toEqual([]);
    expect(analyse({ ...loose, ...overlays([], { prod: { bases: ['gone'] } }) }).findings()).toEqual([]);
  });

  test('a kustomization that another has commented out is not judged by what it lacks', () => {
    const extra = {
      'extra/kustomization.yaml': { resources: ['policy.yaml'] },
      'extra/policy.yaml': policy('other/api', { app: 'api' }),
      'api.yaml': deployment('api'),
    };
    expect(analyse(extra).findings()).toEqual(['warning selector-matches-nothing']);
    expect(analyse({ ...extra, 'app/kustomization.yaml': 'resources:\n#- ../extra\n' }).findings()).toEqual([]);
  });

  test('a slip is only a warning if it does not depend on where a chart is installed', () => {
    const slips = [typo, policy('ports', { app: 'api' }, { ingress: [{ ports: tcp(80) }] })];
    const api = [
      deployment('api', { ports: [{ containerPort: 8080 }] }),
      service('api', [{ port: 80, targetPort: 8080 }]),
    ];
    const rules = ['selector-matches-nothing', 'service-port-in-policy'];
    expect(withChart([...slips, ...api]).findings('info')).toEqual(rules.map((rule) => `warning ${rule}`));
    expect(withChart(slips, { 'api.yaml': api }).findings('info')).toEqual(rules.map((rule) => `info ${rule}`));
    expect(withChart(api, { 'slips.yaml': slips }).findings()).toEqual([]);
  });

  test('a rule that names a namespace may mean that of a release', () => {
    const objects = [rayCluster('demo'), policy('demo', DEMO, { ingress: [{ from: [inNamespace('ml')] }] })];
    const check = (settings: object) =>
      withChart(objects, {
        '.jobnet.yaml': { environments: { prod: { charts: [{ path: 'chart', ...settings }] } } },
      }).findings();
    expect(check({})).toEqual([]);
    expect(check({ namespace: 'ml' })).toEqual([]);
    expect(check({ namespace: 'other' })).toEqual(['error job-traffic-blocked']);
  });
});

describe('edits', () => {
  const start = {
    ...overlays([rayCluster('demo')], {
      dev: { namePrefix: 'a-' },
      prod: { namespace: 'ml', resources: ['../base', 'deny.yaml'] },
    }),
    'prod/deny.yaml': defaultDeny(),
  };

  test('leave the objects that did not change as they are', () => {
    const files = analyse(start);
    const all = () => [...resourcesOf(files, 'dev'), ...resourcesOf(files, 'prod')];
    const before = all();
    files.write('prod/deny.yaml', allowDemo);
    expect(
      all()
        .filter((resource) => !before.includes(resource))
        .map(({ kind }) => kind),
    ).toEqual(['NetworkPolicy']);
  });

  test('in any order give what a fresh analysis gives', () => {
    const steps: [string, string | object | undefined][] = [
      ['prod/kustomization.yaml', { resources: ['../base', 'deny.yaml', 'allow.yaml'] }],
      ['prod/allow.yaml', allowDemo],
      ['prod/kustomization.yaml', { resources: ['../base'] }],
      ['all/kustomization.yaml', { resources: ['../dev', '../prod'] }],
      ['prod/allow.yaml', undefined],
      ['base/kustomization.yaml', undefined],
      ['.jobnet.yaml', { environments: { mine: { manifests: ['prod/'] } } }],
      ['base/kustomization.yaml', 'resources: [all.yaml\n'],
      ['.jobnet.yaml', undefined],
      ['all/kustomization.yaml', undefined],
      ['dev/kustomization.yaml', undefined],
      ['prod/kustomization.yaml', undefined],
      ['base/kustomization.yaml', undefined],
    ];
    const outcome = (files: Analysed) => [
      names(files),
      files.workspace.listFindings().map(({ at, message }) => `${at.file.path} ${at.start} ${message}`),
    ];
    const [edited, current] = [analyse(start), new Map<string, string | object>(Object.entries(start))];
    for (const [path, contents] of steps) {
      if (contents) edited.write(path, current.set(path, contents).get(path)!);
      else if (current.delete(path)) edited.workspace.removeFile(`${ROOT}/${path}`);
      expect(outcome(edited), path).toEqual(outcome(analyse(Object.fromEntries(current))));
    }
  });
});

test('environments that lack the same thing are named in the same order, whichever came first', () => {
  const overlay = { resources: ['../base'] };
  const files = analyse({ 'base/kustomization.yaml': { resources: ['gone.yaml'] }, 'b/kustomization.yaml': overlay });
  files.findings();
  files.write('a/kustomization.yaml', overlay);
  expect(files.finding('input-skipped').message).toMatch(/^Environments a and b are incomplete/);
});

test('the environment of an open file is checked before any other is predicted', () => {
  const { workspace } = analyse({
    ...overlays([rayCluster('demo')], { a: {}, b: { resources: ['../base', 'deny.yaml'] } }),
    'b/deny.yaml': defaultDeny(),
  });
  const predict = vi.spyOn(Registry.prototype, 'predict');
  runToEnd(workspace.findFirstFindingsIn([`${ROOT}/b/deny.yaml`]));
  const kinds = predict.mock.calls.map(([{ kind }]) => kind);
  predict.mockRestore();
  expect(kinds).toEqual(['RayCluster', 'NetworkPolicy']);
});

test('an edit in one overlay builds no other', () => {
  const files = analyse(overlays([rayCluster('demo')], { a: {}, b: {} }));
  const builds = () => files.workspace.listEnvironments().flatMap((each) => files.workspace.listInputs(each));
  const before = builds();
  files.write('b/kustomization.yaml', { resources: ['../base'], namePrefix: 'b-' });
  expect(builds().map((inputs, at) => inputs === before[at])).toEqual([true, false]);
});

import { describe, expect, test } from 'vitest';
import { toJson } from '../../../server/src/manifests/nodes';
import {
  allMarkers,
  application,
  causesOf,
  marker,
  REPOSITORY,
  resourcesOf,
  source,
  withoutNamespace,
} from '../../support/argo';
import { defaultDeny, deployment, namespace, object, policy, rayCluster, yaml } from '../../support/manifests';
import { analyse, ROOT, type Files } from '../../support/workspace';

const deploy = (from: string | object, files: Files, spec?: Record<string, unknown>) =>
  analyse({ 'argocd/app.yaml': application('app', from, { destination: { namespace: 'team' }, ...spec }), ...files });

describe('a directory', () => {
  const FILES = {
    'web/a.yaml': marker('a'),
    'web/b.json': JSON.stringify(marker('b')),
    'web/sub/c.yml': marker('c'),
    'web/sub/d-draft.yaml': marker('d'),
    'web/skipped.yaml': `# +argocd:skip-file-rendering\n${yaml(marker('skipped'))}`,
  };

  test.each([
    [{}, 'a b'],
    [{ recurse: true }, 'a b c d'],
    [{ recurse: true, exclude: '*-draft.yaml' }, 'a b c'],
    [{ recurse: true, include: '{a.yaml,sub/*}', exclude: 'sub/[c]*' }, 'a d'],
    [{ include: '*.y?ml' }, 'a'],
    [{ recurse: true, include: '**/*.yml' }, 'c'],
  ])('with %j deploys %s', (directory, names) => {
    const deployed = allMarkers(deploy(source('web', { directory }), FILES)).filter((id) => id.startsWith('team/'));
    expect(deployed).toEqual(names.split(' ').map((name) => `team/${name}`));
  });

  test('gives its namespace only to objects that write none', () => {
    const analysed = deploy('web', { 'web/all.yaml': [marker('a'), object('v1', 'ConfigMap', 'other/b')] });
    expect(allMarkers(analysed)).toEqual(['other/b', 'team/a']);
    expect(resourcesOf(analysed, 'ConfigMap').map(({ provenance }) => provenance)).toEqual(['file', 'file']);
  });

  test('follows a file that is added, and an edit of the Application', () => {
    const analysed = deploy('web', { 'web/a.yaml': marker('a') });
    expect(allMarkers(analysed)).toEqual(['team/a']);
    expect(allMarkers(analysed.write('web/b.yaml', marker('b')))).toEqual(['team/a', 'team/b']);
    expect(allMarkers(analysed.write('argocd/app.yaml', application('app', 'web')))).toEqual(['ml/a', 'ml/b']);
  });

  test('a fix lands in the folder, and clears the finding', () => {
    const analysed = deploy('web', {
      'web/ray.yaml': withoutNamespace(rayCluster('demo')),
      'web/deny.yaml': withoutNamespace(defaultDeny()),
    });
    expect(analysed.finding('job-traffic-blocked').severity).toBe('error');
    expect(analysed.fix('job-traffic-blocked').findings('error')).toEqual([]);
  });
});

describe('a Kustomize source', () => {
  const FILES = {
    'web/kustomization.yaml': { namePrefix: 'old-', commonLabels: { tier: 'web' }, resources: ['web.yaml'] },
    'web/web.yaml': withoutNamespace(deployment('web')),
    'extra/kustomization.yaml': { kind: 'Component', resources: ['extra.yaml'] },
    'extra/extra.yaml': marker('extra'),
  };
  const build = (kustomize: object, files: Files = {}) => deploy(source('web', { kustomize }), { ...FILES, ...files });
  const specOf = (kustomize: object) => resourcesOf(build(kustomize), 'Deployment')[0]!.root.get('spec');

  test('has its settings replaced, and not wrapped', () => {
    const analysed = build({ namePrefix: 'new-', namespace: 'own', components: ['../extra'] });
    expect(resourcesOf(analysed, 'Deployment')).toMatchObject([{ name: 'new-web', namespace: 'own' }]);
    expect(allMarkers(analysed)).toEqual(['own/new-extra']);
  });

  test.each([
    [{}, true, true],
    [{ labelWithoutSelector: true }, false, false],
    [{ labelWithoutSelector: true, labelIncludeTemplates: true }, false, true],
  ])('commonLabels with %j', (options, inSelector, inTemplate) => {
    const spec = specOf({ commonLabels: { by: '$ARGOCD_APP_NAME' }, ...options });
    const labels = (has: boolean) => ({ app: 'web', tier: 'web', ...(has && { by: 'app' }) });
    expect(spec.get('selector', 'matchLabels').json()).toEqual(labels(inSelector));
    expect(spec.get('template', 'metadata', 'labels').json()).toEqual(labels(inTemplate));
  });

  test('takes images, replicas and patches', () => {
    const spec = specOf({
      images: ['example.com/app=example.com/other:2'],
      replicas: [{ name: 'web', count: 3 }],
      patches: [{ target: { kind: 'Deployment' }, patch: '- op: add\n  path: /spec/paused\n  value: true\n' }],
    });
    expect(spec.json()).toMatchObject({
      replicas: 3,
      paused: true,
      template: { spec: { containers: [{ image: 'example.com/other:2' }] } },
    });
  });

  test('may pass over a missing component', () => {
    expect(causesOf(build({ components: ['../gone'], ignoreMissingComponents: true }))).toEqual([]);
    expect(causesOf(build({ components: ['../gone'] }))).toEqual([expect.stringContaining('../gone')]);
  });

  test('is overridden by .argocd-source files', () => {
    const analysed = build(
      { namePrefix: 'a-', nameSuffix: '-a' },
      {
        'web/.argocd-source.yaml': { kustomize: { namePrefix: 'b-', namespace: 'b' } },
        'web/.argocd-source-app.yaml': { kustomize: { namespace: 'c' } },
        'web/.argocd-source-other.yaml': { kustomize: { namespace: 'd' } },
      },
    );
    expect(resourcesOf(analysed, 'Deployment')).toMatchObject([{ name: 'b-web-a', namespace: 'c' }]);
  });

  test('is found beside options of another tool that are all empty', () => {
    const analysed = deploy(source('web', { directory: { recurse: false, jsonnet: {} } }), FILES);
    expect(resourcesOf(analysed, 'Deployment')).toMatchObject([{ name: 'old-web', namespace: 'team' }]);
  });
});

describe('a Helm source', () => {
  const FILES = {
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' },
    'chart/values-prod.yaml': { a: 1 },
    'envs/prod/a.yaml': { a: 2 },
    'envs/prod/b.yaml': { a: 3 },
  };
  const releasesOf = (from: object) =>
    deploy(from, FILES)
      .workspace.listReleases()
      .map(({ values, ...rest }) => ({
        ...rest,
        values: values.map((each) => (typeof each === 'string' ? each.slice(ROOT.length + 1) : toJson(each))),
      }));

  test('is released under the name of the Application, and nowhere else', () => {
    expect(releasesOf(source('chart'))).toMatchObject([
      { chart: `${ROOT}/chart`, name: 'app', namespace: 'team', values: [] },
    ]);
  });

  test('takes files, then inline values, then parameters', () => {
    const helm = {
      releaseName: 'own',
      valueFiles: ['values-prod.yaml', '/envs/prod/a.yaml', 'gone.yaml'],
      ignoreMissingValueFiles: true,
      values: 'b: no\n',
      parameters: [
        { name: 'c.d', value: '1' },
        { name: 'e', value: 'true', forceString: true },
        { name: 'f', value: '$ARGOCD_APP_NAMESPACE' },
      ],
    };
    expect(releasesOf(source('chart', { helm }))).toMatchObject([
      {
        name: 'own',
        values: ['chart/values-prod.yaml', 'envs/prod/a.yaml', { b: false }, { c: { d: 1 }, e: 'true', f: 'team' }],
      },
    ]);
  });

  test('drops "values" beside "valuesObject"', () => {
    const helm = { values: 'a: 1', valuesObject: { b: false } };
    expect(releasesOf(source('chart', { helm }))[0]?.values).toEqual([{ b: false }]);
  });

  test('takes values from a source with a ref', () => {
    const helm = { valueFiles: ['$values/envs/prod/*.yaml'] };
    const releases = releasesOf([source('chart', { helm }), { repoURL: REPOSITORY, ref: 'values' }]);
    expect(releases[0]?.values).toEqual(['envs/prod/a.yaml', 'envs/prod/b.yaml']);
  });

  test.each([
    ['https://charts.example.com/', 'ray', 'https://charts.example.com'],
    ['registry.example.com/charts', 'ray', 'oci://registry.example.com/charts'],
    ['oci://registry.example.com/charts/ray', undefined, 'oci://registry.example.com/charts'],
  ])('in %s is remote', (repoURL, chart, url) => {
    const { workspace } = deploy({ repoURL, chart, targetRevision: '1.2.3' }, {});
    expect(workspace.listRemotes()).toEqual([{ kind: 'chart', url, name: 'ray', version: '1.2.3' }]);
  });
});

test('of several sources the last wins, and one that fails leaves the others', () => {
  const analysed = deploy([source('a'), source('b', { plugin: {} }), source('c')], {
    'a/all.yaml': [marker('one'), marker('both')],
    'b/input.yaml': { any: 'thing' },
    'c/all.yaml': marker('both'),
  });
  expect(
    resourcesOf(analysed, 'ConfigMap')
      .map(({ name, file }) => `${name} ${file.path}`)
      .sort(),
  ).toEqual([`both ${ROOT}/c/all.yaml`, `one ${ROOT}/a/all.yaml`]);
  expect(causesOf(analysed)).toEqual(['JobNet does not run the plugins of Argo CD']);
});

describe('the namespace of the destination', () => {
  const FILES = { 'web/policy.yaml': withoutNamespace(policy('any', {})) };
  const managedNamespaceMetadata = { labels: { tier: 'ml' } };
  const syncOptions = ['CreateNamespace=true'];
  const labelsWith = (syncPolicy: object, files: Files = {}) =>
    resourcesOf(deploy('web', { ...FILES, ...files }, { syncPolicy }), 'Namespace').map(({ name, root }) => [
      name,
      root.get('metadata', 'labels').json(),
    ]);

  test('has the managed labels only with CreateNamespace', () => {
    expect(labelsWith({ syncOptions, managedNamespaceMetadata })).toEqual([['team', { tier: 'ml' }]]);
    expect(labelsWith({ managedNamespaceMetadata })).toEqual([]);
    expect(labelsWith({ syncOptions })).toEqual([]);
  });

  test('is overridden by a manifest', () => {
    const files = { 'web/namespace.yaml': namespace('team', { tier: 'own' }) };
    expect(labelsWith({ syncOptions, managedNamespaceMetadata }, files)).toEqual([['team', { tier: 'own' }]]);
  });
});

test.each([
  [source('gone'), '"gone" does not exist or is empty'],
  [source('../outside'), '"../outside" leaves the repository'],
  [source('apps/${STAGE}'), '"path" has yet to be filled in'],
  [source('web', { directory: { jsonnet: { libs: ['vendor'] } } }), 'JobNet does not run Jsonnet'],
  [source('web', { helm: { releaseName: 'a' } }), '"web" is no folder with a Chart.yaml'],
  [source('web', { kustomize: { namePrefix: 'a' } }), '"web" is no folder with a kustomization'],
  [source('web', { helm: { releaseName: 'a' }, kustomize: { namePrefix: 'a' } }), 'has both'],
  [source('chart', { helm: { valueFiles: ['gone.yaml'] } }), '"gone.yaml" does not exist'],
  [source('chart', { helm: { valueFiles: ['../../x.yaml'] } }), 'leaves the repository'],
  [source('chart', { helm: { values: 'a: [' } }), 'not valid YAML'],
  [
    source('web', { repoURL: 'https://me:hunter2@git.example.com/other.git' }),
    '"https://***@git.example.com/other.git" is remote',
  ],
  [{ path: 'web' }, 'no "repoURL"'],
  [[], 'no source'],
])('%j is a gap', (from, cause) => {
  const analysed = deploy(from, {
    '.git/config': `[remote "origin"]\n  url = ${REPOSITORY}\n`,
    'web/a.yaml': marker('a'),
    'chart/Chart.yaml': { name: 'web' },
  });
  expect(causesOf(analysed)).toContainEqual(expect.stringContaining(cause));
  expect(analysed.findings()).toEqual([]);
});

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { Workspace } from '../../server/src/analysis/workspace';
import { cluster, configMap, fluxSource, helmRelease, kustomization, OWN_SOURCE, secret } from '../support/flux';
import { temporaryFolder } from '../support/folder';
import { analyseCharts, chartFiles } from '../support/helm';
import { deployment, namespace, policy, yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import { analyse, type Files } from '../support/workspace';

const resourcesIn = (workspace: Workspace, kind: string) =>
  workspace
    .listEnvironments()
    .flatMap((environment) => environment.listSubjects().map(({ resource }) => resource))
    .filter((resource) => resource.kind === kind);
const gapsOf = (workspace: Workspace) =>
  workspace.listBuildGapsIn(workspace.listEnvironments()).map(({ kind, cause }) => `${kind}: ${cause}`);

describeWithPrograms('a Flux Kustomization', ['kustomize'], ({ kustomize }) => {
  test('builds what kustomize builds from the edited kustomization', () => {
    const patch = (value: string) => ({
      target: { kind: 'NetworkPolicy' },
      patch: yaml([{ op: 'add', path: '/spec/podSelector/matchLabels/tier', value }]),
    });
    const files = {
      'apps/all.yaml': [deployment('api'), policy('api', { app: 'api' })],
      'extra/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        labels: [{ pairs: { extra: 'a' }, includeSelectors: true }],
      },
    };
    const own = { resources: ['all.yaml'], namespace: 'dev', namePrefix: 'dev-', patches: [patch('dev')] };
    const added = { nameSuffix: '-1', components: ['../extra'], images: [{ name: 'example.com/app', newTag: '2' }] };
    const edited = { ...own, ...added, namespace: 'prod', patches: [patch('dev'), patch('prod')] };
    const cwd = temporaryFolder({ ...files, 'apps/kustomization.yaml': edited });
    const text = execFileSync(kustomize, ['build', 'apps'], { cwd, encoding: 'utf8', stdio: 'pipe' });

    const entry = kustomization('apps', './apps', { ...added, targetNamespace: 'prod', patches: [patch('prod')] });
    const { workspace } = analyse({ ...cluster([entry]), ...files, 'apps/kustomization.yaml': own });

    const built = ['Deployment', 'NetworkPolicy'].flatMap((kind) => resourcesIn(workspace, kind));
    expect(built.map(({ root }) => root.json())).toEqual(parseAllDocuments(text).map((each) => each.toJS()));
  });
});

const CHART = chartFiles('charts/echo', {
  'values.yaml': { own: 'default', nested: { kept: 1 } },
  'templates/echo.yaml': `apiVersion: example.com/v1
kind: Echo
metadata:
  name: {{ .Release.Name }}
values: {{ toJson .Values }}
text: {{ tpl (.Values.text | default "") . | quote }}
{{- if .Values.strict }}{{ required "a password is needed" .Values.password }}{{ end }}
`,
});
const LOCAL = { chart: './charts/echo', sourceRef: { ...OWN_SOURCE, namespace: 'flux-system' } };

async function release(spec: object, beside: object[] = [], files: Files = {}) {
  const entry = helmRelease('ml/echo', { chart: { spec: LOCAL }, ...spec });
  const workspace = await analyseCharts({ ...cluster([entry, ...beside]), ...CHART, ...files });
  const [echo] = resourcesIn(workspace, 'Echo');
  return { workspace, echo, values: () => echo.root.get('values').json(), gaps: gapsOf(workspace) };
}

const from = (kind: string, name: string, more: object = {}) => ({ kind, name, ...more });

describeWithPrograms('a HelmRelease', ['helm'], () => {
  test.each([
    [{}, 'ml/echo'],
    [{ targetNamespace: 'vision' }, 'vision/vision-echo'],
    [{ targetNamespace: 'vision', releaseName: 'own' }, 'vision/own'],
    [{ targetNamespace: 'a'.repeat(50) }, expect.stringMatching(/\/a{40}-[\da-f]{12}$/)],
  ])('is named after %j', async (spec, id) => {
    const { echo } = await release(spec);
    expect(`${echo.namespace}/${echo.name}`).toEqual(id);
  });

  test('merges its values over those that it refers to', async () => {
    const maps = [
      configMap('ml/a', { 'values.yaml': 'a: 1\nb: 1\nc: 1\nlist: [1, 2]\nnested: {more: 1}\n' }),
      configMap('ml/b', { other: 'b: 2\nc: 2\nlist: [3]\n', count: '7' }),
    ];
    const valuesFrom = [
      from('ConfigMap', 'a'),
      from('ConfigMap', 'b', { valuesKey: 'other' }),
      from('ConfigMap', 'b', { valuesKey: 'count', targetPath: 'nested.count' }),
      from('ConfigMap', 'b', { valuesKey: 'gone', optional: true }),
    ];
    const { values, gaps } = await release({ valuesFrom, values: { c: 3, own: null } }, maps);
    expect([values(), gaps]).toEqual([{ a: 1, b: 2, c: 3, list: [3], nested: { kept: 1, more: 1, count: 7 } }, []]);
  });

  test('reads the ConfigMap of a generator, with variables filled in', async () => {
    const spec = { chart: { spec: LOCAL }, valuesFrom: [from('ConfigMap', 'made')] };
    const fieldSpecs = [{ kind: 'HelmRelease', path: 'spec/valuesFrom/name' }];
    const workspace = await analyseCharts({
      ...cluster([kustomization('apps', './apps', { postBuild: { substitute: { OWN: 'filled' } } })]),
      ...CHART,
      'apps/kustomization.yaml': {
        namespace: 'ml',
        resources: ['release.yaml'],
        configMapGenerator: [{ name: 'made', files: ['values.yaml=own.yaml'] }],
        configurations: ['names.yaml'],
      },
      'apps/names.yaml': { nameReference: [{ kind: 'ConfigMap', version: 'v1', fieldSpecs }] },
      'apps/release.yaml': helmRelease('echo', spec),
      'apps/own.yaml': '# Ours.\n---\nown: ${OWN}\nswitch: off\n',
    });
    const values = resourcesIn(workspace, 'Echo').map(({ root }) => root.get('values').json());
    expect([values, gapsOf(workspace)]).toEqual([[{ own: 'filled', switch: false, nested: { kept: 1 } }], []]);
  });

  test('replaces the defaults with its values files', async () => {
    const chart = { spec: { ...LOCAL, valuesFiles: ['prod.yaml', 'gone.yaml'], ignoreMissingValuesFiles: true } };
    expect((await release({ chart }, [], { 'prod.yaml': 'prod: true' })).values()).toEqual({ prod: true });
  });

  test('hands on a template in a value', async () => {
    const { echo } = await release({ values: { text: '{{ .Release.Name }}-head' } });
    expect(echo.root.get('text').text()).toBe('echo-head');
  });

  test('never reads a Secret, and says what it lacks', async () => {
    const valuesFrom = [
      from('Secret', 'own', { valuesKey: 'password', targetPath: 'password' }),
      from('Secret', 'own'),
      from('ConfigMap', 'gone', { optional: true }),
    ];
    const own = secret('ml/own', { password: 'hunter2', 'values.yaml': 'token: hunter2' });
    const { values, gaps } = await release({ valuesFrom }, [own]);
    expect(values()).toEqual({ own: 'default', nested: { kept: 1 }, password: '‹password of Secret own›' });
    expect(gaps).toEqual([
      'unsupported: the values in Secret "own" are secret, and JobNet does not read them',
      'unsupported: the values in ConfigMap "gone" are in no file',
    ]);
  });

  test('fails for a value that the chart requires, unless that may be in a Secret', async () => {
    const kindsOf = async (spec: object) =>
      (await release({ values: { strict: true }, ...spec })).gaps.map((gap) => gap.split(':')[0]);
    expect(await kindsOf({})).toEqual(['failed']);
    expect(await kindsOf({ valuesFrom: [from('Secret', 'gone')] })).toEqual(['unsupported', 'unsupported']);
  });

  test('is patched by its post-renderers in order, and then labelled', async () => {
    const renderer = (op: string, value: string) => ({
      kustomize: { patches: [{ target: { kind: 'Echo' }, patch: yaml([{ op, path: '/added', value }]) }] },
    });
    const postRenderers = [renderer('add', 'first'), renderer('replace', 'second')];
    const { echo } = await release({ postRenderers, commonMetadata: { labels: { team: 'ml' } } });
    expect(echo.root.json()).toMatchObject({ added: 'second', metadata: { labels: { team: 'ml' } } });
    expect(echo.namespace).toBe('ml');
  });

  test('creates its namespace, unless a file does', async () => {
    const labelsOf = async (beside: object[]) =>
      resourcesIn((await release({ install: { createNamespace: true } }, beside)).workspace, 'Namespace').map(
        ({ root }) => root.get('metadata', 'labels', 'name').text(),
      );
    expect([await labelsOf([]), await labelsOf([namespace('ml')])]).toEqual([['ml'], [undefined]]);
  });

  test('may take its chart from a HelmChart', async () => {
    const spec = { chart: undefined, chartRef: from('HelmChart', 'shared', { namespace: 'flux-system' }) };
    expect((await release(spec, [fluxSource('HelmChart', 'shared', LOCAL)])).echo.name).toBe('echo');
  });
});

test.each([
  [
    fluxSource('HelmRepository', 'ml/charts', { url: 'https://charts.example.com/' }),
    { chart: { spec: { chart: 'echo', version: '1.x', sourceRef: from('HelmRepository', 'charts') } } },
    { url: 'https://charts.example.com', version: '1.x' },
  ],
  [
    fluxSource('OCIRepository', 'ml/charts', { url: 'oci://registry.example.com/charts/echo', ref: { tag: '1.2.3' } }),
    { chartRef: from('OCIRepository', 'charts') },
    { url: 'oci://registry.example.com/charts', version: '1.2.3' },
  ],
])('a chart in a $kind is there to be fetched, and is missed only in its namespace', (source, spec, remote) => {
  const { workspace } = analyse(cluster([source, helmRelease('ml/echo', { ...spec, targetNamespace: 'vision' })]));
  expect(workspace.listRemotes()).toEqual([{ kind: 'chart', name: 'echo', ...remote }]);
  expect(workspace.listBuildGapsIn(workspace.listEnvironments())).toMatchObject([
    { kind: 'remote', namespace: 'vision' },
  ]);
});

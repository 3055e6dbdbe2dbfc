import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { renderCharts } from '../../server/src/sources/charts';
import { loadWorkspace } from '../../server/src/sources/load';
import { jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { analyseCharts, chartFiles } from '../support/helm';
import { defaultDeny, rayCluster } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';

const TEMPLATES = {
  'values.yaml': { a: 'chart', b: 'chart', c: 'chart' },
  'templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }}-bare }
data: {{ toJson .Values }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-placed
  namespace: {{ .Release.Namespace }}
  annotations: { helm.sh/hook: pre-install }
data:
  served: "{{ .Capabilities.APIVersions.Has "ray.io/v1" }}"
  old: "{{ semverCompare "<1.25" .Capabilities.KubeVersion.Version }}"
`,
  'crds/gate.yaml': {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'g' },
  },
};
const FILES = {
  ...chartFiles('base/charts/app', TEMPLATES),
  ...chartFiles('base/vendor/app-1.0.0/app', { ...TEMPLATES, 'values.yaml': { a: 'vendor' } }),
  'base/file.yaml': { a: 'file', b: 'file', e: 'file' },
  'base/more.yaml': { a: 'more' },
};
const valuesInline = { a: 'inline', b: 'inline', d: 'inline' };
const chart = (fields: object) => ({ helmCharts: [{ name: 'app', ...fields }] });
const byName = (objects: unknown[]) =>
  Object.fromEntries((objects as { metadata: { name: string } }[]).map((each) => [each.metadata.name, each]));

describeWithPrograms('helmCharts', ['helm', 'kustomize'], () => {
  test.for<[string, object, object?]>([
    ['the defaults', chart({})],
    [
      'inline values over the file',
      chart({ valuesFile: 'file.yaml', valuesInline, additionalValuesFiles: ['more.yaml'] }),
    ],
    ['an inline null', chart({ valuesInline: { c: null, d: 'inline' } })],
    ['the file over inline values', chart({ valuesInline, valuesMerge: 'merge' })],
    ['inline values alone', chart({ valuesFile: 'file.yaml', valuesInline, valuesMerge: 'replace' })],
    ['definitions and no hooks', chart({ includeCRDs: true, skipHooks: true, nameTemplate: 'named' })],
    [
      'capabilities',
      chart({ apiVersions: ['ray.io/v1'], kubeVersion: '1.24.0', namespace: 'own' }),
      { namespace: 'top' },
    ],
    [
      'the namespace of an overlay, and its changes',
      chart({}),
      { namespace: 'top', namePrefix: 'x-', commonLabels: { a: 'b' } },
    ],
    [
      'a chart that was pulled before',
      {
        ...chart({ repo: 'http://127.0.0.1:1', version: '1.0.0' }),
        namespace: 'base',
        helmGlobals: { chartHome: 'vendor' },
      },
      { namespace: 'top' },
    ],
    [
      'the older field',
      { helmChartInflationGenerator: [{ chartName: 'app', releaseName: 'old', values: 'file.yaml' }] },
    ],
    [
      'the generator',
      { generators: ['{ apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: { name: g }, name: app }'] },
      { namespace: 'top' },
    ],
  ])('gives what Kustomize gives for %s', async ([, base, top]) => {
    const folder = temporaryFolder({
      ...FILES,
      'base/kustomization.yaml': base,
      'top/kustomization.yaml': { resources: ['../base'], ...top },
    });
    const output = execFileSync('kustomize', ['build', '--enable-helm', `${folder}/top`], {
      encoding: 'utf8',
      env: { ...process.env, KUBECONFIG: `${folder}/no-cluster` },
    });
    const workspace = loadWorkspace([`${folder}/top`], folder);
    await renderCharts(workspace);
    const built = workspace
      .listEnvironments()
      .flatMap((each) => each.listSubjects().map(({ resource }) => resource.root.json()));
    expect(byName(built)).toEqual(byName(parseAllDocuments(output).map((document) => document.toJS())));
  });

  test('renders equal values once, and still knows where each overlay writes them', async () => {
    const overlay = (valuesInline: object) => ({
      ...chart({ valuesInline }),
      helmGlobals: { chartHome: '../base/charts' },
    });
    const workspace = await analyseCharts({
      ...chartFiles('base/charts/app', TEMPLATES),
      'dev/kustomization.yaml': overlay({ a: 'x', b: 'y' }),
      'prod/kustomization.yaml': overlay({ b: 'y', a: 'x' }),
    });
    expect(workspace.listReleases()).toHaveLength(1);
    const origins = workspace.listEnvironments().flatMap((environment) =>
      environment.listSubjects().flatMap(({ resource: { root, file } }) => {
        const value = root.get('data', 'a');
        return value.exists ? file.template!.findOrigin(value.span)?.file.path.split('/').at(-2) : [];
      }),
    );
    expect(origins).toEqual(['dev', 'prod']);
  });

  test('asks for a chart that is not at home, and pulls nothing', async () => {
    const repo = 'https://charts.example';
    const workspace = await analyseCharts({ 'kustomization.yaml': chart({ repo, version: '2.1.0' }) });
    expect(workspace.listRemotes()).toEqual([{ kind: 'chart', url: repo, name: 'app', version: '2.1.0' }]);
    expect(workspace.listBuildGapsIn(workspace.listEnvironments())).toMatchObject([{ kind: 'remote' }]);
  });

  test('takes the default environment from its chart, and gets its policies beside the kustomization', async () => {
    const files = {
      ...chartFiles('charts/app', { 'templates/job.yaml': rayCluster('demo') }),
      'prod/deny.yaml': defaultDeny(),
      'prod/kustomization.yaml': { ...chart({}), resources: ['deny.yaml'], helmGlobals: { chartHome: '../charts' } },
    };
    expect((await analyseCharts(files)).listEnvironments().map(({ name }) => name)).toEqual(['workspace', 'prod']);
    const folder = temporaryFolder(files);
    expect(jobnet(folder, ['check']).status).toBe(1);
    jobnet(folder, ['generate', '--write']);
    expect(readFileSync(`${folder}/prod/kustomization.yaml`, 'utf8')).toMatch(/deny.yaml\n +- \S+yaml/);
    expect(jobnet(folder, ['check']).status).toBe(0);
  });
});

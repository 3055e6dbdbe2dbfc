import { expect, test } from 'vitest';
import { runTemplate } from '../../server/src/gitops/argo/go-template/evaluate';
import { parseTemplate } from '../../server/src/gitops/argo/go-template/parse';
import { renderRelease } from '../../server/src/sources/helm';
import { loadWorkspace } from '../../server/src/sources/load';
import { application, applicationSet, causesOf, list, marker, markersOf, resourcesOf, source } from '../support/argo';
import { temporaryFolder } from '../support/folder';
import { yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

const chart = (name: string) => ({ apiVersion: 'v2', name, version: '1.0.0' });

/** A release may yield Applications that ask for more releases. */
async function deploy(files: Files) {
  const folder = temporaryFolder(files);
  const workspace = loadWorkspace([folder], folder);
  const isWaiting = () =>
    workspace.listBuildGapsIn(workspace.listEnvironments()).some(({ kind }) => kind === 'pending');
  while (isWaiting())
    for (const each of workspace.listReleases()) workspace.setRendering(each, await renderRelease(each));
  return { workspace };
}

test('Jsonnet beside plain manifests is a gap, unless it is excluded', async () => {
  const causesWith = async (directory: object) => {
    const files = { 'app.yaml': application('a', source('web', { directory })), 'web/x.yaml': marker('x') };
    return causesOf(await deploy({ ...files, 'web/more.jsonnet': '{}' }));
  };
  expect(await causesWith({})).toEqual(['JobNet does not run Jsonnet']);
  expect(await causesWith({ exclude: '*.jsonnet' })).toEqual([]);
});

describeWithPrograms('Argo CD with Helm', ['helm'], () => {
  const FILES = {
    'apps/Chart.yaml': chart('apps'),
    'apps/values.yaml': { stage: 'none', teams: ['a'] },
    'apps/templates/apps.yaml': `{{- range .Values.teams }}\n---\n${yaml(
      application(
        'web-{{ . }}',
        source('web', { helm: { parameters: [{ name: 'stage', value: '{{ $.Values.stage }}' }] } }),
        {
          destination: { namespace: '{{ . }}' },
        },
      ),
    )}{{- end }}\n`,
    'web/Chart.yaml': chart('web'),
    'web/templates/x.yaml': marker('{{ .Release.Name }}-{{ .Values.stage }}'),
  };

  test('a chart of Applications is a cluster by itself', async () => {
    expect(markersOf(await deploy(FILES))).toEqual({ apps: ['a/web-a-none'] });
  });

  test('each root that deploys a chart of Applications is a cluster', async () => {
    const root = (valuesObject: object) => application('root', source('apps', { helm: { valuesObject } }));
    const roots = { 'dev.yaml': root({ stage: 'dev' }), 'prod.yaml': root({ stage: 'prod', teams: ['a', 'b'] }) };
    expect(markersOf(await deploy({ ...FILES, ...roots }))).toEqual({
      'dev.yaml': ['a/web-a-dev'],
      'prod.yaml': ['a/web-a-prod', 'b/web-b-prod'],
    });
  });

  test('Go templates give what they give in Helm, which has the same engine and functions', async () => {
    const values = { name: ' Team_A ', path: 'a/b/c', zones: ['x', 'y'], map: { b: '2', a: 'no' }, off: false, n: 3 };
    const templates = [
      ...['a/b/', '/a', 'a', '/', '', 'a/../b/c'].map((path) => `{{ base "${path}" }} {{ dir "${path}" }}`),
      '{{ trim .name | upper | trunc 3 }} {{ trunc -2 .path }} {{ trunc 9 .path }} {{ trunc -9 .path }}',
      '{{ or .off .gone "z" }} {{ and .n .path }} {{ and .n .off }} {{ not .gone }} {{ "p" | or .off }}',
      '{{ coalesce .gone "" .n }} {{ empty .map }} {{ empty list }} {{ default 1 .off }} {{ eq .gone "x" }}',
      '{{ quote .gone .n .path }} {{ squote .off }} {{ cat .path .gone .n }} {{ print .path "x" }} {{ toString .n }}',
      '{{ rest .zones | join "," }} {{ initial .zones | first }} {{ len .map }} {{ len "é" }} {{ lt 1 (len .zones) }}',
      '{{ index .zones (sub (len .zones) 1) }} {{ add 1 2 }} {{ (dict "k" .path).k }} {{ toJson .zones }}',
      '{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ $x }}{{ end }}{{ $x }}{{ with $y := .path }}{{ $y }}{{ . }}{{ end }}',
      '{{ range $i, $z := .zones -}}\n  {{ $i }}{{ $z }}{{ . }}\n{{- end }} {{ range $z := .map }}{{ $z }}{{ end }}',
      '{{ with .gone }}a{{ else with .path }}{{ . }}{{ end }} {{-3}} {{ toYaml .map | indent 1 }}',
      '{{ contains "/b" .path }} {{ hasSuffix "c" .path }} {{ replace "/" "$&" .path }} {{ trimSuffix "" .path }}',
    ];
    const { workspace } = await deploy({
      'Chart.yaml': chart('engine'),
      'values.yaml': { values, templates },
      'templates/_run.tpl': templates.map((text, at) => `{{ define "t${at}" }}${text}{{ end }}`).join(''),
      'templates/x.yaml': `${yaml(marker('x'))}data:
{{- range $at, $_ := .Values.templates }}
  t{{ $at }}: {{ include (printf "t%d" $at) $.Values.values | toJson }}
{{- end }}`,
    });
    const data = resourcesOf({ workspace }, 'ConfigMap')[0]?.root.get('data');
    const options = { refusesMissingKeys: false, spend: () => {} };
    expect(templates.map((text) => runTemplate(parseTemplate(text), values, options))).toEqual(
      templates.map((_, at) => data?.get(`t${at}`).text()),
    );
  });

  test('a chart may hold an ApplicationSet, with its braces escaped', async () => {
    const set = applicationSet([list({ team: 'a' })], { name: 'app', path: 'plain', namespace: '{{`{{team}}`}}' });
    const files = { 'sets/Chart.yaml': chart('sets'), 'sets/templates/set.yaml': set, 'plain/x.yaml': marker('x') };
    expect(markersOf(await deploy(files))).toEqual({ sets: ['a/x'] });
  });
});

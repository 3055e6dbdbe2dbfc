import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { measureCoverage } from '../../server/src/analysis/coverage/coverage';
import type { Finding } from '../../server/src/analysis/findings/finding';
import { proveFixes } from '../../server/src/analysis/fixes/offers';
import { computeEditedTexts } from '../../server/src/analysis/splices';
import type { Workspace } from '../../server/src/analysis/workspace';
import { getShownLines } from '../../server/src/manifests/secrets/shown-text';
import type { Span } from '../../server/src/manifests/source-file';
import { renderCharts } from '../../server/src/sources/charts';
import { loadWorkspace } from '../../server/src/sources/load';
import { runToEnd } from '../../server/src/util/steps';
import { analyseCharts, chartFiles } from '../support/helm';
import { defaultDeny, deployment, policy, rayCluster, service, webhookConfiguration, yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

const SERVER = yaml(
  deployment('gate', { ports: [{ containerPort: 9443 }] }),
  service('gate', [{ port: 443, targetPort: 9443 }]),
  webhookConfiguration('gate'),
);
const HEAD = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: gate, namespace: ml }\n';
const withIngress = (ingress: string) => `${HEAD}spec:\n  podSelector: {}\n  ingress:\n${ingress}\n`;
const withLabels = (labels: string) => `${HEAD}spec:\n  podSelector:\n    matchLabels:\n${labels}\n  ingress: [{}]\n`;
const PORT = withIngress('    - ports:\n        - port: {{ .Values.port }}');
const RULES = 'rules:\n  - ports:\n      - port: 443 # the webhook\n';

const gate = (template: string, values: string, more: Files = {}) =>
  chartFiles('gate', {
    'templates/server.yaml': SERVER,
    'templates/policy.yaml': template,
    'values.yaml': values,
    ...more,
  });
const folderOf = (workspace: Workspace) => workspace.getRoot('').folder;
const problemsIn = (workspace: Workspace) =>
  workspace.listFindings().filter(({ severity }) => /error|warning/.test(severity));
const show = (workspace: Workspace, { file, start, end }: Span) =>
  `${file.path.slice(folderOf(workspace).length + 1)} ${file.text.slice(start, end)}`;
const objectsIn = (workspace: Workspace) =>
  workspace.listEnvironments().map((each) => each.listSubjects().map(({ resource }) => resource.root.json()));
const gapsIn = (workspace: Workspace) =>
  runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps.map(
    ({ cause, remedy }) => `${cause} ${remedy}`,
  );

/** Changes files without running Helm, and holds that Helm then gives the same objects. */
async function expectFollowed(workspace: Workspace, texts: ReadonlyMap<string, string>) {
  for (const [path, text] of texts) workspace.setFile(path, text);
  const followed = objectsIn(workspace);
  expect(workspace.describeBuildGaps()).toEqual([]);
  for (const [path, text] of texts) writeFileSync(path, text);
  const fresh = loadWorkspace([folderOf(workspace)], folderOf(workspace));
  await renderCharts(fresh);
  expect(followed).toEqual(objectsIn(fresh));
}

async function applyFirstFix(workspace: Workspace, finding: Finding) {
  const [fix] = proveFixes(workspace, finding);
  const texts = computeEditedTexts(fix.splices);
  await expectFollowed(workspace, texts);
  expect(problemsIn(workspace)).toEqual([]);
  return [...texts.values()].join();
}

describeWithPrograms('a value that a template copies', ['helm'], () => {
  test.for([
    ['a port', PORT, 'port: 443\n', '443', 'port: 9443\n'],
    [
      'a port behind with, a variable and functions',
      withIngress(
        '{{- with .Values.web }}\n{{- $port := .port }}\n    - ports:\n        - port: {{ $port | default 80 | int }}\n{{- end }}',
      ),
      'web: { port: 443 }\n',
      '443',
      'web: { port: 9443 }\n',
    ],
    [
      'an item of a range',
      withIngress('    - ports:\n{{- range .Values.ports }}\n        - port: {{ . }}\n{{- end }}'),
      'ports: [53, 443]\n',
      '443',
      'ports: [53, 9443]\n',
    ],
    ['rules', withIngress('    {{- toYaml .Values.rules | nindent 4 }}'), RULES, '443', RULES.replace('443', '9443')],
    [
      'rules after those of the template',
      withIngress(
        '    - ports:\n        - port: 53\n    {{- with .Values.rules }}\n    {{- toYaml . | nindent 4 }}\n    {{- end }}',
      ),
      RULES,
      '443',
      RULES.replace('443', '9443'),
    ],
    [
      'labels',
      withLabels('      {{- toYaml .Values.labels | nindent 6 }}'),
      'labels: { app: gatee }',
      'gatee',
      'labels: { app: gate }',
    ],
    [
      'labels in a range',
      withLabels('      {{- range $k, $v := .Values.labels }}\n      {{ $k }}: {{ $v | quote }}\n      {{- end }}'),
      'labels: { app: gatee }',
      'gatee',
      'labels: { app: gate }',
    ],
  ])('is reported and fixed in the values: %s', async ([, template, values, marked, fixed]) => {
    const workspace = await analyseCharts(gate(template, values));
    const [finding] = problemsIn(workspace);
    expect(show(workspace, finding.at)).toBe(`gate/values.yaml ${marked}`);
    expect(show(workspace, finding.related[0].at)).toMatch(/^gate\/templates\/policy.yaml .*\{\{/);
    expect(await applyFirstFix(workspace, finding)).toBe(fixed);
  });

  test('gains a rule in the values', async () => {
    const template = withIngress('    {{- toYaml .Values.rules | nindent 4 }}');
    const workspace = await analyseCharts(gate(template, RULES.replace('443', '53')));
    expect(await applyFirstFix(workspace, problemsIn(workspace)[0])).toMatch(/^rules:[^]*53 # the webhook[^]*9443/);
  });

  test.for<[string, Files]>([
    [
      'prod.yaml',
      {
        'prod.yaml': 'port: 443',
        '.jobnet.yaml': { environments: { prod: { charts: [{ path: 'gate', values: ['prod.yaml'] }] } } },
      },
    ],
    [
      'kustomization.yaml',
      {
        'kustomization.yaml': {
          helmGlobals: { chartHome: '.' },
          helmCharts: [{ name: 'gate', valuesInline: { port: 443 } }],
        },
      },
    ],
    [
      'app/values.yaml',
      chartFiles(
        'app',
        { 'values.yaml': { door: { port: 443 } } },
        { dependencies: [{ name: 'gate', alias: 'door', version: '1.0.0', repository: 'file://../gate' }] },
      ),
    ],
  ])('is reported and fixed where it is strongest: %s', async ([path, files]) => {
    const workspace = await analyseCharts({ ...gate(PORT, 'port: 9443\n'), ...files });
    const [finding] = problemsIn(workspace);
    expect(show(workspace, finding.at)).toBe(`${path} 443`);
    expect(await applyFirstFix(workspace, finding)).toContain('port: 9443');
  });

  test('changes in every template that copies it', async () => {
    const other = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: c }\ndata:\n  port: {{ .Values.port | quote }}\n';
    const workspace = await analyseCharts(gate(PORT, 'port: 443\n', { 'templates/other.yaml': other }));
    await expectFollowed(workspace, new Map([[`${folderOf(workspace)}/gate/values.yaml`, '# New.\nport: 8443\n']]));
  });

  test.for<[string, Files]>([
    ['a helper', { 'templates/_a.tpl': '{{ define "a" }}{{ .Values.port }}{{ end }}' }],
    ['a comparison', { 'templates/a.yaml': '{{ if eq (int .Values.port) 9443 }}{{ fail "no" }}{{ end }}' }],
    ['all values', { 'templates/a.yaml': '{{ $all := toJson .Values }}' }],
    ['a text', { 'templates/a.yaml': 'apiVersion: v1\nkind: A\nurl: a:{{ .Values.port }}' }],
    ['a value for tpl', { 'values.yaml': 'port: 443\nurl: "{{ .Values.port }}"\n' }],
  ])('is shown, and not edited, where %s uses it too', async ([, more]) => {
    const workspace = await analyseCharts(gate(PORT, 'port: 443\n', more));
    const [finding] = problemsIn(workspace);
    expect(show(workspace, finding.at)).toBe('gate/values.yaml 443');
    const edited = [...proveFixes(workspace, finding)].flatMap(({ splices }) => splices.map(({ file }) => file.path));
    expect(edited.filter((path) => path.endsWith('values.yaml'))).toEqual([]);
  });

  test.for([
    ['it is computed', PORT.replace('.Values.port', 'add .Values.port 1'), 'port: 442'],
    [
      'the other branch spells the same',
      withIngress(
        '{{- if .Values.use }}\n{{ toYaml .Values.rules | indent 4 }}\n{{- else }}\n    - ports:\n      - port: 443\n{{- end }}',
      ),
      RULES,
    ],
  ])('stays in the template if %s', async ([, template, values]) => {
    const workspace = await analyseCharts(gate(template, values));
    expect(show(workspace, problemsIn(workspace)[0].at)).toMatch(/^gate\/templates\/policy.yaml/);
  });

  test('is silenced by a comment in either place', async () => {
    const comment = ' # jobnet-ignore: service-port-in-policy, webhook-port-blocked\n';
    for (const files of [gate(PORT, `port: 443${comment}`), gate(PORT.trimEnd() + comment, 'port: 443')])
      expect((await analyseCharts(files)).listFindings().map(({ rule }) => rule)).not.toContain(
        'service-port-in-policy',
      );
  });
});

test('the lines of values are shown without their secrets', () => {
  const text = 'auth:\n  rootPassword: hunter2\n  privateKey: |\n    hunter3\n  port: 443\nrules:\n  - key: app\n';
  const shown = getShownLines({ file: { path: '/values.yaml', text }, start: 0, end: text.length });
  expect(shown).toBe(text.replace(/hunter\d|\|/g, (secret) => '*'.repeat(secret.length)));
});

describeWithPrograms('policies that a chart leaves out', ['helm'], () => {
  const guarded = (condition: string, ...objects: object[]) =>
    `{{- if ${condition} }}\n${yaml(...objects)}{{- end }}\n`;
  const OFF = 'policy: { enabled: false, mode: open }\nextra: { enabled: false }\n';

  test.for([
    [guarded('.Values.policy.enabled', defaultDeny()), 'policy.enabled to true'],
    [guarded('and .Values.policy.mode ((.Values.global).fence)', defaultDeny()), 'global.fence to true'],
    [guarded('eq .Values.policy.mode "strict"', defaultDeny()), 'policy.mode to "strict"'],
    [
      `{{ with .Values.policy }}{{ if not .enabled }}{{ else }}\n${yaml(defaultDeny())}{{ end }}{{ end }}`,
      'policy.enabled to true',
    ],
    [
      guarded('.Values.policy.enabled', defaultDeny()) +
        `{{ if .Values.extra.enabled }}\n---\n${yaml(deployment('extra'))}---\n${guarded('.Values.policy.enabled', defaultDeny())}{{ end }}`,
      'policy.enabled to true',
    ],
  ])('are a gap that names the value: %#', async ([template, setting]) => {
    expect(gapsIn(await analyseCharts(gate(template, OFF)))).toEqual([expect.stringContaining(`set ${setting}, or`)]);
  });

  test('are named by their alias in a dependency, and by the condition of one that is off', async () => {
    const dependency = (name: string, fields: object) => ({
      name,
      version: '1.0.0',
      repository: `file://../${name}`,
      ...fields,
    });
    const dependencies = [dependency('gate', { alias: 'door' }), dependency('fence', { condition: 'fenced' })];
    const workspace = await analyseCharts({
      ...chartFiles('app', { 'values.yaml': 'fenced: false' }, { dependencies }),
      ...chartFiles('fence', { 'templates/deny.yaml': defaultDeny() }),
      ...gate(guarded('.Values.policy.enabled', defaultDeny()), OFF),
    });
    expect(gapsIn(workspace)).toEqual(
      [/set fenced to true/, /set door.policy.enabled to true/].map((each) => expect.stringMatching(each)),
    );
  });

  test('weaken no finding, and are no gap once a release turns them off itself', async () => {
    const files = { ...gate(guarded('.Values.policy.enabled', defaultDeny()), OFF), 'deny.yaml': defaultDeny() };
    expect(problemsIn(await analyseCharts(files))).toMatchObject([{ severity: 'error', rule: 'webhook-port-blocked' }]);
    const environments = { prod: { charts: [{ path: 'gate', values: ['off.yaml'] }] } };
    expect(gapsIn(await analyseCharts({ ...files, 'off.yaml': OFF, '.jobnet.yaml': { environments } }))).toEqual([]);
  });

  test('a policy whose workload is left out is not taken for one that selects a Service', async () => {
    const labelled = service('api', [{ port: 80 }]);
    const objects = [
      deployment('api'),
      { ...labelled, metadata: { ...labelled.metadata, labels: { part: 'dashboard' } } },
      policy('dashboard', { part: 'dashboard' }, { ingress: [{}] }),
    ];
    const countWith = async (...more: object[]) =>
      problemsIn(await analyseCharts(chartFiles('app', { 'templates/all.yaml': [...objects, ...more] }))).length;
    expect([await countWith(), await countWith(policy('api', { app: 'api' }, { ingress: [{}] }))]).toEqual([1, 0]);
  });

  describe('because Helm does not know what the cluster serves', () => {
    const allow = {
      apiVersion: 'cilium.io/v2',
      kind: 'CiliumNetworkPolicy',
      metadata: { name: 'all', namespace: 'ml' },
      spec: { endpointSelector: {}, ingress: [{ fromEntities: ['all'] }] },
    };
    const files = chartFiles('ray', {
      'templates/job.yaml': [rayCluster('demo'), defaultDeny()],
      'templates/allow.yaml': guarded('.Capabilities.APIVersions.Has "cilium.io/v2"', allow),
    });

    test('raise no alarm, until the configuration says', async () => {
      const unknown = await analyseCharts(files);
      expect(problemsIn(unknown).map(({ rule }) => rule)).not.toContain('job-traffic-blocked');
      expect(gapsIn(unknown)).toContainEqual(expect.stringMatching(/serves cilium.io\/v2.*"apiVersions"/));
      const environments = { prod: { charts: [{ path: 'ray', apiVersions: ['cilium.io/v2'] }] } };
      expect(gapsIn(await analyseCharts({ ...files, '.jobnet.yaml': { environments } }))).toEqual([]);
    });
  });
});

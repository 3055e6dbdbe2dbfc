import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addDocument, appendItem, removeField, setField, type Edit } from '../../server/src/manifests/edits/edit';
import { toSplices } from '../../server/src/manifests/edits/splices';
import type { Field } from '../../server/src/manifests/field';
import { readManifests } from '../../server/src/manifests/read';
import { applySplices, toPosition, toVisibleSpan, type SourceFile } from '../../server/src/manifests/source-file';
import { followEdits } from '../../server/src/rendering/helm/follow-edits';
import { splitOutput } from '../../server/src/rendering/helm/output';
import { renderRelease } from '../../server/src/sources/helm';
import { runToEnd } from '../../server/src/util/steps';
import { temporaryFolder } from '../support/folder';
import { describeWithPrograms } from '../support/programs';

const CHART = 'apiVersion: v2\nname: gate\nversion: 1.0.0\n';
const VALUES = 'port: 80\nmetrics: true\nextra: [1, 2]\nlabels: { team: ml }\negress: [{ ports: [{ port: 53 }] }]\n';
const TEMPLATE = `{{- /* A comment with }} and
kind: NetworkPolicy
in it. */}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  ports:
    - port: 443
    {{- range .Values.extra }}
    - port: {{ . }}
      protocol: UDP
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "{{ .Release.Name }}-policy"
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      {{- toYaml .Values.labels | nindent 6 }}
      app: gate
  ingress:
    - ports:
        - port: 443
        - port: {{ .Values.port }}
        {{- if .Values.metrics }}
        - port: 8443
        {{- end }}
  egress:
  {{- if .Values.egress }}
  {{- toYaml .Values.egress | nindent 4 }}
  {{- else }}
    - ports:
      - port: 53
  {{- end }}
`;

function writeChart(files: Record<string, string>) {
  const chart = temporaryFolder({ 'Chart.yaml': CHART, 'values.yaml': VALUES, ...files });
  return { chart, name: 'gate', namespace: undefined, values: [] };
}

async function render(text = TEMPLATE) {
  const release = writeChart({ 'templates/all.yaml': text });
  const result = await renderRelease(release);
  if ('failure' in result) throw new Error(result.failure);
  const template = { path: `${release.chart}/templates/all.yaml`, text };
  const [file] = runToEnd(
    splitOutput(result.output, release, (path) => (path === template.path ? template : undefined)),
  );
  const objects = objectsOf(file);
  return { file, template, policy: objects.NetworkPolicy, service: objects.Service };
}

function objectsOf(file: SourceFile): Record<string, Field> {
  return Object.fromEntries(
    readManifests(file, { defaultNamespace: 'default' }).resources.map(({ kind, root }) => [kind, root]),
  );
}

function valuesOf(file: SourceFile) {
  return Object.fromEntries(Object.entries(objectsOf(file)).map(([kind, root]) => [kind, root.json()]));
}

function shown(field: Field) {
  const { file, start, end } = toVisibleSpan(field.span);
  return `${toPosition(file, start).line + 1} ${file.text.slice(start, end)}`;
}

function transferred(edit: Edit) {
  const splices = toSplices([edit])!.map((splice) => splice.file.template!.transfer(splice));
  return splices.every((splice) => splice !== undefined) ? applySplices(splices[0].file.text, splices) : undefined;
}

const portsOf = (policy: Field) => policy.get('spec', 'ingress', 0, 'ports');

describeWithPrograms('a rendered chart', ['helm'], () => {
  test.for(['\n', '\r\n'])('points at the template, with %j line ends', async (lineEnd) => {
    const { policy, service } = await render(TEMPLATE.replaceAll('\n', lineEnd));
    expect(
      portsOf(policy)
        .items()
        .map((port) => shown(port.get('port'))),
    ).toEqual(['28 443', '29 {{ .Values.port }}', '31 8443']);
    expect(shown(policy.get('metadata', 'name'))).toBe('19 "{{ .Release.Name }}-policy"');
    expect(shown(policy.get('spec', 'podSelector', 'matchLabels', 'team'))).toBe(
      '24 {{- toYaml .Values.labels | nindent 6 }}',
    );
    expect(shown(service.get('spec', 'ports', 0, 'port'))).toBe('10 443');
    expect([1, 2].map((at) => shown(service.get('spec', 'ports', at, 'protocol')))).toEqual(['13 UDP', '13 UDP']);
  });

  describe('takes an edit of literal text, and predicts what Helm makes of it', () => {
    test.for<[string, (policy: Field) => Edit, string, string]>([
      [
        'a value',
        (policy) => setField(portsOf(policy).get(0, 'port'), 9443),
        '        - port: 443',
        '        - port: 9443',
      ],
      ['a removal', (policy) => removeField(portsOf(policy).get(0)), '        - port: 443\n', ''],
      [
        'an entry after a computed value',
        (policy) => setField(portsOf(policy).get(1, 'protocol'), 'UDP'),
        '{{ .Values.port }}',
        '{{ .Values.port }}\n          protocol: UDP',
      ],
      [
        'an item, outside the condition on the last one',
        (policy) => appendItem(portsOf(policy), { port: 9443 }),
        '8443\n        {{- end }}',
        '8443\n        {{- end }}\n        - port: 9443',
      ],
    ])('%s', async ([, edit, before, after]) => {
      const { file, template, policy } = await render();
      const text = transferred(edit(policy))!;
      expect(text).toBe(TEMPLATE.replace(before, () => after));
      expect(valuesOf(followEdits(file, { ...template, text }))).toEqual(valuesOf((await render(text)).file));
    });
  });

  test('refuses an edit that is not certain', async () => {
    const { policy, service } = await render();
    const edits = {
      computed: setField(portsOf(policy).get(1, 'port'), 81),
      included: setField(policy.get('spec', 'podSelector', 'matchLabels', 'team'), 'other'),
      repeated: setField(service.get('spec', 'ports', 1, 'protocol'), 'TCP'),
      lookalikeOfAnotherBranch: setField(policy.get('spec', 'egress', 0, 'ports', 0, 'port'), 5353),
      acrossAnAction: removeField(policy.get('spec', 'ingress')),
      afterALoop: addDocument(service, { kind: 'Other' }),
      code: setField(portsOf(policy).get(0, 'port'), '{{ fail }}'),
    };
    expect(
      Object.entries(edits)
        .filter(([, edit]) => transferred(edit) !== undefined)
        .map(([name]) => name),
    ).toEqual([]);
  });

  test('keeps its lines right through an edit that only Helm could follow', async () => {
    const { file, template } = await render();
    const edited = followEdits(file, { ...template, text: `{{- $a := 1 }}\n{{- $b := 2 }}\n${TEMPLATE}` });
    expect(edited.text).toBe(file.text);
    expect(shown(portsOf(objectsOf(edited).NetworkPolicy).get(0, 'port'))).toBe('30 443');
  });

  test('does not carry over half of a move', async () => {
    const { file, template } = await render();
    const labels = '      {{- toYaml .Values.labels | nindent 6 }}\n      app: gate\n';
    const text = TEMPLATE.replace(labels, '').replace('  ingress:\n    - ports:\n', '$&      app: gate\n');
    expect(followEdits(file, { ...template, text }).text).toBe(file.text);
  });

  test('ignores a line added to a branch that is not taken', async () => {
    const { file, template } = await render(TEMPLATE.replace('.Values.metrics', '.Values.other'));
    const text = template.text.replace('8443\n', '8443\n        - port: 1\n');
    expect(followEdits(file, { ...template, text }).text).toBe(file.text);
  });
});

describeWithPrograms('running helm', ['helm'], () => {
  test('passes names and values files as they are', async () => {
    const release = writeChart({ 'templates/all.yaml': TEMPLATE, 'a, $(b).yaml': 'port: 81' });
    const result = await renderRelease({
      ...release,
      name: 'other',
      namespace: 'ml',
      values: [join(release.chart, 'a, $(b).yaml')],
    });
    expect(result).toEqual({ output: expect.stringMatching(/"other-policy"\n {2}namespace: ml[^]*port: 81/) });
  });

  test.for([
    [
      { 'Chart.yaml': `${CHART}dependencies: [{ name: redis, version: 1.0.0 }]` },
      /^it depends on redis, which "helm dependency build"/,
    ],
    [
      { 'templates/a.yaml': '{{ required "set a host" .Values.host }}' },
      /^helm says: .*templates\/a.yaml:1.*set a host$/,
    ],
  ] as const)('gives the cause of a failure', async ([files, cause]) => {
    expect(await renderRelease(writeChart(files))).toMatchObject({ failure: expect.stringMatching(cause) });
  });

  test.for([
    ['{{ fail (printf "%s is weak" .Values.password) }}', /^helm failed at .*a.yaml:1.*"helm template"/],
    ['{{ fail (printf "too weak: %s" .Values.password) }}', /a.yaml:1.*too weak: …$/],
    ['{{ range .Values.password }}{{ end }}', /a.yaml:1.*range can't iterate/],
    ['{{ b64enc "LEAK" 2 }}', /a.yaml:1.*wrong number of args for b64enc/],
    ['{{ .Values.db.password }}', /a.yaml:1.*\.Values\.db\.password: nil pointer/],
    ['a{{LEAK}}', /a.yaml:1.*a function is not defined/],
    ['*{{ .Values.password }}', /a.yaml: unknown anchor/],
    ['{{ .Values.password }}: x', /a.yaml: .*mapping values are not allowed/],
  ] as const)('quotes no value in the failure of %s', async ([value, cause]) => {
    const files = { 'values.yaml': 'password: LEAK\n', 'templates/a.yaml': `password: ${value}\nkind: Secret\n` };
    const result = await renderRelease(writeChart(files));
    expect(result).toEqual({ failure: expect.stringMatching(cause) });
    expect(JSON.stringify(result)).not.toContain('LEAK');
  });

  test('stops at the time limit, and when it is cancelled', async () => {
    const release = writeChart({
      'templates/a.yaml': '{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}',
    });
    expect(await renderRelease(release, { timeoutMs: 100 })).toEqual({ failure: 'helm took more than 0.1 seconds' });
    await expect(renderRelease(release, { signal: AbortSignal.timeout(10) })).rejects.toThrow();
  });
});

test('says when there is no helm', async () => {
  const release = writeChart({});
  vi.stubEnv('PATH', release.chart);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await renderRelease(release)).toEqual({ failure: 'helm is not on PATH', remedy: 'install-helm' });
});

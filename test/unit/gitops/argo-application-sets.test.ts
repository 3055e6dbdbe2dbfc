import { describe, expect, test } from 'vitest';
import { getText } from '../../../server/src/manifests/documents';
import {
  allMarkers,
  application,
  applicationSet,
  applicationSpec,
  causesOf,
  list,
  marker,
  markersOf,
  REPOSITORY,
  resourcesOf,
  source,
} from '../../support/argo';
import { defaultDeny, policy, rayCluster, yaml } from '../../support/manifests';
import { analyse, type Files } from '../../support/workspace';

const TEAMS = {
  'teams/a/x.yaml': marker('a'),
  'teams/B_2/deep/x.yaml': marker('deep'),
  'teams/B_2/x.yaml': marker('b'),
};
const GO = { goTemplate: true };

const git = (settings: object) => ({ git: { repoURL: REPOSITORY, revision: 'HEAD', ...settings } });
const folders = (...paths: string[]) => git({ directories: paths.map((path) => ({ path })) });
const matrix = (...generators: object[]) => ({ matrix: { generators } });
const merge = (key: string, ...generators: object[]) => ({ merge: { mergeKeys: [key], generators } });

/** Each Application deploys the marker `web`. */
const generate = (generators: object[], namespace: string, spec: object = {}, files: Files = {}) =>
  analyse({
    'argocd/set.yaml': applicationSet(generators, { name: namespace, path: 'web', namespace }, spec),
    'web/x.yaml': marker('web'),
    ...files,
  });
/** The namespaces that the template gives. */
const namespacesOf = (...args: Parameters<typeof generate>) => {
  const analysed = generate(...args);
  expect(causesOf(analysed)).toEqual([]);
  return allMarkers(analysed).flatMap((id) => /^(.*)\/web$/.exec(id)?.[1] ?? []);
};

describe('generators', () => {
  test('a list gives its elements, also those in YAML text', () => {
    const generator = {
      list: { elements: [{ a: 'x', values: { b: '1' } }], elementsYaml: '- a: z\n  values: {b: "2"}\n' },
    };
    expect(namespacesOf([generator], '{{a}}-{{ values.b }}')).toEqual(['x-1', 'z-2']);
    expect(namespacesOf([generator], '{{.a}}-{{ .values.b }}', GO)).toEqual(['x-1', 'z-2']);
  });

  test('folders match within one segment, and an exclusion wins', () => {
    const files = { ...TEAMS, 'teams/.hidden/x.yaml': { a: 1 }, 'teams/old/x.yaml': { a: 1 } };
    const generator = git({ directories: [{ path: 'teams/old', exclude: true }, { path: 'teams/**' }] });
    expect(namespacesOf([generator], '{{path[0]}}-{{path.basenameNormalized}}', {}, files)).toEqual([
      'teams-a',
      'teams-b-2',
    ]);
    expect(namespacesOf([folders('*/*/deep')], '{{index .path.segments 0}}-{{.path.basename}}', GO, files)).toEqual([
      'teams-deep',
    ]);
  });

  test('a new folder gets its Application', () => {
    const set = applicationSet([folders('teams/*')], {
      name: '{{path}}',
      path: '{{path}}',
      namespace: '{{path.basename}}',
    });
    const analysed = analyse({ 'set.yaml': set, 'teams/a/x.yaml': marker('a') });
    expect(allMarkers(analysed)).toEqual(['a/a']);
    expect(allMarkers(analysed.write('teams/b/x.yaml', marker('b')))).toEqual(['a/a', 'b/b']);
  });

  test('files give their keys, and an edit of one is followed', () => {
    const files = {
      'config/a/app.json': '{"team": {"name": "x"}}',
      'config/b/c/app.json': '[{"team": {"name": "y"}}, {"team": {"name": "z"}}]',
    };
    const settings = { files: [{ path: 'config/*/app.json' }], pathParamPrefix: 'p' };
    const plain = git({ ...settings, values: { at: '{{p.path.basename}}' } });
    const go = git({ ...settings, values: { at: '{{.p.path.basename}}' } });
    expect(namespacesOf([plain], '{{team.name}}-{{values.at}}', {}, files)).toEqual(['x-a', 'y-c', 'z-c']);
    expect(namespacesOf([go], '{{.team.name}}-{{.values.at}}', GO, files)).toEqual(['x-a', 'y-c', 'z-c']);
    const analysed = generate([plain], '{{team.name}}', {}, files);
    expect(allMarkers(analysed)).toContain('x/web');
    expect(allMarkers(analysed.write('config/a/app.json', '{"team": {"name": "new"}}'))).toContain('new/web');
  });

  test('a file that only gives parameters is still checked', () => {
    const files = { 'other/kustomization.yaml': { resources: ['x.yaml'] }, 'other/x.yaml': marker('other') };
    const analysed = generate([git({ files: [{ path: '*/kustomization.yaml' }] })], '{{path}}', {}, files);
    expect(allMarkers(analysed).sort()).toEqual(['default/other', 'other/web']);
  });

  test('the second generator of a matrix may use the first', () => {
    const files = { 'config/a.yaml': { stages: [{ stage: 'dev' }, { stage: 'prod' }], team: 'a' } };
    const stages = { list: { elements: [], elementsYaml: '{{ .stages | toJson }}' } };
    const generator = matrix(git({ files: [{ path: 'config/*.yaml' }] }), stages);
    expect(namespacesOf([generator], '{{.team}}-{{.stage}}', GO, files)).toEqual(['a-dev', 'a-prod']);
    expect(
      namespacesOf([matrix(list({ in: 'teams' }), folders('{{in}}/a'))], '{{in}}-{{path.basename}}', {}, TEAMS),
    ).toEqual(['teams-a']);
  });

  test('on a clash in a matrix the first wins, but only with Go templates', () => {
    const generator = matrix(list({ a: 'first' }), list({ a: 'second' }));
    expect(namespacesOf([generator], '{{.a}}', GO)).toEqual(['first']);
    expect(causesOf(generate([generator], '{{a}}'))).toEqual(['both generators of a matrix give the parameter "a"']);
  });

  test('a merge overrides the rows of its first generator, and adds none', () => {
    const generator = merge(
      'id',
      list({ id: 'a', v: 'old' }, { id: 'b', v: 'old' }),
      list({ id: 'b', v: 'new' }, { id: 'c', v: 'new' }),
    );
    expect(namespacesOf([generator], '{{id}}-{{v}}')).toEqual(['a-old', 'b-new']);
  });

  test('a selector filters, also inside a matrix', () => {
    const selector = { matchExpressions: [{ key: 'on.stage', operator: 'NotIn', values: ['dev'] }] };
    const stages = { ...list({ on: { stage: 'dev' } }, { on: { stage: 'prod' } }), selector };
    expect(namespacesOf([matrix(stages, list({ a: 'x' }))], '{{.a}}-{{.on.stage}}', GO)).toEqual(['x-prod']);
  });

  test('the template of a generator wins where it is not empty', () => {
    const template = { metadata: {}, spec: { source: { repoURL: '', path: 'teams/a' }, destination: {} } };
    const analysed = generate(
      [{ list: { elements: [{ n: 'one' }], template } }, list({ n: 'two' })],
      '{{n}}',
      {},
      { 'teams/a/x.yaml': marker('a') },
    );
    expect(allMarkers(analysed)).toEqual(['one/a', 'two/web']);
  });
});

test('templatePatch is read as it is written, with its trimming', () => {
  const templatePatch = `{{- $suffix := "own" }}
spec:
  destination:
    server: https://kubernetes.default.svc
  {{- if .isolated }}
    namespace: a-
      {{- $suffix }}
  {{- end }}
`;
  const generators = [list({ n: 'a', isolated: true }, { n: 'b', isolated: false })];
  expect(namespacesOf(generators, '{{.n}}', { ...GO, templatePatch })).toEqual(['a-own', 'b']);
});

test('an ApplicationSet that Kustomize patches keeps its expressions', () => {
  const patch = yaml([
    { op: 'replace', path: '/spec/template/spec/destination/namespace', value: '{{ .n | upper | lower }}-x' },
  ]);
  const kustomization = { resources: ['set.yaml'], patches: [{ target: { kind: 'ApplicationSet' }, patch }] };
  expect(namespacesOf([list({ n: 'a' })], '{{.n}}', GO, { 'argocd/kustomization.yaml': kustomization })).toEqual([
    'a-x',
  ]);
});

test('a value that is one parameter stands where that is written', () => {
  const [application] = resourcesOf(generate([list({ n: 'team' })], '{{n}}'), 'Application');
  expect(getText(application!.root.get('spec', 'destination', 'namespace').span)).toBe('team');
});

test('what another program fills in stays unknown', () => {
  expect(allMarkers(generate([list({ n: 'a' })], '{{n}}-${STAGE}'))).toEqual(['a-‹${STAGE}›/web']);
});

describe('Go templates', () => {
  const ELEMENT = { name: 'Team_A', path: 'a/b/c', zones: ['x', 'y'], map: { b: '2', a: '1' }, off: false, size: 3 };
  const run = (text: string, spec: object = {}) => {
    const template = { metadata: { name: 'app' }, spec: applicationSpec(source('web', { targetRevision: text })) };
    return generate([list(ELEMENT)], 'ml', { ...GO, template, ...spec });
  };

  test.each([
    ['{{ .name | normalize }} {{ lower .name | replace "_" "." | trunc -3 }}', 'team-a m.a'],
    ['{{ .gone | default "d" }}{{ default "d" .size }}{{ .gone.deeper | default `e` }}', 'd3e'],
    ['{{ dig "map" "a" "no" . }}{{ dig "map" "c" "no" . }}{{ index .map "b" }}{{ get .map "c" }}', '1no2'],
    ['{{ if .off }}a{{ else if eq .name "x" "Team_A" }}b{{ else }}c{{ end }}', 'b'],
    ['{{ if and (hasKey . "gone") (index .gone 3) }}a{{ else }}b{{ end }}', 'b'],
    ['{{ range $k, $v := .map }}{{ $k }}={{ $v }}{{ $.size }},{{ end }}', 'a=13,b=23,'],
    ['{{ range .gone }}a{{ else }}none{{ end }}{{ with .map }}{{ .a }}{{ end }}', 'none1'],
    ['{{ $last := "" }}{{ range .zones }}{{ $last = . }}{{ end }}{{ $last }}', 'y'],
    ['a  {{- /* why */ -}}  b {{ "{{" }} {{ "a  b" }}', 'ab {{ a  b'],
    ['{{ base .path }} {{ dir .path }} {{ (split "/" .path)._1 }} {{ splitList "/" .path | last }}', 'c a/b b c'],
    ['{{ printf "%s-%v" .name .size }} {{ .name | quote }} {{ ternary "a" "b" .off }}', 'Team_A-3 "Team_A" b'],
    ['{{ join "+" .zones }}{{ .map | toYaml | nindent 2 }}', 'x+y\n  a: "1"\n  b: "2"'],
    ['{{ trimPrefix "a/" .path | trimSuffix "/c" }}{{ len .zones }}{{ has "x" .zones }}', 'b2true'],
  ])('%s', (text, expected) => {
    const revisions = resourcesOf(run(text), 'Application').map(({ root }) =>
      root.get('spec', 'source', 'targetRevision').text(),
    );
    expect(revisions).toEqual([expected]);
  });

  test.each([
    ['{{ sha256sum .name }}', 'JobNet does not evaluate "sha256sum"'],
    ['{{ constructor .name }}', 'JobNet does not evaluate "constructor"'],
    ['{{ .gone }}', 'has no value'],
    ['{{ .map }}', 'whole map'],
    ['{{ printf "%03d" .size }}', 'arguments'],
    ['{{ lower .name .name }}', 'arguments'],
    ['{{ if .off }}', 'syntax'],
    ['{{ (.name }}', 'syntax'],
    ['{{ .name', 'syntax'],
    [`{{ $x := indent 900000 "" }}{{ cat ${'$x '.repeat(65)}}}`, 'syntax'],
    ['{{ indent 999999999 .name }}', 'too long'],
    [`${'{{ range $.zones }}'.repeat(20)}${'{{ end }}'.repeat(20)}`, 'past the limit'],
  ])('%s is a gap, and no value', (text, cause) => {
    const analysed = run(text);
    expect(causesOf(analysed)).toEqual([expect.stringContaining(cause)]);
    expect(resourcesOf(analysed, 'Application')).toEqual([]);
  });

  test('missingkey=error refuses a default', () => {
    const analysed = run('{{ .gone | default "d" }}', { goTemplateOptions: ['missingkey=error'] });
    expect(causesOf(analysed)).toEqual([expect.stringContaining('no parameter "gone"')]);
  });

  test('a name that cannot be evaluated costs nothing', () => {
    const set = applicationSet(
      [list({ n: 'a' }, { n: 'b' })],
      { name: '{{ sha1sum .n }}', path: 'web', namespace: '{{.n}}' },
      GO,
    );
    const analysed = analyse({ 'set.yaml': set, 'web/x.yaml': marker('web') });
    expect([allMarkers(analysed), causesOf(analysed)]).toEqual([['a/web', 'b/web'], []]);
  });
});

describe('a generator that needs a live system', () => {
  const CLUSTERS = 'the "clusters" generator of an ApplicationSet needs the clusters that a running Argo CD knows';
  const PROD = { clusters: { selector: { matchLabels: { env: 'a' } } } };
  const fleet = (generator: object, path: string, spec: object = {}, server = '{{server}}') =>
    analyse({ 'argocd/set.yaml': applicationSet([generator], { name: 'app', path, server }, spec), ...TEAMS });
  const deployedBy = (analysed: ReturnType<typeof analyse>) =>
    allMarkers(analysed).filter((id) => id.startsWith('ml/'));

  test.each(['scmProvider', 'pullRequest', 'plugin', 'clusterDecisionResource'])('%s leaves the others', (kind) => {
    const analysed = generate([{ [kind]: {} }, list({ n: 'a' }), matrix(list({ n: 'b' }), { [kind]: {} })], '{{n}}');
    expect(causesOf(analysed)).toEqual([expect.stringContaining(`"${kind}" generator`)]);
    expect(allMarkers(analysed)).toEqual(['a/web']);
  });

  test('what every selected cluster gets is followed', () => {
    for (const analysed of [
      fleet(PROD, 'teams/{{metadata.labels.env}}'),
      fleet(PROD, 'teams/{{.metadata.labels.env}}', GO, '{{.server}}'),
    ]) {
      expect(markersOf(analysed)['clusters-env-a']).toContain('ml/a');
      expect(causesOf(analysed)).toEqual([CLUSTERS]);
    }
    expect(markersOf(fleet(matrix({ clusters: {} }, folders('teams/a')), '{{path}}'))['argocd/set.yaml']).toContain(
      'ml/a',
    );
  });

  test.each([
    [PROD, 'teams/{{name}}', {}],
    [PROD, 'teams/{{metadata.labels.team}}', {}],
    [PROD, 'teams/{{ dig "labels" "team" "a" .metadata }}', GO],
    [PROD, 'teams/{{ if eq .name "x" }}B_2{{ else }}a{{ end }}', GO],
    [
      merge('name', { clusters: { values: { t: 'a' } } }, list({ name: 'x', 'values.t': 'B_2' })),
      'teams/{{values.t}}',
      {},
    ],
    [merge('id', list({ id: '1', t: 'a' }), { plugin: {} }), 'teams/{{t}}', {}],
  ])('%j does not decide %s', (generator, path, spec) => {
    const analysed = fleet(generator, path, spec, 'https://kubernetes.default.svc');
    expect(deployedBy(analysed)).toEqual([]);
    expect(causesOf(analysed)).toEqual([expect.stringContaining('generator of an ApplicationSet needs')]);
  });

  const PROD_JOBS = {
    'argocd/jobs.yaml': application('jobs', 'jobs', { destination: { server: 'https://prod.example.com' } }),
    'jobs/ray.yaml': rayCluster('demo'),
  };

  test('may bring the pods that a policy of another cluster selects', () => {
    const files = { ...PROD_JOBS, 'jobs/policy.yaml': policy('web', { app: 'web' }) };
    const live = applicationSet([PROD], { name: 'a', path: 'web/{{name}}' });
    const messageWith = (more: Files) => analyse({ ...files, ...more }).finding('selector-matches-nothing').message;
    expect(messageWith({})).not.toContain('incomplete');
    expect(messageWith({ 'argocd/live.yaml': live })).toContain('incomplete');
  });

  test('without a selector, "clusters" deploys to each cluster', () => {
    const live = applicationSet([{ clusters: {} }], { name: '{{name}}', path: 'base', server: '{{server}}' });
    const analysed = analyse({
      ...PROD_JOBS,
      'argocd/live.yaml': live,
      'base/all.yaml': [defaultDeny(), marker('base')],
    });
    expect(markersOf(analysed)).toEqual({ argocd: ['ml/base'], 'prod.example.com': ['ml/base'] });
    expect(analysed.findings()).toEqual(['error job-traffic-blocked']);
  });
});

describe('too many Applications are refused before they are made', () => {
  const many = (key: string, value = '') =>
    list(...Array.from({ length: 500 }, (_, at) => ({ [key]: `${value}${at}` })));

  test.each([
    ['a matrix of matrices', [matrix(matrix(many('a'), many('b')), matrix(many('c'), many('d')))]],
    ['a matrix whose second part uses the first', [matrix(many('a'), many('b', '{{a}}'))]],
    ['several generators', [many('a'), many('a', 'x'), many('a', 'y')]],
  ])('%s', (_, generators) => {
    const analysed = generate(generators, '{{a}}');
    expect(causesOf(analysed)).toEqual([expect.stringContaining('limit of 1000 Applications')]);
    expect(resourcesOf(analysed, 'Application')).toEqual([]);
  });
});

test.each([
  { generators: null, template: null },
  { generators: [null, 3, {}, { list: 3 }, { git: {} }, { matrix: {} }, { merge: {} }, { lsit: {} }] },
  { generators: [list({})], template: 'text' },
  { generators: [{ list: { elements: [1, null, []] } }], templatePatch: 'a: [' },
  { generators: [list({})], templatePatch: '- a' },
])('half-typed %j raises no alarm', (spec) => {
  expect(generate([], 'ml', spec).findings()).toEqual([]);
});

import { describe, expect, test } from 'vitest';
import { removeField, setField } from '../../../server/src/manifests/edits/edit';
import { toSplices } from '../../../server/src/manifests/edits/splices';
import { applySplices } from '../../../server/src/manifests/source-file';
import { allMarkers, causesOf, marker, resourcesOf } from '../../support/argo';
import { cluster, configMap, kustomization, secret } from '../../support/flux';
import { defaultDeny, object, policy, rayCluster, yaml } from '../../support/manifests';
import { analyse, type Files } from '../../support/workspace';

const SAMPLE = 'apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: sample\n';
const UNKNOWN = '‹variable V›';

const deploy = (postBuild: object | undefined, files: Files, beside: object[] = []) =>
  analyse({ ...cluster([kustomization('apps', './apps', { postBuild }), ...beside]), ...files });

function sampleOf(text: string, postBuild: object | undefined, beside: object[] = []) {
  const [sample] = resourcesOf(deploy(postBuild, { 'apps/sample.yaml': `${SAMPLE}${text}\n` }, beside), 'Sample');
  return sample;
}

const valueOf = (text: string, postBuild: object | undefined, beside: object[] = []) =>
  sampleOf(`value: ${text}`, postBuild, beside).root.get('value').json();

const from = (...sources: string[]) => ({
  substituteFrom: sources.map((source) => ({ kind: source.split('/')[0], name: source.split('/')[1] })),
});

// The results are those of `flux envsubst` 2.8.
test('expressions give what Flux gives', () => {
  const expected = {
    '${V}': 'ray-head-pool',
    '${E:=d}': 'd',
    '${U:-d}': 'd',
    '${U=d}': 'd',
    '${V:+d}': 'ray-head-pool',
    '${U:?d}': 'd',
    '${U:=${V}-x}': 'ray-head-pool-x',
    '${U:=a b}': 'a b',
    '${U:=a$$b}': 'a$$b',
    '${V^}': 'Ray-head-pool',
    '${V^^}': 'RAY-HEAD-POOL',
    '${C,}': 'rAY',
    '${C,,}': 'ray',
    '${#V}': 13,
    '${V:4}': 'head-pool',
    '${V:4:4}': 'head',
    '${V: -4}': 'ray-head-pool',
    '${V:2:40}': 'y-head-pool',
    '${V#*-}': 'head-pool',
    '${V##*-}': 'pool',
    '${V%-*}': 'ray-head',
    '${V%%-*}': 'ray',
    '${V#ra?}': '-head-pool',
    '${V#[a-r]}': 'ay-head-pool',
    '${V#x}': 'ray-head-pool',
    '${P##*/}': 'c',
    '${V/-/.}': 'ray.head-pool',
    '${V//-/}': 'rayheadpool',
    '${P//\\//-}': 'a-b-c',
    '${V/#ray/kube}': 'kube-head-pool',
    '${V/%pool/set}': 'ray-head-set',
    '${V/#ray/}': 'ray-head-pool',
    '${V/head/${C}}': 'ray-RAY-pool',
    '$$${V}': '$ray-head-pool',
  };
  const list = Object.keys(expected).map((expression) => `\n  - '${expression}'`);
  const substitute = { V: 'ray-head-pool', E: '', C: 'RAY', P: 'a/b/c' };
  expect(valueOf(list.join(''), { substitute })).toEqual(Object.values(expected));
});

// The results are those of `flux build kustomization` 2.8.
test.each([
  ['"${N}"', 8080],
  ['${B}', true],
  ['${E}', null],
  ['${Q}${N}${Q}', '8080'],
  ['${L}', [80, 'http']],
  ['["${N}", { "${B}-key": "n${N}" }]', [8080, { 'true-key': 'n8080' }]],
  ['"port: ${N}"', 'port: 8080'],
  ['|\n  ${N}\n  $${N} $N', '8080\n${N} $N\n'],
])('%s is parsed again once it is filled in', (text, value) => {
  expect(valueOf(text, { substitute: { N: '8080', B: 'true', E: '', Q: '"', L: '[80, http]' } })).toEqual(value);
});

test.each(['$V', '$${V}', '${U}'])('%s stays unknown', (text) => {
  expect(valueOf(text, { substitute: { V: 'a' } })).toMatch(/^‹\$\{[UV]\}›$/);
});

test('a variable may fill in a list that decides what a policy allows', () => {
  const own = policy('own', {}, { ingress: [{ from: '${PEERS}' }] });
  const files = { 'apps/a.yaml': [rayCluster('demo'), own] };
  const withPeers = (PEERS: string) => deploy({ substitute: { PEERS } }, files).findings('error');
  expect(withPeers('[{podSelector: {}}]')).not.toContain('error job-traffic-blocked');
  expect(withPeers('[{ipBlock: {cidr: 203.0.113.0/24}}]')).toContain('error job-traffic-blocked');
  expect(deploy(from('Secret/gone'), files).findings()).toEqual([]);
});

test('variables that multiply are refused', () => {
  const files = { 'apps/sample.yaml': `${SAMPLE}value: ${'${V}'.repeat(1000)}` };
  expect(causesOf(deploy({ substitute: { V: 'x'.repeat(100_000) } }, files))).toEqual([
    'the variables make the objects too large',
  ]);
});

describe('sources', () => {
  const maps = [configMap('a', { V: 'a' }), configMap('b', { V: 'b\n' }), configMap('other/c', { V: 'c' })];
  const secrets = [secret('holds', { V: 'hunter2' }), secret('lacks', { W: 'hunter2' })];
  const encrypted = configMap('sops', { V: 'ENC[AES256_GCM,data:aa,iv:bb,tag:cc,type:str]' });

  test.each([
    ['the later wins', from('ConfigMap/a', 'ConfigMap/b'), 'b'],
    ['an inline value wins', { ...from('ConfigMap/a', 'Secret/holds'), substitute: { V: 'inline' } }, 'inline'],
    ['a Secret hides its value', from('ConfigMap/a', 'Secret/holds'), UNKNOWN],
    ['a Secret shows its keys', from('Secret/lacks'), 'default'],
    ['an encrypted value is unknown', from('ConfigMap/sops'), expect.stringMatching(/^‹encrypted/)],
    ['an object in no file may set anything', from('Secret/gone'), UNKNOWN],
    ['an object in no file is not taken to override', from('ConfigMap/a', 'Secret/gone'), 'a'],
    ['only its own namespace counts', from('ConfigMap/c'), UNKNOWN],
    ['without postBuild nothing is filled in', undefined, '‹${V:=default}›'],
    ['nor without any variable', {}, '‹${V:=default}›'],
    ['unless that is asked for', { substituteStrategy: 'Always' }, 'default'],
  ])('%s', (_, postBuild, value) => {
    expect(valueOf('${V:=default}', postBuild, [...maps, ...secrets, encrypted])).toEqual(value);
  });

  test('may come from a later layer, from a generator, or from the Kustomization itself', () => {
    const generator = {
      name: 'made',
      namespace: 'flux-system',
      literals: ['A=a'],
      options: { disableNameSuffixHash: true },
    };
    const files = {
      'apps/a.yaml': [marker('${A}-${B}'), configMap('own', { B: 'b' })],
      'settings/kustomization.yaml': { configMapGenerator: [generator] },
    };
    const analysed = deploy(from('ConfigMap/made', 'ConfigMap/own'), files, [kustomization('settings', './settings')]);
    expect(allMarkers(analysed)).toContain('default/a-b');
  });

  test('an object may be exempt', () => {
    const text = '  annotations: { kustomize.toolkit.fluxcd.io/substitute: disabled }\nvalue: ${V}';
    expect(
      sampleOf(text, { substitute: { V: 'a' } })
        .root.get('value')
        .text(),
    ).toBe('‹${V}›');
  });
});

describe('a Kustomization further down', () => {
  const nested = (outer: object, value: string) => {
    const patch = yaml([{ op: 'add', path: '/value', value }]);
    const spec = { patches: [{ target: { kind: 'Sample' }, patch }], postBuild: { substitute: { W: 'inner' } } };
    const files = {
      'apps/inner.yaml': kustomization('inner', './inner', spec),
      'inner/a.yaml': `${SAMPLE}own: \${V:=none}`,
    };
    const [{ root }] = resourcesOf(deploy(outer, files), 'Sample');
    return [root.get('value').json(), root.get('own').json()];
  };

  test('has its patches filled in, and inherits no variable', () => {
    expect(nested({ substitute: { V: 'outer' } }, '${V}-$${W}')).toEqual(['outer-inner', 'none']);
  });

  test('does not give its default to what was unknown above', () => {
    expect(nested(from('Secret/gone'), '${V:=default}')).toEqual([UNKNOWN, 'none']);
  });
});

describe('a fault in a value', () => {
  const own = policy('own', { 'ray.io/cluster': '${CLUSTER}' }, { ingress: [{ from: [{ podSelector: {} }] }] });
  const files = (...more: object[]) => ({ 'apps/a.yaml': [rayCluster('demo'), defaultDeny(), own, ...more] });
  const settings = [configMap('settings', { CLUSTER: 'dmeo' })];

  test('is shown and fixed where the variable is defined', () => {
    const analysed = deploy(from('ConfigMap/settings'), files(), settings);
    expect(analysed.finding('selector-matches-nothing')).toMatchObject({
      path: 'clusters/prod/apps.yaml',
      marked: 'dmeo',
    });
    expect(analysed.fix('selector-matches-nothing').findings('error')).toEqual([]);
    expect(analysed.text('clusters/prod/apps.yaml')).toContain('CLUSTER: demo');
    expect(analysed.text('apps/a.yaml')).toContain('${CLUSTER}');
  });

  test('is shown and fixed where it is used, if the variable fills other fields too', () => {
    const other = object('v1', 'ServiceAccount', '${CLUSTER}');
    const analysed = deploy(from('ConfigMap/settings'), files(other), settings);
    expect(analysed.finding('selector-matches-nothing')).toMatchObject({ path: 'apps/a.yaml', marked: '${CLUSTER}' });
    expect(analysed.fix('selector-matches-nothing').text('clusters/prod/apps.yaml')).toContain('CLUSTER: dmeo');
  });

  test('leaves the definition text, and never removes it', () => {
    const port = sampleOf('numbers:\n  - ${PORT}', { substitute: { PORT: '80' } }).root.get('numbers', 0);
    expect(applySplices(port.span.file.text, toSplices([setField(port, 8080)])!)).toContain('PORT: "8080"');
    expect(toSplices([removeField(port)])).toBeUndefined();
  });

  test('is not claimed for a value that is secret', () => {
    const analysed = deploy(from('Secret/settings'), files(), [secret('settings', { CLUSTER: 'hunter2' })]);
    expect(analysed.findings()).toEqual([]);
    expect(JSON.stringify(resourcesOf(analysed, 'NetworkPolicy').map(({ root }) => root.json()))).not.toContain(
      'hunter2',
    );
  });
});

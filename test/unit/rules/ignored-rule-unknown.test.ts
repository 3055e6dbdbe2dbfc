import { expect, test } from 'vitest';
import { deployment, env, pods, policy, service, yaml } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'ignored-rule-unknown';
const GUESS = '(unsafe: it may silence another rule than was meant)';

const withComment = (comment: string) => analyse({ 'all.yaml': `${comment}\n${yaml(deployment('api'))}` });

test.each([
  ['dns-blokced', 'dns-blokced', ['Change to dns-blocked']],
  ['DNS_blocked it needs none', 'DNS_blocked', ['Change to dns-blocked']],
  ['dns-blocked ,egres-blocked', 'egres-blocked', ['Change to egress-blocked']],
  ['dns', 'dns', [`Change to dns-blocked ${GUESS}`]],
  ['too-broad', 'too-broad', [`Change to selector-too-broad ${GUESS}`, `Change to webhook-scope-too-broad ${GUESS}`]],
  ['blocked', 'blocked', []],
  ['all', 'all', []],
  ['dns-blocked, no-such-rule', 'no-such-rule', []],
])('"%s" is marked at %s', (names, marked, titles) => {
  const files = withComment(`# jobnet-ignore: ${names}`);
  expect(files.findings()).toEqual([`warning ${RULE}`]);
  expect(files.finding(RULE).marked).toBe(marked);
  expect(files.fixTitles(RULE)).toEqual(titles);
});

test.each([
  '# jobnet-ignore: dns-blocked, egress-blocked well-known pods',
  '# jobnet-ignore: dns-blocked, since it needs none',
  '# See jobnet-ignore: in the manual',
  'note: "a # jobnet-ignore: rule-id"\n---',
  'note: |\n  # jobnet-ignore: rule-id\n---',
])('%j gets no finding', (text) => expect(withComment(text).findings()).toEqual([]));

test.each([
  ['values.yaml', '\uFEFFport: 80 # jobnet-ignore: dns-blokced\r\nname: a\r\n'],
  ['.jobnet.yaml', '# jobnet-ignore: dns-blokced\nexclude: [docs]\n'],
  ['kustomization.yaml', 'resources: [] # jobnet-ignore: dns-blokced\n'],
  ['templates/a.yaml', '{{- if .Values.on }}\na: {{ .Values.a | quote }} # jobnet-ignore: dns-blokced\n{{- end }}\n'],
])('the fix changes one word of %s', (path, text) => {
  const files = analyse({ [path]: text }).fix(RULE);
  expect(files.text(path)).toBe(text.replace('blokced', 'blocked'));
});

test('an excluded file gets no finding', () => {
  const files = { '.jobnet.yaml': { exclude: ['old'] }, 'old/a.yaml': '# jobnet-ignore: dns-blokced\n' };
  expect(analyse(files).findings()).toEqual([]);
});

test('the fix is offered although the flow that the silenced slip blocks is then reported', () => {
  const text = yaml(
    deployment('checkout', env({ DB: 'postgres://db:5432' })),
    deployment('db'),
    service('db', [{ port: 5432 }]),
    policy('p', { app: 'db' }, { ingress: [{ from: [pods({ app: 'chekcout' })] }] }),
  ).replace('chekcout', '$& # jobnet-ignore: selector-matches-nothnig');
  const files = analyse({ 'all.yaml': text }).fix(RULE);
  expect(files.findings()).toEqual([expect.stringContaining('service-traffic-blocked')]);
});

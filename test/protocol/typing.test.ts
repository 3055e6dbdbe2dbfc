import { describe, expect, test } from 'vitest';
import { writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import { deployment, env, namespace, service, webhookConfiguration, yaml } from '../support/manifests';
import { Typist, watchFindings } from '../support/typing';

const APPS = {
  'db.yaml': yaml(namespace('ml'), deployment('database'), service('database', [{ port: 5432 }])),
  'web.yaml': yaml(deployment('frontend', env({ DB: 'postgres://database:5432' }))),
};

const header = (apiVersion: string, kind: string, metadata = '{name: db, namespace: ml}') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: ${metadata}\nspec:\n`;

const KUBERNETES = `${header('networking.k8s.io/v1', 'NetworkPolicy')}  podSelector:
    matchLabels:
      app: database
  ingress:
  - from:
    - podSelector: {matchLabels: {app: database}}
`;
const CILIUM = `${header('cilium.io/v2', 'CiliumNetworkPolicy')}  endpointSelector: {matchLabels: {app: database}}
  ingress:
  - fromEndpoints: [{matchLabels: {app: database}}]
`;
const CALICO = `${header('projectcalico.org/v3', 'NetworkPolicy')}  selector: app == 'database'
  ingress:
  - {action: Allow, source: {selector: app == 'database'}}
`;
const ADMIN = `${header('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', '{name: db}')}  priority: 1
  subject: {pods: {namespaceSelector: {}, podSelector: {matchLabels: {app: database}}}}
  ingress:
  - action: Deny
    from:
    - pods: {namespaceSelector: {}, podSelector: {matchLabels: {app: frontend}}}
`;

const BLOCKED = 'service-traffic-blocked';
const MISSES = 'selector-matches-nothing';

/** The cursor is at the `|` of `place` in `policy.yaml`, which keeps the frontend from its database. */
async function startTyping(place: string, policy = KUBERNETES, sends?: 'texts') {
  const editor = await startServer({ ...APPS, 'policy.yaml': policy });
  const typist = new Typist(editor, 'policy.yaml', sends);
  await typist.click(place);
  return { editor, typist, changes: watchFindings(editor) };
}

describe('no finding comes or goes until the line is finished', () => {
  const END = '{app: database}}|\n';
  test.each([
    ['a block rule', KUBERNETES, END, '\n  - from:\n    - podSelector:\n        matchLabels:\n          app: frontedn'],
    ['a flow rule', KUBERNETES, END, '\n  - {from: [{podSelector: {matchLabels: {app: "frontedn"}}}]}'],
    [
      'a rule with CRLF',
      KUBERNETES.replaceAll('\n', '\r\n'),
      '}}|\r',
      '\r\n  - from:\r\n    - podSelector: {matchLabels: {app: frontedn}}',
    ],
    ['a Cilium rule', CILIUM, '}}]|', '\n  - fromEndpoints:\n    - matchLabels: {app: frontedn}'],
    ['a Calico rule', CALICO, "'}}|", `\n  - {source: {selector: "app == 'frontedn'"}, action: Allow}`],
  ])('%s', async (_, policy, place, keys) => {
    const { typist, changes } = await startTyping(place, policy);
    await typist.type(keys);
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toContain(`+ policy.yaml ${MISSES}`);
  });

  test('an admin rule', async () => {
    const { typist, changes } = await startTyping('frontend}}}|', ADMIN);
    await typist.type('\n    - pods: {namespaceSelector: {}, podSelector: {matchLabels: {app: databsae}}}');
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toEqual([`+ policy.yaml ${MISSES}`]);
  });

  test('a selector that is erased and typed again, by a client that sends whole texts', async () => {
    const { editor, typist, changes } = await startTyping('app: database|\n', KUBERNETES, 'texts');
    await editor.problems('policy.yaml').toEqual([BLOCKED]);
    await typist.type(`${'\b'.repeat('app: database'.length)}app: databsae`);
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toEqual([`- policy.yaml ${BLOCKED}`, `+ policy.yaml ${MISSES}`]);
  });

  test('a label that other files select', async () => {
    const { editor, changes } = await startTyping('spec|');
    const typist = new Typist(editor, 'db.yaml');
    await typist.click('labels:\n        app: database|');
    await typist.type('-v2');
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toContain('+ db.yaml selector-template-mismatch');
  });

  test('a webhook configuration', async () => {
    const editor = await startServer({
      'server.yaml': yaml(deployment('guard'), service('guard', [{ port: 443 }])),
      'hook.yaml': webhookConfiguration('guard'),
    });
    const typist = new Typist(editor, 'hook.yaml');
    await typist.click('sideEffects: None|');
    const changes = watchFindings(editor);
    await typist.type('\n    objectSelector:\n      matchExpressions:\n      - {key: team, operator: Exsts}');
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toEqual(['+ hook.yaml invalid-manifest']);
  });

  test('a new policy, which denies everything until it has a selector', async () => {
    const { typist, changes } = await startTyping('|', '');
    await typist.type(
      `${header('networking.k8s.io/v1', 'NetworkPolicy')}  podSelector: {matchLabels: {app: database}}`,
    );
    expect(changes()).toEqual([]);
    await typist.type('\n');
    expect(changes()).toEqual([`+ policy.yaml ${BLOCKED}`]);
  });

  test('an automatic save, or a completed key', async () => {
    const { typist, changes } = await startTyping('{app: database}}|\n');
    await typist.type('\n  - fr');
    await typist.save('afterDelay');
    await typist.replace(2, 'from:\n    - podSelector:\n        ');
    await typist.type('m');
    expect(changes()).toEqual([]);
  });
});

describe('a field that is still to come is not asked for', () => {
  const EXPRESSION = 'matchExpressions:\n      - key: app\n        operator: In\n        values:\n        - database\n';
  const INVALID = 'invalid-manifest';
  const listInvalid = (changes: string[]) => changes.filter((change) => change.includes('invalid-'));

  test.each([
    [
      'a selector',
      KUBERNETES,
      '{app: database}}|\n',
      `\n    - podSelector:\n       ${EXPRESSION.replaceAll('\n', '\n ')}`,
    ],
    [
      'a Cilium policy',
      header('cilium.io/v2', 'CiliumNetworkPolicy'),
      'spec:|',
      `\n  endpointSelector:\n      ${EXPRESSION}  ingress: [{}]\n`,
    ],
    ['a Calico rule', CALICO, "'}}|", '\n  - protocol: TCP\n    action: Allow\n'],
    ['an admin rule', ADMIN, 'frontend}}}|', '\n  - name: rest\n    action: Pass\n    from:\n    - namespaces: {}\n'],
  ])('in %s', async (_, policy, place, keys) => {
    const { typist, changes } = await startTyping(place, policy);
    await typist.type(keys);
    await typist.save();
    expect(listInvalid(changes())).toEqual([]);
  });

  test('in the settings', async () => {
    const editor = await startServer({ ...APPS, '.jobnet.yaml': 'flows:\n' });
    const typist = new Typist(editor, '.jobnet.yaml');
    await typist.click('flows:|');
    const changes = watchFindings(editor);
    await typist.type('\n- from: {namespace: ml}\n  ');
    expect(listInvalid(changes())).toEqual([]);
    await typist.save();
    expect(listInvalid(changes())).toEqual(['+ .jobnet.yaml invalid-config']);
  });

  test('after a completion, until the cursor leaves, and from then on it stays', async () => {
    const { typist, changes } = await startTyping("'}}|", CALICO);
    await typist.type('\n  - protocol: ');
    await typist.replace(0, 'ICMPv6');
    await typist.type('\n    ');
    expect(listInvalid(changes())).toEqual([]);
    await typist.click('name: db|');
    await typist.type('s\b');
    expect(listInvalid(changes())).toEqual([`+ policy.yaml ${INVALID}`]);
  });

  test('while a wrong value above it is reported', async () => {
    const { editor, typist } = await startTyping("'}}|", CALICO);
    await typist.type('\n  - ipVersion: 5\n    ');
    const invalid = editor.diagnostics.get(editor.uri('policy.yaml'))!.filter(({ code }) => code === INVALID);
    expect(invalid.map(({ message }) => message)).toEqual([expect.stringContaining('ipVersion: it must be 4 or 6')]);
  });
});

describe('the finding arrives', () => {
  test('on a save', async () => {
    const { typist, changes } = await startTyping('app: database|\n');
    await typist.type('s');
    await typist.save();
    expect(changes()).toContain(`+ policy.yaml ${MISSES}`);
  });

  test('when the cursor leaves the line, and not when it moves along it', async () => {
    const { typist, changes } = await startTyping('app: database|\n');
    await typist.type('s');
    await typist.click('|app: databases');
    expect(changes()).toEqual([]);
    await typist.click('|kind');
    expect(changes()).toContain(`+ policy.yaml ${MISSES}`);
  });

  test('with the first key on another line, however soon that comes', async () => {
    const { editor, typist, changes } = await startTyping('app: database|\n');
    const misspelt = KUBERNETES.replace('database\n', 'databases\n');
    await Promise.all([typist.press('s'), editor.type('policy.yaml', misspelt.replace('ingress', 'ingresss'))]);
    await typist.settled();
    expect(changes()).toEqual([`- policy.yaml ${BLOCKED}`, `+ policy.yaml ${MISSES}`]);
  });

  test('at once after a paste, an undo or a fix', async () => {
    const { editor, typist, changes } = await startTyping('app: database|\n');
    await typist.replace('database'.length, 'dtaabase');
    await typist.settled();
    expect(changes()).toContain(`+ policy.yaml ${MISSES}`);
    const [fix] = await editor.codeActions('policy.yaml', 'dtaabase', ['quickfix']);
    await editor.apply(fix.edit!);
    await typist.settled();
    expect(changes()).toContain(`- policy.yaml ${MISSES}`);
  });

  test('when another file changes on disk', async () => {
    const { editor, typist } = await startTyping('{app: database}}|\n');
    await typist.type('\n  egress:');
    writeFiles(editor.folder, { 'web.yaml': deployment('frontend') });
    await editor.onChangedOnDisk({ 'web.yaml': 'changed' });
    await editor.problems('policy.yaml').toEqual([]);
  });

  test('after a pause, for a client that reports no cursor', async () => {
    const editor = await startServer({ ...APPS, 'policy.yaml': KUBERNETES });
    await editor.type('policy.yaml');
    await editor.type('policy.yaml', KUBERNETES.replace('database\n', 'databases\n'));
    await editor.problems('policy.yaml').toEqual([MISSES]);
  });
});

describe('a finding that the typing mends goes with that key', () => {
  test('on the line, while the next one waits', async () => {
    const { typist, changes } = await startTyping('app: databas|\n', KUBERNETES.replace('database\n', 'databas\n'));
    await typist.type('e');
    expect(changes()).toEqual([`- policy.yaml ${MISSES}`]);
  });

  test('elsewhere', async () => {
    const { typist, changes } = await startTyping('{app: database}}|\n');
    await typist.type('\n    - podSelector: {matchLabels: {app: fronten');
    expect(changes()).toEqual([]);
    await typist.type('d');
    expect(changes()).toEqual([`- policy.yaml ${BLOCKED}`]);
  });

  test('and is back once the line is finished, if later keys have undone that', async () => {
    const { typist, changes } = await startTyping("'}}|", CALICO);
    await typist.type(`\n  - {action: Allow, source: {selector: "app == 'database'"}}`);
    expect(changes()).toEqual([`- policy.yaml ${BLOCKED}`]);
    await typist.type('\n');
    expect(changes()).toEqual([`- policy.yaml ${BLOCKED}`, `+ policy.yaml ${BLOCKED}`]);
  });
});

test('a finding below the half-typed line moves with its text', async () => {
  const { editor, typist } = await startTyping('app: database|\n');
  const line = () => editor.diagnostics.get(editor.uri('policy.yaml'))![0].range.start.line;
  const before = line();
  await typist.type('\n    matchExpressions:\n    - ke');
  expect(line()).toBe(before + 2);
});

test('findings follow the finished lines while a blank key is left in the file', async () => {
  const editor = await startServer({ ...APPS, 'policy.yaml': KUBERNETES });
  const typist = new Typist(editor, 'web.yaml');
  await typist.click('namespace: ml|');
  await typist.type('\n  annotations:');
  await editor.problems('policy.yaml').toEqual([BLOCKED]);

  await editor.type('web.yaml', editor.text('web.yaml').replace('//database', '//elsewhere.example'));
  await editor.problems('policy.yaml').toEqual([]);
  await typist.click('labels:\n        app: frontend|');
  await typist.type('s\n');
  await editor.problems('web.yaml').toEqual(['selector-template-mismatch']);
});

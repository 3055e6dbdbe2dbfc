import { expect, test } from 'vitest';
import { startServer } from '../support/lsp';
import { deployment, policy, yaml } from '../support/manifests';

const MISSPELT = policy('api', { app: 'trianer' });
const TITLE = 'Ignore selector-matches-nothing on this line';

test.each(['\n', '\r\n'])('offers an ignore comment after the fixes, in a file with %j', async (newline) => {
  const text = yaml(MISSPELT).replaceAll('\n', newline);
  const editor = await startServer({ 'app.yaml': deployment('trainer'), 'policy.yaml': text });
  await editor.problems('policy.yaml').toEqual(['selector-matches-nothing']);
  const actions = await editor.codeActions('policy.yaml', 'trianer', ['quickfix']);
  expect(actions.map(({ title }) => title === TITLE)).toEqual([false, true]);
  await editor.apply(actions[1].edit!);
  const comment = `      # jobnet-ignore: selector-matches-nothing${newline}`;
  expect(editor.text('policy.yaml')).toBe(text.replace('      app:', `${comment}$&`));
  await editor.problems('policy.yaml').toEqual([]);
});

test('offers none where a comment would be data', async () => {
  const patch = 'kind: NetworkPolicy\nmetadata: { name: api, namespace: ml }\napiVersion: networking.k8s.io/v1';
  const editor = await startServer({
    'app.yaml': deployment('trainer'),
    'policy.json': JSON.stringify(policy('json', { app: 'trianer' }), null, 2),
    'k/policy.yaml': policy('api', { app: 'trainer' }),
    'k/kustomization.yaml': `resources: [policy.yaml]\npatches:\n  - patch: |\n${`${patch}\nspec:\n  podSelector: { matchLabels: { app: trianer } }`.replace(/^/gm, '      ')}\n`,
  });
  for (const name of ['policy.json', 'k/kustomization.yaml']) {
    await editor.problems(name).toEqual(['selector-matches-nothing']);
    expect((await editor.codeActions(name, 'trianer')).map(({ title }) => title)).not.toContain(TITLE);
  }
});

test('a misspelt rule in a comment gets a finding, whose fix makes the comment work', async () => {
  const text = yaml(MISSPELT).replace('trianer', '$& # jobnet-ignore: selector-matches-nothnig it comes later');
  const editor = await startServer({ 'app.yaml': deployment('trainer'), 'policy.yaml': text });
  await editor.problems('policy.yaml').toEqual(['selector-matches-nothing', 'ignored-rule-unknown']);
  const actions = await editor.codeActions('policy.yaml', 'nothnig', ['quickfix']);
  await editor.apply(actions.find(({ title }) => title === 'Change to selector-matches-nothing')!.edit!);
  expect(editor.text('policy.yaml')).toBe(text.replace('nothnig', 'nothing'));
  await editor.problems('policy.yaml').toEqual([]);
});

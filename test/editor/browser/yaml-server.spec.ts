import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openWorkbench } from '../support/browser';
import { buildYamlExtension } from '../support/yaml-extension';

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: api, namespace: ml}\nspec:\n';

const PORT = { required: ['protocol'] };
const SPEC = {
  additionalProperties: false,
  properties: {
    podSelector: {},
    policyTypes: { type: 'array' },
    ingress: { items: { properties: { ports: { items: PORT } } } },
  },
};

const POLICIES = `# yaml-language-server: $schema=./policy.schema
${HEADER}  podSelector: {}
  ingres: []
  ingress: [{ports: [{port: 70000}]}]
  policyTypes: {}
---
${HEADER.replace('api,', 'web,')}  podSelector: a: b
`;

test('beside the YAML server, each fault is listed once', async () => {
  const editor = await openWorkbench({
    files: { 'policy.yaml': POLICIES, 'policy.schema': JSON.stringify({ properties: { spec: SPEC } }) },
    open: 'policy.yaml',
    extensions: [buildYamlExtension()],
  });
  const rows = await editor.showProblems();
  await expect
    .poll(() => rows.allInnerTexts())
    .toEqual([
      expect.stringContaining('Property ingres is not allowed'),
      expect.stringContaining('Missing property "protocol"'),
      expect.stringContaining('70000 is not between'),
      expect.stringContaining('Incorrect type'),
      expect.stringMatching(/^Nested mappings are not allowed in compact mappings\s+YAML/),
    ]);
  await editor.screenshot('beside-yaml-server');
});

test('beside the YAML server, the help of a setting shows once', async () => {
  const schema = readFileSync(new URL('../../../syntaxes/jobnet.schema.json', import.meta.url), 'utf8');
  const config = '# yaml-language-server: $schema=./config.schema\nexclude: []\nunheard: 1\n';
  const editor = await openWorkbench({
    files: { '.jobnet.yaml': config, 'config.schema': schema, 'api.yaml': `${HEADER}  podSelector: a\n` },
    open: '.jobnet.yaml',
    extensions: [buildYamlExtension()],
  });
  // Each of these shows that one of the servers is ready.
  const rows = await editor.showProblems();
  for (const hasText of ['unheard is not allowed', 'it must be a map']) await rows.filter({ hasText }).waitFor();
  await editor.goTo(2, 3);
  await editor.runCommand('Show or Focus Hover');
  const parts = editor.page.locator('.monaco-hover .hover-row');
  await expect.poll(() => parts.allInnerTexts()).toEqual([expect.stringContaining('config.schema')]);
});

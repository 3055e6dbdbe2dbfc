import { expect, test } from 'vitest';
import { openWorkbench } from '../support/browser';
import { buildYamlExtension } from '../support/yaml-extension';

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: api, namespace: ml}\nspec:\n';

const PORT = { required: ['protocol'] };
const SPEC = {
  additionalProperties: false,
  properties: { podSelector: {}, ingress: { items: { properties: { ports: { items: PORT } } } } },
};

const POLICIES = `# yaml-language-server: $schema=./policy.schema
${HEADER}  podSelector: {}
  ingres: []
  ingress: [{ports: [{port: 70000}]}]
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
      expect.stringMatching(/^Nested mappings are not allowed in compact mappings\s+YAML/),
    ]);
  await editor.screenshot('beside-yaml-server');
});

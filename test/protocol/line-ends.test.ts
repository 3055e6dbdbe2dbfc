import { expect, test } from 'vitest';
import { startServer } from '../support/lsp';

const TEXT = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: p}
spec:
  podSelector: {}
  # jobnet-ignore: invalid-manifest
  ingres: []
  egres: []
`;

test.each(['\n', '\r\n', '\r'])('lines that end in %j have the same findings and fixes', async (lineEnd) => {
  const editor = await startServer({ 'a.yaml': TEXT.replaceAll('\n', lineEnd) });
  const range = { start: { line: 7, character: 2 }, end: { line: 7, character: 7 } };
  await expect.poll(() => editor.diagnostics.get(editor.uri('a.yaml'))).toMatchObject([{ range }]);
  await editor.type('a.yaml');
  const [fix] = await editor.codeActions('a.yaml', 'egres:', ['quickfix']);
  await editor.apply(fix.edit!);
  expect(editor.text('a.yaml')).toBe(TEXT.replace('egres:', 'egress:').replaceAll('\n', lineEnd));
});

import { expect, test } from 'vitest';
import type { CompletionList, Hover } from 'vscode-languageserver';
import { startServer } from '../support/lsp';
import { deployment, policy } from '../support/manifests';

test('hover and completion answer while files are being read, and lenses wait', async () => {
  const editor = await startServer({ 'api.yaml': deployment('api'), 'policy.yaml': policy('api', { app: 'api' }) });
  // Reading starts by asking for a progress bar, so it stands still until that is answered.
  const asked = new Promise<() => void>((resolve) =>
    editor.connection.onRequest('window/workDoneProgress/create', () => new Promise<void>((answer) => resolve(answer))),
  );
  await editor.changedOnDisk({ '.gitignore': 'created' });
  const resume = await asked;

  const at = editor.at('policy.yaml', 'app: a|pi');
  let hasLenses = false;
  const lenses = editor.request('textDocument/codeLens', at).finally(() => (hasLenses = true));
  const hover = async () => JSON.stringify((await editor.request<Hover>('textDocument/hover', at)).contents);
  expect(await hover()).toMatch(/Selects 1 pod group.*may be incomplete/);
  const completions = await editor.request<CompletionList>('textDocument/completion', at);
  expect(completions).toMatchObject({ isIncomplete: true, items: [{ label: 'api' }] });
  expect(hasLenses).toBe(false);

  resume();
  expect(await lenses).toHaveLength(1);
  expect(await hover()).not.toContain('may be incomplete');
});

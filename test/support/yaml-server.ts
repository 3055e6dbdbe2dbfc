import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { onTestFinished } from 'vitest';
import {
  createProtocolConnection,
  type CompletionList,
  type ConfigurationParams,
  type Diagnostic,
  type PublishDiagnosticsParams,
} from 'vscode-languageserver/node';
import type { Editor } from './lsp';

export const YAML_SERVER = createRequire(import.meta.url).resolve('yaml-language-server/bin/yaml-language-server');

/** It would otherwise download catalogues of schemas. */
export const OFFLINE_SETTINGS = { schemaStore: { enable: false }, kubernetesCRDStore: { enable: false, url: '' } };

/**
 * Starts the real yaml-language-server on the folder of an editor. It is asked about the editor's current texts.
 * @param schemas Patterns of the files that each schema is for, by the name of the schema's file in that folder.
 */
export async function startYamlServer(editor: Editor, schemas: Record<string, string[]> = {}) {
  const child = spawn(process.execPath, [YAML_SERVER, '--stdio'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const connection = createProtocolConnection(child.stdout, child.stdin);
  onTestFinished(() => {
    connection.dispose();
    child.kill();
  });
  const settings = {
    ...OFFLINE_SETTINGS,
    schemas: Object.fromEntries(Object.entries(schemas).map(([name, patterns]) => [editor.uri(name), patterns])),
  };
  connection.onRequest('workspace/configuration', ({ items }: ConfigurationParams) =>
    items.map(({ section }) => (section === 'yaml' ? settings : {})),
  );
  const nextNotification = <Params>(method: string) =>
    new Promise<Params>((resolve) => connection.onNotification(method, resolve));
  connection.listen();
  await connection.sendRequest('initialize', {
    processId: process.pid,
    workspaceFolders: [{ uri: editor.uri(''), name: 'test' }],
    capabilities: { textDocument: { completion: { completionItem: { snippetSupport: true } } } },
  });
  // This makes it say when its settings are in force.
  await connection.sendNotification('yaml/supportSchemaSelection', {});
  const configured = nextNotification('yaml/schema/store/initialized');
  await connection.sendNotification('initialized', {});
  await configured;

  let version = 0;
  /** Opening a file again replaces its text. */
  const diagnostics = async (name: string): Promise<Diagnostic[]> => {
    const published = nextNotification<PublishDiagnosticsParams>('textDocument/publishDiagnostics');
    const textDocument = { uri: editor.uri(name), languageId: 'yaml', version: ++version, text: editor.text(name) };
    await connection.sendNotification('textDocument/didOpen', { textDocument });
    return (await published).diagnostics;
  };
  return {
    diagnostics,
    /** At the `|` in some of the file's text. */
    async completions(name: string, text: string) {
      await diagnostics(name);
      return (await connection.sendRequest<CompletionList>('textDocument/completion', editor.at(name, text))).items;
    },
  };
}

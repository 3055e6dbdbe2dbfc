import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { onTestFinished } from 'vitest';
import {
  createProtocolConnection,
  type ConfigurationParams,
  type Diagnostic,
  type PublishDiagnosticsParams,
} from 'vscode-languageserver/node';
import type { Editor } from './lsp';

export const YAML_SERVER = createRequire(import.meta.url).resolve('yaml-language-server/bin/yaml-language-server');

/** It would otherwise download catalogues of schemas. */
export const OFFLINE_SETTINGS = { schemaStore: { enable: false }, kubernetesCRDStore: { enable: false, url: '' } };

/**
 * Says how to run the real yaml-language-server, in the form of JobNet's option.
 * @param schemas Patterns of the files that each schema is for, by the schema's URL or path.
 */
export function describeYamlServer(schemas: Record<string, string[]> = {}) {
  const yaml = { ...OFFLINE_SETTINGS, schemas };
  return { command: [process.execPath, YAML_SERVER, '--stdio'], settings: { yaml } };
}

/** Starts the server as an editor does, on the editor's folder. It is asked about the editor's current texts. */
export async function startYamlServer(editor: Editor, { command, settings }: ReturnType<typeof describeYamlServer>) {
  const child = spawn(command[0], command.slice(1), { stdio: ['pipe', 'pipe', 'inherit'] });
  const connection = createProtocolConnection(child.stdout, child.stdin);
  onTestFinished(() => {
    connection.dispose();
    child.kill();
  });
  connection.onRequest('workspace/configuration', ({ items }: ConfigurationParams) =>
    items.map(({ section }) => (section === 'yaml' ? settings.yaml : {})),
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
    async request<Result>(method: string, name: string, params: object) {
      await diagnostics(name);
      return connection.sendRequest<Result>(method, params);
    },
  };
}

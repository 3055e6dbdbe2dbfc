import { workspace, type ExtensionContext } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import type { InitializationOptions } from '../../server/src/lsp/protocol';
import { parseServerUri } from './features/rule-pages';
import { batchFileEvents } from './file-events';
import { dropRepeats } from './other-extensions';

// Files are chosen by name, because other extensions give manifests languages of their own, such as `helm`.
export const MANIFEST_GLOB = '**/{*.yaml,*.yml,*.json,Kustomization}';

export const MANIFEST_DOCUMENTS = [
  { scheme: 'file', pattern: MANIFEST_GLOB },
  { scheme: 'untitled', language: 'yaml' },
];

export function createClient(extension: ExtensionContext): LanguageClient {
  const client: LanguageClient = new LanguageClient(
    'jobnet',
    'JobNet',
    { module: extension.asAbsolutePath('dist/cli.js'), args: ['lsp'], transport: TransportKind.ipc },
    {
      documentSelector: MANIFEST_DOCUMENTS,
      // This is a function, so that a restarted server learns that the workspace has become trusted.
      initializationOptions: (): InitializationOptions => ({ trusted: workspace.isTrusted, commands: true }),
      uriConverters: { code2Protocol: (uri) => uri.toString(), protocol2Code: parseServerUri },
      middleware: { ...dropRepeats(extension), workspace: { didChangeWatchedFile: batchFileEvents(() => client) } },
    },
  );
  return client;
}

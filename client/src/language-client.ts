import { workspace, type ExtensionContext } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import type { InitializationOptions } from '../../server/src/lsp/protocol';
import { batchFileEvents } from './file-events';
import { dropRepeats } from './other-extensions';

// Files are chosen by name, because other extensions give manifests languages of their own, such as `helm`.
const MANIFEST_PATTERNS = ['**/*.{yaml,yml,json}', '**/Kustomization'];

const MANIFEST_DOCUMENTS = [
  ...MANIFEST_PATTERNS.map((pattern) => ({ scheme: 'file', pattern })),
  { scheme: 'untitled', language: 'yaml' },
];

export function createClient(extension: ExtensionContext): LanguageClient {
  const client: LanguageClient = new LanguageClient(
    'jobnet',
    'JobNet',
    { module: extension.asAbsolutePath('dist/cli.js'), args: ['lsp'], transport: TransportKind.ipc },
    {
      documentSelector: MANIFEST_DOCUMENTS,
      // A function, so that a restarted server learns that the workspace has become trusted.
      initializationOptions: (): InitializationOptions => ({ trusted: workspace.isTrusted, commands: true }),
      middleware: { ...dropRepeats(extension), workspace: { didChangeWatchedFile: batchFileEvents(() => client) } },
    },
  );
  return client;
}

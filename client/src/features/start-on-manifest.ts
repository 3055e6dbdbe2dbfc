/**
 * The extension is active in every window, because the editor's search for `workspaceContains` gives up after seven
 * seconds. So it looks for manifests itself, and starts the server at the first. A command starts it too.
 */
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { CancellationTokenSource, Disposable, languages, workspace, type TextDocument, type Uri } from 'vscode';
import { decodeText } from '../../../server/src/manifests/encoding';
import type { ClientFeature } from '../feature';
import { MANIFEST_DOCUMENTS, MANIFEST_GLOB } from '../language-client';

/** How much of a file is searched, since a data set in JSON can have gigabytes. */
const SEARCHED_BYTES = 2 ** 16;

const TELLING_NAME = /\/(\.jobnet\.yaml|kustomization\.ya?ml|Kustomization)$/;
const TOP_LEVEL_HEADER = /^(apiVersion|kind):/m;
const NESTED_HEADER = [/\bapiVersion["']?\s*:/, /\bkind["']?\s*:/];

export const startOnManifest: ClientFeature = ({ client }) => {
  const search = new CancellationTokenSource();

  const start = (): void => {
    if (search.token.isCancellationRequested) return;
    listeners.dispose();
    // The language client tells the user itself when the server does not start.
    client.start().catch(() => undefined);
  };
  const checkDocument = (document: TextDocument): void => {
    if (languages.match(MANIFEST_DOCUMENTS, document) === 0) return;
    const text = document.getText();
    // A policy is written from an empty file.
    if (looksLikeManifest(document.uri, text) || (document.languageId === 'yaml' && text.trim() === '')) start();
  };
  const checkFile = async (file: Uri): Promise<void> => {
    if (!file.path.includes('/node_modules/') && looksLikeManifest(file, await readStart(file))) start();
  };
  const checkFolders = async (): Promise<void> => {
    for (const file of await workspace.findFiles(MANIFEST_GLOB, '**/{.git,node_modules}', undefined, search.token))
      if (!search.token.isCancellationRequested) await checkFile(file);
  };

  const watcher = workspace.createFileSystemWatcher(MANIFEST_GLOB);
  const listeners = Disposable.from(
    new Disposable(() => search.cancel()),
    watcher,
    watcher.onDidCreate(checkFile),
    watcher.onDidChange(checkFile),
    workspace.onDidChangeWorkspaceFolders(checkFolders),
    workspace.onDidOpenTextDocument(checkDocument),
    workspace.onDidChangeTextDocument(({ document }) => checkDocument(document)),
  );
  workspace.textDocuments.forEach(checkDocument);
  void checkFolders();
  return listeners;
};

function looksLikeManifest({ path }: Uri, text: string): boolean {
  return TELLING_NAME.test(path) || TOP_LEVEL_HEADER.test(text) || NESTED_HEADER.every((key) => key.test(text));
}

/** The text at the start of a file. Empty if the file cannot be read. */
function readStart(file: Uri): Promise<string> {
  return buffer(createReadStream(file.fsPath, { end: SEARCHED_BYTES })).then(decodeText, () => '');
}

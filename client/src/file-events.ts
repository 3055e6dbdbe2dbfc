import { DidChangeWatchedFilesNotification, type FileEvent, type LanguageClient } from 'vscode-languageclient/node';

/** How long changes are gathered: long enough for those of one checkout to arrive together. */
const BATCH_MS = 250;

/**
 * Sends changes on disk a fixed time after the first of them. The language client itself waits for a pause, which never
 * comes while a program writes a log in the workspace.
 */
export function batchFileEvents(client: () => LanguageClient): (event: FileEvent) => Promise<void> {
  const pending: FileEvent[] = [];
  return async (event) => {
    if (pending.push(event) > 1) return;
    await new Promise((resolve) => setTimeout(resolve, BATCH_MS));
    const changes = pending.splice(0);
    // A server that starts later reads the disk anew.
    if (client().isRunning()) await client().sendNotification(DidChangeWatchedFilesNotification.type, { changes });
  };
}

import { Disposable, ProgressLocation, window, type QuickPickItem } from 'vscode';
import {
  FETCH_COMMAND,
  FETCH_PROGRESS_NOTIFICATION,
  FETCH_REQUEST,
  type FetchedInfo,
  type FetchProgress,
  type FetchResult,
} from '../../../server/src/lsp/protocol';
import type { ClientFeature } from '../feature';
import { catchCancellation, registerCommand, showInformation, withoutIcons, withoutLinks } from '../messages';

const SHOW_LIST = 'Show List';
const STATUSES = {
  failed: { icon: 'error', words: 'failed' },
  fetched: { icon: 'cloud-download', words: 'fetched' },
  cached: { icon: 'check', words: 'already in the cache' },
};

/** Has the server download the remote charts and bases, and shows what became of each. */
export const fetchRemotes: ClientFeature = ({ client }) => {
  let onProgress: ((progress: FetchProgress) => void) | undefined;
  let isRunning = false;

  const ask = (): Thenable<FetchResult> =>
    window.withProgress(
      { location: ProgressLocation.Notification, title: 'JobNet: Fetching charts and bases', cancellable: true },
      (progress, token) => {
        onProgress = ({ done, total }) => progress.report({ message: `${done} of ${total}` });
        return client.sendRequest<FetchResult>(FETCH_REQUEST, {}, token);
      },
    );

  const run = async (): Promise<void> => {
    if (isRunning) {
      showInformation('JobNet is fetching already.');
      return;
    }
    isRunning = true;
    const result = await catchCancellation(ask()).finally(() => (isRunning = false));
    if (result) void showResult(result);
  };

  return Disposable.from(
    registerCommand(FETCH_COMMAND, 'JobNet could not fetch', run),
    client.onNotification(FETCH_PROGRESS_NOTIFICATION, (progress: FetchProgress) => onProgress?.(progress)),
  );
};

async function showResult({ summary, remotes }: FetchResult): Promise<void> {
  if (remotes.length === 0) {
    showInformation(summary);
    return;
  }
  const message = withoutLinks(`Remote charts and bases: ${summary}`);
  const choice = remotes.some(({ status }) => status === 'failed')
    ? await window.showWarningMessage(message, SHOW_LIST)
    : await window.showInformationMessage(message, SHOW_LIST);
  if (choice !== SHOW_LIST) return;
  const items = Object.keys(STATUSES).flatMap((wanted) =>
    remotes.filter(({ status }) => status === wanted).map(toItem),
  );
  const options = { title: 'Remote charts and bases', placeHolder: summary, matchOnDetail: true };
  const chosen = await window.showQuickPick(items, options);
  // A row of the list cuts a long cause short.
  if (chosen) showInformation(chosen.text);
}

function toItem({ status, name, detail }: FetchedInfo): QuickPickItem & { readonly text: string } {
  const { icon, words } = STATUSES[status];
  const outcome = detail === '' ? words : `${words}: ${detail}`;
  return { label: `$(${icon}) ${withoutIcons(name)}`, detail: withoutIcons(outcome), text: `${name}: ${outcome}` };
}

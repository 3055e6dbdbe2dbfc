import { window } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import {
  NAMESPACE_TARGETS_REQUEST,
  TARGETS_REQUEST,
  type TargetInfo,
  type TargetsParams,
} from '../../server/src/lsp/protocol';
import { showInformation } from './messages';

/** The id of the job or webhook server that the user means. The user is asked only when that is not obvious. */
export async function chooseTarget(client: LanguageClient, title: string): Promise<string | undefined> {
  const place: TargetsParams = findCursor(client) ?? {};
  const targets = await client.sendRequest<TargetInfo[]>(TARGETS_REQUEST, place);
  const inActiveFile = targets.filter(({ uri }) => uri === place.uri);
  const obvious = targets.find(({ atCursor }) => atCursor) ?? findOnly(inActiveFile) ?? findOnly(targets);
  return obvious?.id ?? pickAnyTarget(client, title);
}

/** Asks for a job, a webhook server or a namespace. */
export async function pickAnyTarget(client: LanguageClient, title: string): Promise<string | undefined> {
  const requests = [TARGETS_REQUEST, NAMESPACE_TARGETS_REQUEST];
  const targets = (await Promise.all(requests.map((request) => client.sendRequest<TargetInfo[]>(request, {})))).flat();
  if (targets.length === 0) {
    showInformation('JobNet found no job or webhook server in this workspace.');
    return undefined;
  }
  const items = targets.map(({ id, label, description }) => ({ id, label, description }));
  const placeHolder = 'Choose a job, a webhook server or a namespace';
  return (await window.showQuickPick(items, { title, placeHolder, matchOnDescription: true }))?.id;
}

export function findCursor({ code2ProtocolConverter: convert }: LanguageClient): Required<TargetsParams> | undefined {
  // While a panel has the focus, no text editor is active.
  const editor = window.activeTextEditor ?? window.visibleTextEditors[0];
  if (!editor) return undefined;
  return { uri: convert.asUri(editor.document.uri), position: convert.asPosition(editor.selection.active) };
}

function findOnly<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

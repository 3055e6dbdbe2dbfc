import { window } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { TARGETS_REQUEST, type TargetInfo, type TargetsParams } from '../../server/src/lsp/protocol';
import { inform } from './messages';

/** The id of the job or webhook server that the user means: the one at the cursor, the only one, or their pick. */
export async function chooseTarget(client: LanguageClient, title: string): Promise<string | undefined> {
  const targets = await client.sendRequest<TargetInfo[]>(TARGETS_REQUEST, cursor(client));
  if (targets.length === 0) {
    inform('JobNet found no job or webhook server in this workspace.');
    return undefined;
  }
  const obvious = targets.length === 1 ? targets[0] : targets.find((target) => target.atCursor);
  if (obvious) return obvious.id;

  const items = targets.map(({ id, label, description }) => ({ id, label, description }));
  const placeHolder = 'Choose a job or webhook server';
  return (await window.showQuickPick(items, { title, placeHolder, matchOnDescription: true }))?.id;
}

function cursor({ code2ProtocolConverter: convert }: LanguageClient): TargetsParams {
  const editor = window.activeTextEditor;
  if (!editor) return {};
  return { uri: convert.asUri(editor.document.uri), position: convert.asPosition(editor.selection.active) };
}

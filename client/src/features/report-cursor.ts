import { Disposable, window, workspace, type TextEditor } from 'vscode';
import { CURSOR_NOTIFICATION, type CursorParams } from '../../../server/src/lsp/protocol';
import type { ClientFeature } from '../feature';

/** Tells the server when the user is done with a line, since it holds back what it finds in a half-typed one. */
export const reportCursor: ClientFeature = ({ client }) => {
  const report = (editor: TextEditor | undefined): void => {
    const converter = client.code2ProtocolConverter;
    const params: CursorParams = editor
      ? {
          cursor: {
            uri: converter.asUri(editor.document.uri),
            position: converter.asPosition(editor.selection.active),
          },
        }
      : {};
    // The change that moved the cursor has to reach the server first.
    setImmediate(() => {
      if (client.isRunning()) void client.sendNotification(CURSOR_NOTIFICATION, params);
    });
  };
  return Disposable.from(
    window.onDidChangeActiveTextEditor(report),
    window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === window.activeTextEditor) report(textEditor);
    }),
    workspace.onDidChangeTextDocument(({ reason }) => {
      // Only undo and redo have a reason. To the server, undoing one key looks like typing another.
      if (reason !== undefined) report(undefined);
    }),
  );
};

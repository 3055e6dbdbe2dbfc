import { Disposable, window } from 'vscode';
import { State } from 'vscode-languageclient/node';
import { OUTDATED_NOTIFICATION } from '../../../server/src/lsp/preview-protocol';
import type { ClientFeature } from '../feature';
import { registerCommand } from '../messages';
import { ConnectionExplanation } from '../preview/explanation';
import { PolicyPreview } from '../preview/preview';

export const registerPreview: ClientFeature = (context) => {
  const preview = new PolicyPreview(context);
  const explanation = new ConnectionExplanation(context);
  const panels = [preview.panel, explanation.panel];
  const refresh = (): void => panels.forEach((panel) => panel.refresh());
  return Disposable.from(
    ...panels,
    // A code lens passes the id of its job. The palette passes nothing, and the editor title passes a file.
    registerCommand('jobnet.previewPolicies', 'JobNet could not open the preview', (argument) =>
      preview.open(typeof argument === 'string' ? argument : undefined),
    ),
    registerCommand('jobnet.previewNamespace', 'JobNet could not open the preview', () => preview.openNamespace()),
    registerCommand('jobnet.previewAllNamespaces', 'JobNet could not open the preview', () =>
      preview.openAllNamespaces(),
    ),
    registerCommand('jobnet.explainConnection', 'JobNet could not explain the connection', () => explanation.ask()),
    context.client.onNotification(OUTDATED_NOTIFICATION, refresh),
    // A restarted server does not know that anyone is waiting to hear of changes.
    context.client.onDidChangeState(({ newState }) => newState === State.Running && refresh()),
    window.onDidChangeActiveTextEditor((editor) => preview.follow(editor)),
    window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === window.activeTextEditor) preview.follow(textEditor);
    }),
  );
};

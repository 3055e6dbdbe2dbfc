import { Disposable, StatusBarAlignment, window } from 'vscode';
import * as protocol from '../../../server/src/lsp/protocol';
import type { ClientFeature } from '../feature';
import { isEditable } from '../files';
import { registerCommand, showInformation, withoutIcons } from '../messages';

const COMMAND = 'jobnet.switchEnvironment';
const NONE: protocol.EnvironmentsResult = { names: [] };

/** Shows the environment of the current file in the status bar, and switches it for hover and preview. */
export const registerEnvironmentStatus: ClientFeature = ({ client }) => {
  const item = window.createStatusBarItem('environment', StatusBarAlignment.Right);
  item.name = 'JobNet Environment';
  item.command = COMMAND;
  let latest = 0;

  const ask = async (): Promise<protocol.EnvironmentsResult> => {
    const uri = window.activeTextEditor?.document.uri;
    // A request would start the server in a window without manifests.
    if (!uri || !isEditable(uri) || !client.isRunning()) return NONE;
    const params: protocol.EnvironmentsParams = { uri: client.code2ProtocolConverter.asUri(uri) };
    return client.sendRequest<protocol.EnvironmentsResult>(protocol.ENVIRONMENTS_REQUEST, params);
  };

  const refresh = async (): Promise<void> => {
    const turn = ++latest;
    // The server may be restarting, and then tells of the change once it is back.
    const { names, current } = await ask().catch(() => NONE);
    if (turn !== latest) return;
    item.text = `$(layers) ${withoutIcons(current ?? '')}`;
    item.tooltip = `JobNet environment${names.length > 1 ? `, one of ${names.length} that hold this file` : ''}`;
    if (current === undefined) item.hide();
    else item.show();
  };

  const choose = async (): Promise<void> => {
    const { names, current } = await ask();
    if (names.length === 0) {
      showInformation('The current file is in no environment.');
      return;
    }
    const choices = names.map((name) => ({
      name,
      label: withoutIcons(name),
      description: name === current ? 'current' : '',
    }));
    const chosen = await window.showQuickPick(choices, { placeHolder: 'The environment for hover and preview' });
    if (chosen)
      await client.sendRequest(protocol.CHOOSE_ENVIRONMENT_REQUEST, {
        name: chosen.name,
      } satisfies protocol.ChooseEnvironmentParams);
  };

  return Disposable.from(
    item,
    registerCommand(COMMAND, 'JobNet could not switch the environment', choose),
    window.onDidChangeActiveTextEditor(refresh),
    client.onNotification(protocol.ENVIRONMENTS_CHANGED_NOTIFICATION, () => void refresh()),
  );
};

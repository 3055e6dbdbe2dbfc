import { commands, Disposable, StatusBarAlignment, window, workspace, type QuickPickItem } from 'vscode';
import { COVERAGE_NOTIFICATION, type CoverageInfo, type GapInfo } from '../../../server/src/lsp/protocol';
import { pluralise } from '../../../server/src/util/words';
import type { ClientFeature } from '../feature';
import { registerCommand, showInformation, withoutIcons } from '../messages';

const COMMAND = 'jobnet.showGaps';

/** Counts in the status bar what was not checked, and lists it on a click. */
export const registerCoverageStatus: ClientFeature = ({ client }) => {
  const item = window.createStatusBarItem('coverage', StatusBarAlignment.Right);
  item.name = 'JobNet Gaps';
  item.command = COMMAND;
  let latest: CoverageInfo | undefined;

  const update = (coverage: CoverageInfo): void => {
    latest = coverage;
    const count = pluralise(coverage.gaps.length, 'gap');
    item.text = `$(eye-closed) JobNet: ${count}`;
    item.tooltip = `${coverage.summary} Click to see what was not checked.`;
    item.accessibilityInformation = { label: `JobNet has ${count}`, role: 'button' };
    if (coverage.gaps.length > 0) item.show();
    else item.hide();
  };

  const toItem = (gap: GapInfo): QuickPickItem & { readonly gap: GapInfo } => {
    const place = gap.location && client.protocol2CodeConverter.asLocation(gap.location);
    return {
      gap,
      label: withoutIcons(gap.message),
      description: place && withoutIcons(`${workspace.asRelativePath(place.uri)}:${place.range.start.line + 1}`),
      detail: withoutIcons(gap.detail),
    };
  };

  const list = async (): Promise<void> => {
    await client.start();
    if (!latest?.gaps.length) {
      showInformation(latest ? `${latest.summary} There are no gaps.` : 'JobNet is still reading the workspace.');
      return;
    }
    const options = { title: 'What JobNet did not check', placeHolder: latest.summary, matchOnDescription: true };
    const gap = (await window.showQuickPick(latest.gaps.map(toItem), options))?.gap;
    if (!gap) return;
    // A row of the list cuts a long text short, and the remedy is needed while the file is in view.
    showInformation(`${gap.message} ${gap.detail}`);
    const place = gap.location && client.protocol2CodeConverter.asLocation(gap.location);
    if (!place) return;
    // A folder, or a file that may not be read, can only be pointed at.
    await window
      .showTextDocument(place.uri, { selection: place.range })
      .then(undefined, () => commands.executeCommand('revealInExplorer', place.uri));
  };

  return Disposable.from(
    item,
    registerCommand(COMMAND, 'JobNet could not list the gaps', list),
    client.onNotification(COVERAGE_NOTIFICATION, update),
  );
};

import { window, workspace } from 'vscode';
import {
  LENS_PLACES_REQUEST,
  SHOW_PLACES_COMMAND,
  type LensPlace,
  type LensReference,
} from '../../../server/src/lsp/protocol';
import type { ClientFeature } from '../feature';
import { registerCommand, withoutIcons } from '../messages';

/** A click on a code lens lists what it counts, by name. The peek view would show only a line of each file. */
export const showPlaces: ClientFeature = ({ client }) =>
  registerCommand(SHOW_PLACES_COMMAND, 'JobNet could not list the places', async (argument) => {
    const lens = argument as LensReference;
    const rows = (await client.sendRequest<LensPlace[]>(LENS_PLACES_REQUEST, lens)).map((place) => {
      const { uri, range } = client.protocol2CodeConverter.asLocation(place);
      const description = withoutIcons(`${workspace.asRelativePath(uri)}:${range.start.line + 1}`);
      return { uri, range, label: withoutIcons(place.name), description };
    });
    const options = { title: lens.title, placeHolder: 'Choose one to open it', matchOnDescription: true };
    const chosen = await window.showQuickPick(rows, options);
    if (chosen) await window.showTextDocument(chosen.uri, { selection: chosen.range });
  });

import { commands } from 'vscode';
import type { Location } from 'vscode-languageclient';
import { LENS_PLACES_REQUEST, SHOW_PLACES_COMMAND, type LensReference } from '../../../server/src/lsp/protocol';
import type { Feature } from '../feature';
import { registerCommand } from '../messages';

/** A click on a code lens opens the peek view on what it counts. */
export const showPlaces: Feature = ({ client }) =>
  registerCommand(SHOW_PLACES_COMMAND, 'JobNet could not list the places', async (argument) => {
    const lens = argument as LensReference;
    const places = await client.sendRequest<Location[]>(LENS_PLACES_REQUEST, lens);
    const converter = client.protocol2CodeConverter;
    await commands.executeCommand(
      'editor.action.showReferences',
      converter.asUri(lens.uri),
      converter.asPosition(lens.position),
      places.map((place) => converter.asLocation(place)),
    );
  });

import { LSPErrorCodes, ResponseError, type Location, type TextDocumentPositionParams } from 'vscode-languageserver';
import { listDefinitionsAt } from '../features/definition';
import { RenameRefusal } from '../features/labels/obstacles';
import { findReferencesAt } from '../features/labels/references';
import { prepareRename, renameTo, type Renaming } from '../features/labels/rename';
import type { Span } from '../manifests/source-file';
import { uniqueBy } from '../util/collections';
import { toLocation, toRange, toWorkspaceEdit } from './convert';
import type { Feature } from './session';

/**
 * Serves navigation. Definitions answer at once; references and renames must miss nothing, so wait for the analysis.
 */
export const registerNavigation: Feature = (session) => {
  const { connection } = session;
  connection.onDefinition(({ textDocument, position }) => {
    const place = session.findPlaceAt(textDocument.uri, position);
    return toLocations(place ? listDefinitionsAt(place) : []);
  });

  connection.onReferences(async ({ textDocument, position, context }) => {
    const place = await session.findSettledPlaceAt(textDocument.uri, position);
    if (!place) return [];
    const { labels, selectors } = findReferencesAt(place, session.workspace.listEnvironments());
    return toLocations(context.includeDeclaration ? [...labels, ...selectors] : selectors);
  });

  const whenRenamable = async <T>(
    { textDocument, position }: TextDocumentPositionParams,
    answer: (renaming: Renaming) => T,
  ): Promise<T | null> => {
    const place = await session.findSettledPlaceAt(textDocument.uri, position);
    try {
      const renaming = place && prepareRename(place, session.workspace);
      if (renaming && session.workspace.isPartial)
        throw new RenameRefusal('Not all files were read, so a rename could miss some uses.');
      return renaming ? answer(renaming) : null;
    } catch (error) {
      if (error instanceof RenameRefusal) throw new ResponseError(LSPErrorCodes.RequestFailed, error.message);
      throw error;
    }
  };
  connection.onPrepareRename((params) =>
    whenRenamable(params, ({ at, text }) => ({ range: toRange(at), placeholder: text })),
  );
  connection.onRenameRequest((params) =>
    whenRenamable(params, (renaming) => toWorkspaceEdit(renameTo(params.newName, renaming, session.workspace))),
  );

  const canPrepare = session.client.capabilities.textDocument?.rename?.prepareSupport;
  return {
    definitionProvider: true,
    referencesProvider: true,
    renameProvider: canPrepare ? { prepareProvider: true } : true,
  };
};

function toLocations(places: readonly Span[]): Location[] {
  return uniqueBy(places.map(toLocation), (location) => JSON.stringify(location));
}

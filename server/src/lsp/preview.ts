import { ErrorCodes, ResponseError } from 'vscode-languageserver';
import { makeTargetId } from '../analysis/targets';
import { edgeFixes } from '../features/preview/edge-fixes';
import { explainConnection, nextChoices } from '../features/preview/explain-connection';
import { focusOf, type FocusQuery } from '../features/preview/focus';
import { previewOf } from '../features/preview/preview';
import { hideUrlCredentialsIn } from '../util/url-credentials';
import { describeError } from '../util/words';
import { toWorkspaceEdit } from './convert';
import {
  CHOICES_REQUEST,
  EDGE_FIXES_REQUEST,
  EXPLAIN_REQUEST,
  OUTDATED_NOTIFICATION,
  PREVIEW_REQUEST,
  type ChoicesParams,
  type ChoicesResult,
  type EdgeFix,
  type EdgeFixesParams,
  type ExplainParams,
  type FocusParams,
  type PreviewParams,
  type PreviewResult,
} from './preview-protocol';
import type { Feature, Session } from './session';

export const preview: Feature = (session) => {
  const { connection } = session;
  let isWatched = false;

  // Trials change the workspace without telling the session, so answering a request never causes another.
  session.background.onSettled(() => {
    if (!isWatched) return;
    isWatched = false;
    connection.sendNotification(OUTDATED_NOTIFICATION).catch((error: unknown) => session.logFailure(error));
  });

  connection.onRequest<PreviewResult, unknown>(
    PREVIEW_REQUEST,
    async (params: PreviewParams): Promise<PreviewResult> => {
      // An open panel asks at every move of the cursor, which must not hold up hover or completion.
      if (!session.background.isIndexing) await session.background.caughtUp();
      isWatched = true;
      if (session.background.isIndexing) return 'indexing';
      return hideUrlCredentialsIn(previewOf(session.workspace, queryOf(params, session), params.variant)) ?? 'empty';
    },
  );

  connection.onRequest(EDGE_FIXES_REQUEST, ({ target, edge }: EdgeFixesParams): EdgeFix[] =>
    edgeFixes(session.workspace, target, edge).map(({ title, splices, newPaths }) => ({
      title,
      edit: toWorkspaceEdit(splices, newPaths),
    })),
  );

  connection.onRequest(CHOICES_REQUEST, async (params: ChoicesParams): Promise<ChoicesResult> => {
    await session.background.caughtUp();
    const query = queryOf(params, session);
    const focus = focusOf(session.workspace, query);
    return {
      current: focus && makeTargetId(focus),
      choices: answer(() => nextChoices(session.workspace, query, params)),
    };
  });

  connection.onRequest(EXPLAIN_REQUEST, async (params: ExplainParams) => {
    await session.background.caughtUp();
    isWatched = true;
    return answer(() => explainConnection(session.workspace, queryOf(params, session), params));
  });
  return {};
};

function queryOf({ cursor, current }: FocusParams, session: Session): FocusQuery {
  const found = cursor && session.cursorAt(cursor.uri, cursor.position);
  return { cursor: found && { path: found.file.path, offset: found.offset }, current };
}

/** Users type the ends and the port, and should read what is wrong with them without the name of a request. */
function answer<T>(work: () => T): T {
  try {
    return hideUrlCredentialsIn(work());
  } catch (error) {
    throw new ResponseError(ErrorCodes.InvalidParams, describeError(error));
  }
}

import { ErrorCodes, ResponseError } from 'vscode-languageserver';
import { makeTargetId } from '../analysis/targets';
import { proveEdgeFixes } from '../features/preview/edge-fixes';
import { explainConnection, listNextChoices } from '../features/preview/explain-connection';
import { findFocus, type FocusQuery } from '../features/preview/focus';
import { buildOverview } from '../features/preview/overview/overview';
import { buildPreview } from '../features/preview/preview';
import { listRegions } from '../features/preview/regions';
import { hideUrlCredentialsIn } from '../util/url-credentials';
import { describeError } from '../util/words';
import { toWorkspaceEdit } from './convert';
import {
  CHOICES_REQUEST,
  EDGE_FIXES_REQUEST,
  EXPLAIN_REQUEST,
  OUTDATED_NOTIFICATION,
  OVERVIEW_REQUEST,
  PREVIEW_REQUEST,
  REGIONS_REQUEST,
  type ChoicesParams,
  type ChoicesResult,
  type EdgeFix,
  type EdgeFixesParams,
  type ExplainParams,
  type FocusParams,
  type OverviewParams,
  type OverviewResult,
  type PreviewParams,
  type PreviewResult,
} from './preview-protocol';
import type { Feature, Session } from './session';
import { runInSlices } from './slices';

export const registerPreview: Feature = (session) => {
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
      if (!session.background.isIndexing) await session.background.waitForAnalysis();
      isWatched = true;
      if (session.background.isIndexing) return 'indexing';
      return hideUrlCredentialsIn(buildPreview(session.workspace, toQuery(params, session), params.variant)) ?? 'empty';
    },
  );

  connection.onRequest<OverviewResult, unknown>(
    OVERVIEW_REQUEST,
    async (params: OverviewParams): Promise<OverviewResult> => {
      const { background } = session;
      for (;;) {
        if (!background.isIndexing) await background.waitForAnalysis();
        isWatched = true;
        if (background.isIndexing) return 'indexing';
        const { revision } = background;
        const steps = buildOverview(session.workspace, { ...params, cursor: toQuery(params, session).cursor });
        // A trial between two slices replaces parts of the model without a new revision, and leaves work behind.
        const built = await runInSlices(
          steps,
          () => background.revision === revision && session.workspace.settle(() => true),
        );
        if (built) return hideUrlCredentialsIn(built.value) ?? 'empty';
      }
    },
  );

  connection.onRequest(REGIONS_REQUEST, async (params: FocusParams) => {
    await session.background.waitForAnalysis();
    return listRegions(session.workspace, toQuery(params, session));
  });

  connection.onRequest(EDGE_FIXES_REQUEST, ({ target, edge, opened }: EdgeFixesParams): EdgeFix[] =>
    proveEdgeFixes(session.workspace, target, edge, opened).map(({ title, splices, newPaths }) => ({
      title,
      edit: toWorkspaceEdit(splices, newPaths),
    })),
  );

  connection.onRequest(CHOICES_REQUEST, async (params: ChoicesParams): Promise<ChoicesResult> => {
    await session.background.waitForAnalysis();
    const query = toQuery(params, session);
    const focus = findFocus(session.workspace, query);
    return {
      current: focus && makeTargetId(focus),
      choices: answerRequest(() => listNextChoices(session.workspace, query, params)),
    };
  });

  connection.onRequest(EXPLAIN_REQUEST, async (params: ExplainParams) => {
    await session.background.waitForAnalysis();
    isWatched = true;
    return answerRequest(() => explainConnection(session.workspace, toQuery(params, session), params));
  });
  return {};
};

function toQuery({ cursor, current, opened }: FocusParams, session: Session): FocusQuery {
  const found = cursor && session.findCursorAt(cursor.uri, cursor.position);
  return { cursor: found && { path: found.file.path, offset: found.offset }, current, opened };
}

/** Runs a request so that users read what is wrong with the ends and the port that they typed, without its name. */
function answerRequest<T>(work: () => T): T {
  try {
    return hideUrlCredentialsIn(work());
  } catch (error) {
    throw new ResponseError(ErrorCodes.InvalidParams, describeError(error));
  }
}

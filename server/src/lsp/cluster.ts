import { ResponseError, type Diagnostic } from 'vscode-languageserver';
import { computeInterest } from '../analysis/cluster-interest';
import type { Environment } from '../analysis/environment';
import { LiveCluster } from '../analysis/live/cluster';
import { listTargetsAmong } from '../analysis/targets';
import type { Workspace } from '../analysis/workspace';
import { compareWithCluster, formatClusterText } from '../features/cluster/compare';
import {
  describeValidation,
  keepCurrentAnswers,
  listGeneratedPolicies,
  listPoliciesIn,
  listRemarksOn,
  listWrittenPolicies,
  summariseValidation,
  type Answer,
  type ServerRemark,
  type Submission,
} from '../features/cluster/validation';
import { toPosition, toVisibleSpan, type Span } from '../manifests/source-file';
import { listClusterContexts, type ApiOptions } from '../sources/cluster/api';
import { dryRunPolicies } from '../sources/cluster/dry-run';
import type { CredentialCache } from '../sources/cluster/login';
import { readCluster } from '../sources/cluster/read';
import { toRelativePath } from '../sources/paths';
import { groupBy } from '../util/collections';
import { describeError, pluralise } from '../util/words';
import {
  CLUSTER_DOCUMENT_REQUEST,
  COMPARE_REQUEST,
  CONNECT_REQUEST,
  CONTEXTS_REQUEST,
  DISCONNECT_REQUEST,
  DRY_RUN_NOTES_NOTIFICATION,
  TERMINAL_MISSED_CODE,
  VALIDATE_REQUEST,
  type CompareParams,
  type CompareResult,
  type ConnectResult,
  type ContextInfo,
  type DryRunNotes,
  type ValidateParams,
  type ValidateResult,
} from './cluster-protocol';
import { toLivePath, toPath, toRange, toUri } from './convert';
import { LSP_SEVERITIES } from './diagnostics';
import { EditorLoginConsole } from './login-console';
import type { Feature } from './session';
import { onTrustedRequest } from './trust';

type RequestOptions = ApiOptions & { readonly signal: AbortSignal };

/** The latest dry run, with the answers that the client shows notes for. */
interface Noted {
  readonly params: ValidateParams;
  readonly answers: readonly Answer[];
}

const NOTHING_NOTED: Noted = { params: {}, answers: [] };

/** Serves the requests about a live cluster. Nothing here runs unless the client asks for it. */
export const registerCluster: Feature = (session) => {
  const { connection } = session;
  /** Ends the reading that is under way, so that it cannot undo a later request. */
  let reading = new AbortController();
  let noted = NOTHING_NOTED;
  const credentials: CredentialCache = new Map();

  const use = (live: LiveCluster | undefined): void => {
    session.workspace.setCluster(live);
    session.background.onChanged();
  };

  const connect = async (options: RequestOptions): Promise<LiveCluster> => {
    reading.abort();
    reading = new AbortController();
    const signal = AbortSignal.any([options.signal, reading.signal]);
    await session.background.waitForAnalysis();
    const live = new LiveCluster(
      await readCluster(computeInterest(session.workspace.listEnvironments()), { ...options, signal }),
    );
    use(live);
    return live;
  };

  /** Serves a request only in a trusted workspace, since a kubeconfig can run programs. */
  const onClusterRequest = (
    method: string,
    handle: (params: ValidateParams, options: RequestOptions) => Promise<unknown>,
  ): void => {
    const refusal = 'a cluster is only contacted from a trusted workspace';
    onTrustedRequest<ValidateParams>(session, method, refusal, async (params, signal) => {
      const loginConsole = new EditorLoginConsole(connection, params);
      try {
        return await handle(params, { context: params.context, signal, credentials, loginConsole });
      } catch (error) {
        if (!loginConsole.mayRetryInTerminal) throw error;
        throw new ResponseError(TERMINAL_MISSED_CODE, `${describeError(error)}.`);
      } finally {
        loginConsole.close();
      }
    });
  };

  onClusterRequest(CONTEXTS_REQUEST, (): Promise<ContextInfo[]> => listClusterContexts());
  onClusterRequest(CONNECT_REQUEST, async (_, options): Promise<ConnectResult> => {
    const { context, notes } = (await connect(options)).snapshot;
    return { context, notes };
  });
  onClusterRequest(COMPARE_REQUEST, async (params, options): Promise<CompareResult> => {
    const live = await connect(options);
    await session.background.waitForAnalysis();
    const { workspace } = session;
    const report = compareWithCluster(listEnvironmentsFor(params, workspace), live, (span) =>
      getPlaceIn(workspace, span),
    );
    return { context: report.context, notes: report.notes, text: `${formatClusterText(report).join('\n')}\n` };
  });
  onClusterRequest(VALIDATE_REQUEST, async (params, options): Promise<ValidateResult> => {
    await session.background.waitForAnalysis();
    const answers = await dryRunPolicies(listSubmissionsFor(params, session.workspace), options);
    // The user may have gone on editing while the API server answered.
    await session.background.waitForAnalysis();
    const current = keepCurrentAnswers(answers, listSubmissionsFor(params, session.workspace));
    noted = { params, answers: current.filter((answer) => listRemarksOn(answer).length > 0) };
    const outdated = answers.length - current.length;
    const caveat =
      outdated > 0 ? ` Run it again for the ${pluralise(outdated, 'policy', 'policies')} edited since.` : '';
    return { summary: describeValidation(summariseValidation(answers)) + caveat, ...toNotes(current, params) };
  });
  session.background.onSettled(() => {
    const { params, answers } = noted;
    if (answers.length === 0) return;
    noted = { params, answers: keepCurrentAnswers(answers, listSubmissionsFor(params, session.workspace)) };
    if (noted.answers.length < answers.length)
      void connection.sendNotification(DRY_RUN_NOTES_NOTIFICATION, toNotes(noted.answers, params));
  });
  connection.onRequest(DISCONNECT_REQUEST, (): void => {
    reading.abort();
    credentials.clear();
    noted = NOTHING_NOTED;
    use(undefined);
  });
  connection.onRequest(
    CLUSTER_DOCUMENT_REQUEST,
    ({ uri }: { uri: string }): string | null =>
      session.workspace.cluster?.findResourceAt(toLivePath(uri))?.file.text ?? null,
  );
  return {};
};

function listEnvironmentsFor({ uri = '' }: CompareParams, workspace: Workspace): Environment[] {
  const path = uri.startsWith('file:') ? toPath(uri) : undefined;
  const isPlaced = path !== undefined && workspace.listEnvironmentsOf(path).length > 0;
  return isPlaced ? [workspace.getEnvironment(path)] : workspace.listEnvironments();
}

function listSubmissionsFor(params: ValidateParams, workspace: Workspace): Submission[] {
  const { uri, draft } = params;
  if (uri !== undefined && draft !== undefined)
    return listPoliciesIn({ path: uri, text: draft }, workspace.getRoot('').config.defaultNamespace ?? 'default');
  const environments = listEnvironmentsFor(params, workspace);
  const path = (uri && toPath(uri)) ?? '';
  const targets = environments.flatMap((environment) =>
    listTargetsAmong(environment.listSubjectsIn(path), environment),
  );
  return [...listWrittenPolicies(environments), ...targets.flatMap(listGeneratedPolicies)];
}

function getPlaceIn(workspace: Workspace, span: Span): string {
  const { file, start } = toVisibleSpan(span);
  return `${toRelativePath(workspace.getRoot(file.path).folder, file.path)}:${toPosition(file, start).line + 1}`;
}

function toNotes(answers: readonly Answer[], { uri }: ValidateParams): DryRunNotes {
  const files = Array.from(
    groupBy(summariseValidation(answers).remarks, ({ at }) => at.file.path),
    // A draft has its address for a path.
    ([path, remarks]) => ({ uri: path === uri ? path : toUri(path), diagnostics: remarks.map(toDiagnostic) }),
  );
  return { files };
}

function toDiagnostic({ severity, message, at }: ServerRemark): Diagnostic {
  return { source: 'jobnet', code: 'dry-run', severity: LSP_SEVERITIES[severity], message, range: toRange(at) };
}

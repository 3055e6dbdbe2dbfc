import type { Diagnostic } from 'vscode-languageserver';
import { interestOf } from '../analysis/cluster-interest';
import type { Environment } from '../analysis/environment';
import { LiveCluster } from '../analysis/live/cluster';
import { targetsAmong } from '../analysis/targets';
import type { Workspace } from '../analysis/workspace';
import { clusterText, compareWithCluster } from '../features/cluster/compare';
import {
  describeValidation,
  generatedPolicies,
  policiesIn,
  validationOf,
  writtenPolicies,
  type Remark,
  type Submission,
} from '../features/cluster/validation';
import { positionAt, visibleSpan, type Span } from '../manifests/source-file';
import { clusterContexts } from '../sources/cluster/api';
import { dryRun } from '../sources/cluster/dry-run';
import { readCluster } from '../sources/cluster/read';
import { relativePath } from '../sources/paths';
import { groupBy } from '../util/collections';
import {
  CLUSTER_DOCUMENT_REQUEST,
  COMPARE_REQUEST,
  CONNECT_REQUEST,
  CONTEXTS_REQUEST,
  DISCONNECT_REQUEST,
  VALIDATE_REQUEST,
  type CompareParams,
  type CompareResult,
  type ConnectParams,
  type ConnectResult,
  type ContextInfo,
  type ValidateParams,
  type ValidateResult,
} from './cluster-protocol';
import { toLivePath, toPath, toRange, toUri } from './convert';
import { SEVERITIES } from './diagnostics';
import type { Feature, Session } from './session';
import { onTrustedRequest } from './trust';

/** Nothing here runs unless the client asks for it. */
export const cluster: Feature = (session) => {
  const { connection } = session;
  /** Ends the reading that is under way, so that it cannot undo a later request. */
  let reading = new AbortController();

  const use = (live: LiveCluster | undefined): void => {
    session.workspace.setCluster(live);
    session.background.changed();
  };

  const connect = async ({ context }: ConnectParams, cancelled: AbortSignal): Promise<LiveCluster> => {
    reading.abort();
    reading = new AbortController();
    const signal = AbortSignal.any([cancelled, reading.signal]);
    await session.background.caughtUp();
    const live = new LiveCluster(await readCluster(interestOf(session.workspace.environments()), { context, signal }));
    use(live);
    return live;
  };

  onClusterRequest(session, CONTEXTS_REQUEST, (): Promise<ContextInfo[]> => clusterContexts());
  onClusterRequest(session, CONNECT_REQUEST, async (params: ConnectParams, signal): Promise<ConnectResult> => {
    const { context, notes } = (await connect(params, signal)).snapshot;
    return { context, notes };
  });
  onClusterRequest(session, COMPARE_REQUEST, async (params: CompareParams, signal): Promise<CompareResult> => {
    const live = await connect(params, signal);
    await session.background.caughtUp();
    const { workspace } = session;
    const report = compareWithCluster(environmentsFor(params, workspace), live, (span) => placeIn(workspace, span));
    return { context: report.context, notes: report.notes, text: `${clusterText(report).join('\n')}\n` };
  });
  onClusterRequest(session, VALIDATE_REQUEST, async (params: ValidateParams, signal): Promise<ValidateResult> => {
    await session.background.caughtUp();
    const submissions = submissionsFor(params, session.workspace);
    const validation = validationOf(await dryRun(submissions, { context: params.context, signal }));
    const files = Array.from(
      groupBy(validation.remarks, ({ at }) => at.file.path),
      ([path, remarks]) => ({ uri: path === params.uri ? path : toUri(path), diagnostics: remarks.map(toDiagnostic) }),
    );
    return { summary: describeValidation(validation), files };
  });
  connection.onRequest(DISCONNECT_REQUEST, (): void => {
    reading.abort();
    use(undefined);
  });
  connection.onRequest(
    CLUSTER_DOCUMENT_REQUEST,
    ({ uri }: { uri: string }): string | null =>
      session.workspace.cluster?.resourceAt(toLivePath(uri))?.file.text ?? null,
  );
  return {};
};

/** A kubeconfig can run programs, so an untrusted workspace gets no further than this. */
function onClusterRequest(
  session: Session,
  method: string,
  handle: (params: ValidateParams, signal: AbortSignal) => Promise<unknown>,
): void {
  onTrustedRequest(session, method, 'a cluster is only contacted from a trusted workspace', handle);
}

function environmentsFor({ uri = '' }: CompareParams, workspace: Workspace): Environment[] {
  const path = uri.startsWith('file:') ? toPath(uri) : undefined;
  const isPlaced = path !== undefined && workspace.environmentsOf(path).length > 0;
  return isPlaced ? [workspace.environmentOf(path)] : workspace.environments();
}

function submissionsFor(params: ValidateParams, workspace: Workspace): Submission[] {
  const { uri, draft } = params;
  if (uri !== undefined && draft !== undefined)
    return policiesIn({ path: uri, text: draft }, workspace.rootOf('').config.defaultNamespace ?? 'default');
  const environments = environmentsFor(params, workspace);
  const path = (uri && toPath(uri)) ?? '';
  const targets = environments.flatMap((environment) => targetsAmong(environment.subjectsIn(path), environment));
  return [...writtenPolicies(environments), ...targets.flatMap(generatedPolicies)];
}

function placeIn(workspace: Workspace, span: Span): string {
  const { file, start } = visibleSpan(span);
  return `${relativePath(workspace.rootOf(file.path).folder, file.path)}:${positionAt(file, start).line + 1}`;
}

function toDiagnostic({ severity, message, at }: Remark): Diagnostic {
  return { source: 'jobnet', code: 'dry-run', severity: SEVERITIES[severity], message, range: toRange(at) };
}

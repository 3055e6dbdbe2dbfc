import { randomUUID } from 'node:crypto';
import {
  commands,
  Disposable,
  languages,
  ProgressLocation,
  StatusBarAlignment,
  ThemeColor,
  window,
  workspace,
  type StatusBarItem,
  type TextDocument,
} from 'vscode';
import { ResponseError, State, WorkDoneProgress, type LanguageClient } from 'vscode-languageclient/node';
import {
  CLUSTER_SCHEME,
  COMPARE_REQUEST,
  CONNECT_REQUEST,
  CONTEXTS_REQUEST,
  DISCONNECT_REQUEST,
  DRY_RUN_NOTES_NOTIFICATION,
  PASSWORD_REQUEST,
  TERMINAL_MISSED_CODE,
  TERMINAL_REQUEST,
  VALIDATE_REQUEST,
  type CompareParams,
  type CompareResult,
  type ConnectParams,
  type ConnectResult,
  type ContextInfo,
  type DryRunNotes,
  type ValidateParams,
  type ValidateResult,
} from '../../../server/src/lsp/cluster-protocol';
import { describeError } from '../../../server/src/util/words';
import { ClusterDocuments } from '../cluster-documents';
import { askForPassword, runInTerminal } from '../cluster-login';
import type { ClientFeature } from '../feature';
import {
  catchCancellation,
  registerCommand,
  runReportingFailure,
  showInformation,
  withoutIcons,
  withoutLinks,
} from '../messages';

const CONNECT = 'jobnet.connectToCluster';
const DISCONNECT = 'jobnet.disconnectFromCluster';

/** The reading of a cluster that the server uses. */
interface Reading extends ConnectResult {
  readonly time: Date;
  /** Why the latest try to read the cluster again failed. */
  readonly failure?: string;
}

/** Connects to a cluster, compares with it and validates on it. Each command may be given the name of a context. */
export const registerCluster: ClientFeature = ({ client }) => {
  const documents = new ClusterDocuments(client);
  const notes = languages.createDiagnosticCollection('jobnet-dry-run');
  const item = window.createStatusBarItem('cluster', StatusBarAlignment.Right);
  item.name = 'JobNet Cluster';
  item.command = CONNECT;
  let reading: Reading | undefined;

  const use = (next: Reading | undefined): void => {
    reading = next;
    documents.refresh();
    showStatus(item, reading);
  };

  const contextFor = (title: string) => async (): Promise<string | undefined> =>
    reading?.context ?? chooseContext(client, title);

  /** Reads the cluster. After a failure the server keeps what it read before, which the status bar marks as stale. */
  const read = async <Result extends ConnectResult>(
    method: string,
    title: string,
    params: CompareParams,
  ): Promise<Result | undefined> => {
    try {
      const result = await askServer<Result>(client, method, title, params);
      if (result) use({ context: result.context, notes: result.notes, time: new Date() });
      return result;
    } catch (error) {
      if (reading && reading.context === params.context) use({ ...reading, failure: describeError(error) });
      throw error;
    }
  };

  const showNotes = ({ files }: DryRunNotes): void => {
    const convert = client.protocol2CodeConverter;
    notes.clear();
    for (const { uri, diagnostics } of files)
      notes.set(
        convert.asUri(uri),
        diagnostics.map((each) => convert.asDiagnostic(each)),
      );
  };

  const connect = async (login: ConnectParams): Promise<void> => {
    const result = await read(CONNECT_REQUEST, 'Reading the cluster', login);
    if (result?.notes.length) showInformation(result.notes.join(' '));
  };

  const disconnect = async (): Promise<void> => {
    await client.sendRequest(DISCONNECT_REQUEST);
    notes.clear();
    use(undefined);
  };

  const compare = async (login: ConnectParams): Promise<void> => {
    const { uri } = describeDocument(client, window.activeTextEditor?.document);
    const result = await read<CompareResult>(COMPARE_REQUEST, 'Comparing with the cluster', { uri, ...login });
    if (result) await documents.showComparison(result.text);
  };

  const validate = async (login: ConnectParams): Promise<void> => {
    const document = window.activeTextEditor?.document;
    const params = { ...describeDocument(client, document), ...login };
    const result = await askServer<ValidateResult>(
      client,
      VALIDATE_REQUEST,
      'Asking the API server for a dry run',
      params,
    );
    if (!result) return;
    // The server follows the edits of files, but it has only the one text of a draft.
    const isOutdated = document?.isUntitled && (document.isClosed || document.getText() !== params.draft);
    showNotes(isOutdated ? { files: [] } : result);
    showInformation(isOutdated ? 'The text was edited during the dry run. Run it again.' : result.summary);
  };

  return Disposable.from(
    item,
    notes,
    registerClusterCommand(
      CONNECT,
      'JobNet could not read the cluster',
      () => chooseContext(client, 'Connect to Cluster', reading),
      connect,
    ),
    registerCommand(DISCONNECT, 'JobNet could not disconnect', disconnect),
    registerClusterCommand(
      'jobnet.compareWithCluster',
      'JobNet could not compare with the cluster',
      contextFor('Compare with Cluster'),
      compare,
    ),
    registerClusterCommand(
      'jobnet.validateOnCluster',
      'JobNet could not validate on the cluster',
      contextFor('Validate on Cluster'),
      validate,
    ),
    workspace.registerTextDocumentContentProvider(CLUSTER_SCHEME, documents),
    client.onRequest(TERMINAL_REQUEST, runInTerminal),
    client.onRequest(PASSWORD_REQUEST, askForPassword),
    client.onNotification(DRY_RUN_NOTES_NOTIFICATION, showNotes),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.isUntitled && contentChanges.length > 0) notes.delete(document.uri);
    }),
    workspace.onDidCloseTextDocument(({ uri, isUntitled }) => {
      if (isUntitled) notes.delete(uri);
    }),
    // A server that starts again has read no cluster, and could not say when a note is outdated.
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Stopped) return;
      notes.clear();
      use(undefined);
    }),
  );
};

/**
 * Registers a command that logs in to a cluster. If a terminal could mend a failed login, the failure offers one.
 * @param choose Gives the context, unless the command is given its name.
 */
function registerClusterCommand(
  id: string,
  failure: string,
  choose: () => Promise<string | undefined>,
  run: (login: ConnectParams) => Promise<void>,
): Disposable {
  return registerCommand(id, failure, async (argument) => {
    const context = typeof argument === 'string' ? argument : await choose();
    try {
      await run({ context });
    } catch (error) {
      if (!(error instanceof ResponseError && error.code === TERMINAL_MISSED_CODE)) throw error;
      const offer = window.showErrorMessage(withoutLinks(`${failure}: ${error.message}`), 'Log In with a Terminal');
      void runReportingFailure(failure, async () => {
        if (await offer) await run({ context, useTerminal: true });
      });
    }
  });
}

function showStatus(item: StatusBarItem, reading: Reading | undefined): void {
  if (!reading) return item.hide();
  const { context, notes, time, failure } = reading;
  const name = withoutIcons(context);
  item.text = failure ? `$(warning) ${name} (stale)` : `$(cloud) ${name}`;
  item.backgroundColor = failure ? new ThemeColor('statusBarItem.warningBackground') : undefined;
  item.tooltip = [
    ...(failure ? [`JobNet could not read this cluster again: ${failure}`] : []),
    `Findings use what was read on ${time.toLocaleString()}. Click to read it again or to disconnect.`,
    ...notes,
  ].join('\n');
  item.show();
}

async function chooseContext(client: LanguageClient, title: string, reading?: Reading): Promise<string | undefined> {
  const connected = reading?.context;
  const state = reading?.failure ? 'stale' : 'connected';
  const contexts = await client.sendRequest<ContextInfo[]>(CONTEXTS_REQUEST, {});
  if (contexts.length === 0) throw new Error('the kubeconfig has no context.');
  const rank = ({ name, isCurrent }: ContextInfo): number => Number(name === connected) * 2 + Number(isCurrent);
  const choices = contexts
    .toSorted((a, b) => rank(b) - rank(a))
    .map(({ name, server, isCurrent }) => ({
      name,
      label: withoutIcons(name),
      description: name === connected ? `${state}: read it again` : isCurrent ? 'current context' : '',
      detail: withoutIcons(server),
    }));
  const leave = { name: undefined, label: '$(debug-disconnect) Disconnect' };
  const placeHolder = 'Choose a kubeconfig context. JobNet never changes a cluster.';
  const chosen = await window.showQuickPick([...choices, ...(connected === undefined ? [] : [leave])], {
    title,
    placeHolder,
  });
  if (chosen === leave) await commands.executeCommand(DISCONNECT);
  return chosen?.name;
}

/** Sends a request about a cluster, with progress. Undefined if the user chose no context, or cancelled. */
async function askServer<T>(
  client: LanguageClient,
  method: string,
  title: string,
  params: ValidateParams,
): Promise<T | undefined> {
  if (params.context === undefined) return undefined;
  return catchCancellation(
    window.withProgress(
      { location: ProgressLocation.Notification, title: `JobNet: ${title}`, cancellable: true },
      async (progress, token) => {
        // This notification stays for as long as the login lasts, so a device code is safe in it.
        const workDoneToken = randomUUID();
        const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
          if (message) progress.report({ message: linkAddresses(message) });
        });
        try {
          return await client.sendRequest<T>(method, { ...params, workDoneToken, mayAskForPassword: true }, token);
        } finally {
          listener.dispose();
        }
      },
    ),
  );
}

/** Makes each web address a link that shows where it leads. No other text can become one. */
function linkAddresses(message: string): string {
  return withoutLinks(message).replace(
    /https?:\/\/[^\s"'<>()[\]]*[^\s"'<>()[\].,:;]/g,
    (address) => `[${address.replace(/\?.*/, '')}](${address})`,
  );
}

function describeDocument(client: LanguageClient, document?: TextDocument): Pick<ValidateParams, 'uri' | 'draft'> {
  if (!document) return {};
  return {
    uri: client.code2ProtocolConverter.asUri(document.uri),
    draft: document.isUntitled ? document.getText() : undefined,
  };
}

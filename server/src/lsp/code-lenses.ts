import {
  CodeLensRefreshRequest,
  DidChangeConfigurationNotification,
  type CodeLens,
  type Command,
} from 'vscode-languageserver';
import { makeTargetId } from '../analysis/targets';
import { listLensesIn } from '../features/lenses';
import type { Lens } from '../features/lenses/lens';
import { openView } from '../features/view';
import { toLocation, toPath, toRange } from './convert';
import {
  GENERATE_COMMAND,
  LENS_PLACES_REQUEST,
  SHOW_PLACES_COMMAND,
  type LensPlace,
  type LensReference,
} from './protocol';
import type { Feature, Session } from './session';

const SECTION = 'jobnet';

interface LensSettings {
  readonly codeLens?: boolean;
}

export const registerCodeLenses: Feature = (session) => {
  const { connection, client, options } = session;
  const refresh = (): void => {
    if (!client.capabilities.workspace?.codeLens?.refreshSupport) return;
    connection.sendRequest(CodeLensRefreshRequest.type).catch((error: unknown) => session.logFailure(error));
  };
  const isEnabled = watchSetting(session, refresh);
  session.background.onSettled(refresh);

  /** A count from half a workspace would be false, so lenses wait for the analysis. */
  const lensesOf = async (uri: string): Promise<Lens[]> => {
    await session.background.waitForAnalysis();
    const file = session.workspace.file(toPath(uri) ?? '');
    return file ? listLensesIn(openView(session.workspace, file)) : [];
  };

  connection.onCodeLens(async ({ textDocument: { uri } }): Promise<CodeLens[]> => {
    if (!(await isEnabled())) return [];
    return (await lensesOf(uri)).map((lens, index) => {
      const range = toRange(lens.at);
      const command = options.commands ? findCommand(lens, { uri, title: lens.title, index }) : undefined;
      return { range, command: command ?? { title: lens.title, command: '' } };
    });
  });
  // A policy may select thousands of groups, so their places are only sent on a click.
  connection.onRequest(LENS_PLACES_REQUEST, async ({ uri, index }: LensReference): Promise<LensPlace[]> => {
    return (await lensesOf(uri))[index]?.shows?.map(({ name, at }) => ({ name, ...toLocation(at) })) ?? [];
  });
  return { codeLensProvider: {} };
};

function findCommand({ title, shows, generates }: Lens, reference: LensReference): Command | undefined {
  if (generates)
    return { title: `${title}: generate`, command: GENERATE_COMMAND, arguments: [makeTargetId(generates)] };
  return shows?.length ? { title, command: SHOW_PLACES_COMMAND, arguments: [reference] } : undefined;
}

/** Returns a function that reads `jobnet.codeLens`. Some clients wait to be asked for settings; others send them. */
function watchSetting(session: Session, onChange: () => void): () => Promise<boolean> {
  const { connection, client } = session;
  const { configuration, didChangeConfiguration } = client.capabilities.workspace ?? {};
  let sent: LensSettings | undefined;
  let isRegistered = false;
  connection.onDidChangeConfiguration(({ settings }) => {
    sent = (settings as { [SECTION]?: LensSettings } | null)?.[SECTION];
    onChange();
  });
  return async () => {
    if (didChangeConfiguration?.dynamicRegistration && !isRegistered) {
      isRegistered = true;
      // A client that refuses still gets lenses.
      connection.client.register(DidChangeConfigurationNotification.type, { section: SECTION }).catch(() => undefined);
    }
    const asked = configuration ? connection.workspace.getConfiguration(SECTION).catch(() => sent) : sent;
    const settings = (await asked) as LensSettings | null | undefined;
    return settings?.codeLens !== false;
  };
}

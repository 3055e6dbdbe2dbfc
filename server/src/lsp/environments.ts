import { toPath } from './convert';
import {
  CHOOSE_ENVIRONMENT_REQUEST,
  ENVIRONMENTS_CHANGED_NOTIFICATION,
  ENVIRONMENTS_REQUEST,
  type ChooseEnvironmentParams,
  type EnvironmentsParams,
  type EnvironmentsResult,
} from './protocol';
import type { Feature } from './session';

/** Tells the client which environments a file is in, and lets it choose the one that hover and preview use. */
export const registerEnvironments: Feature = (session) => {
  const { connection } = session;
  connection.onRequest(ENVIRONMENTS_REQUEST, async ({ uri }: EnvironmentsParams): Promise<EnvironmentsResult> => {
    // Editors ask at every change of tab, which must not hold up hover or completion.
    await session.background.waitForAnalysis();
    const [path, { workspace }] = [toPath(uri), session];
    if (path === undefined) return { names: [] };
    const names = workspace.listEnvironmentsOf(path).map(({ name }) => name);
    return names.length > 0 ? { names, current: workspace.getEnvironment(path).name } : { names };
  });
  connection.onRequest(CHOOSE_ENVIRONMENT_REQUEST, ({ name }: ChooseEnvironmentParams): void => {
    session.workspace.prefer(name);
    session.background.onChanged();
  });
  session.background.onSettled(() => {
    if (!session.options.commands) return;
    connection.sendNotification(ENVIRONMENTS_CHANGED_NOTIFICATION).catch((error: unknown) => session.logFailure(error));
  });
  return {};
};

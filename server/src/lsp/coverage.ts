import { setTimeout } from 'node:timers/promises';
import { measureCoverage, type Coverage } from '../analysis/coverage/coverage';
import { describeCause, describeCoverage } from '../analysis/coverage/wording';
import { toLocation } from './convert';
import { COVERAGE_NOTIFICATION, type CoverageInfo } from './protocol';
import type { Feature } from './session';
import { runInSlices } from './slices';

/** How long typing must pause before coverage is measured, since that looks at the whole workspace. */
const QUIET_MS = 400;

/** Tells the client what was not checked, whenever that changes. */
export const registerCoverage: Feature = (session) => {
  const { background, connection, options } = session;
  let lastSent = '';
  const publish = async (): Promise<void> => {
    const { revision } = background;
    const isCurrent = (): boolean => background.revision === revision;
    await setTimeout(QUIET_MS, undefined, { ref: false });
    await background.waitForAnalysis();
    if (!isCurrent() || session.typing.line) return;
    const { workspace } = session;
    const measured = await runInSlices(measureCoverage(workspace, workspace.listEnvironments()), isCurrent);
    const info = measured && toInfo(measured.value);
    if (!info || JSON.stringify(info) === lastSent) return;
    lastSent = JSON.stringify(info);
    await connection.sendNotification(COVERAGE_NOTIFICATION, info);
  };
  if (options.commands) background.onSettled(() => void publish().catch((error: unknown) => session.logFailure(error)));
  return {};
};

function toInfo(measured: Coverage): CoverageInfo {
  return {
    summary: describeCoverage(measured),
    gaps: measured.gaps.map((gap) => ({
      message: describeCause(gap),
      detail: gap.remedy,
      location: gap.at && toLocation(gap.at),
    })),
  };
}

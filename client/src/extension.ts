import type { ExtensionContext } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import type { ClientFeature } from './feature';
import { registerCluster } from './features/cluster';
import { registerCoverageStatus } from './features/coverage-status';
import { registerEnvironmentStatus } from './features/environment-status';
import { fetchRemotes } from './features/fetch';
import { registerPolicyGeneration } from './features/generate-policy';
import { openExample } from './features/open-example';
import { registerPreview } from './features/preview';
import { reportCursor } from './features/report-cursor';
import { restartOnTrust } from './features/restart-on-trust';
import { registerRulePages } from './features/rule-pages';
import { showPlaces } from './features/show-places';
import { startOnManifest } from './features/start-on-manifest';
import { createClient } from './language-client';

const FEATURES: readonly ClientFeature[] = [
  registerCluster,
  registerCoverageStatus,
  registerEnvironmentStatus,
  fetchRemotes,
  registerPolicyGeneration,
  openExample,
  registerPreview,
  reportCursor,
  restartOnTrust,
  registerRulePages,
  showPlaces,
  startOnManifest,
];

let running: LanguageClient | undefined;

export function activate(extension: ExtensionContext): void {
  const client = createClient(extension);
  running = client;
  extension.subscriptions.push(...FEATURES.flatMap((feature) => feature({ extension, client })));
}

export async function deactivate(): Promise<void> {
  if (running?.isRunning()) await running.stop();
}

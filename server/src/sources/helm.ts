import { execFile, type ExecFileException } from 'node:child_process';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { onExit } from 'signal-exit';
import { isLiteral } from '../manifests/placeholders';
import { listBuiltInApiVersions } from '../rendering/helm/capabilities';
import {
  getNamespace,
  listChartFolders,
  type HelmFailure,
  type HelmResult,
  type Release,
} from '../rendering/helm/release';
import { StandIns } from '../rendering/helm/stand-ins';
import { describeReadError } from './disk';
import { describeHelmError } from './helm-errors';
import { Stage } from './helm-stage';

export interface HelmOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

const TIMEOUT_MS = 60_000;
const MOST_OUTPUT_BYTES = 64 * 1024 * 1024;
/** The flag that skips the values schema, which can refer to a URL that Helm would fetch. */
const SKIP_SCHEMA = '--skip-schema-validation';

/**
 * Runs the user's `helm template`, with no shell, no plugins and no cluster to talk to.
 * Rejects only when the signal aborts it.
 */
export async function renderRelease(release: Release, options: HelmOptions = {}): Promise<HelmResult> {
  const stage = new Stage();
  const forgetStage = onExit(() => stage.remove());
  try {
    return await runHelm(await stageArguments(release, stage), release, options);
  } catch (error) {
    options.signal?.throwIfAborted();
    return {
      failure: `its files could not be put together in a temporary folder: ${describeReadError(error).replace(/,.*/s, '')}`,
    };
  } finally {
    forgetStage();
    stage.remove();
  }
}

async function stageArguments(release: Release, stage: Stage): Promise<string[]> {
  const { apiVersions = [], kubeVersion } = release;
  const standIns = new StandIns(release);
  return [
    'template',
    SKIP_SCHEMA,
    '--skip-tests',
    ...(release.skipsHooks ? ['--no-hooks'] : []),
    ...(kubeVersion !== undefined && isLiteral(kubeVersion) ? [`--kube-version=${kubeVersion}`] : []),
    `--api-versions=${[...listBuiltInApiVersions(), ...apiVersions].map(quoteField).join()}`,
    `--namespace=${standIns.hide(getNamespace(release))}`,
    ...(await stage.placeValues(release, standIns)).map((path) => `--values=${quoteField(path)}`),
    '--',
    standIns.hide(release.name),
    await stage.placeChart(release),
  ];
}

/** Quotes the value of a repeatable flag, which Helm reads as a line of CSV. */
function quoteField(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

async function runHelm(args: readonly string[], release: Release, options: HelmOptions): Promise<HelmResult> {
  const { timeoutMs = TIMEOUT_MS, signal } = options;
  signal?.throwIfAborted();
  const { error, stdout, stderr } = await new Promise<{
    error: ExecFileException | null;
    stdout: string;
    stderr: string;
  }>((resolve) => {
    const settings = {
      // Windows looks for a program in the working directory first, so that must not be the workspace.
      cwd: dirname(process.execPath),
      env: { ...withoutHelmSettings(process.env), KUBECONFIG: devNull, HELM_NO_PLUGINS: '1' },
      timeout: timeoutMs,
      killSignal: 'SIGKILL' as const,
      maxBuffer: MOST_OUTPUT_BYTES,
      windowsHide: true,
    };
    const helm = execFile('helm', args, settings, (error, stdout, stderr) => {
      forgetHelm();
      signal?.removeEventListener('abort', kill);
      resolve({ error, stdout, stderr });
    });
    // Helm goes on rendering after SIGINT and SIGTERM, so neither Ctrl+C nor Node's own `signal` option ends it.
    const kill = (): void => void helm.kill('SIGKILL');
    const forgetHelm = onExit(kill);
    signal?.addEventListener('abort', kill);
  });
  signal?.throwIfAborted();
  return error ? toFailure(error, stderr, release, timeoutMs) : { output: stdout };
}

function withoutHelmSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^HELM_(KUBE|DEBUG)/.test(name)));
}

function toFailure(error: ExecFileException, stderr: string, release: Release, timeoutMs: number): HelmFailure {
  if (error.code === 'ENOENT') return { failure: 'helm is not on PATH', remedy: 'install-helm' };
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return { failure: 'helm printed too much' };
  if (error.killed) return { failure: `helm took more than ${timeoutMs / 1000} seconds` };
  if (stderr.includes(`unknown flag: ${SKIP_SCHEMA}`))
    return { failure: 'it needs Helm 3.16 or later', remedy: 'install-helm' };
  const missing = /missing in charts\/ directory: (.*)/.exec(stderr)?.[1];
  if (missing)
    return {
      failure: `it depends on ${missing}, which "helm dependency build" would put in charts/`,
      remedy: 'build-dependencies',
    };
  return { failure: describeHelmError(stderr, listChartFolders(release)) };
}

/** Runs the program that a kubeconfig names under `exec`, by the protocol of client-go's credential plugins. */
import type { ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import * as z from 'zod';
import { pluralise } from '../../util/words';
import { parseFirstDocument } from './first-document';
import type { UserEntry } from './kubeconfig';
import type { LoginOptions } from './login-console';
import type { Launch } from './login-shells';
import { captureInTerminal } from './login-terminal';
import { findProgram } from './search-path';

/** How long a person gets to log in. A device code is valid for about as long. */
const LOGIN_MINUTES = 15;
/** How long to wait for the rest of a failed program's standard error. */
const LAST_WORDS_MS = 1000;
const DEFAULT_API_VERSION = 'client.authentication.k8s.io/v1beta1';
const NEEDS_TERMINAL =
  'its program needs a terminal (interactiveMode: Always). Use one, or set IfAvailable and log in with kubectl first';

export type LoginProgram = NonNullable<UserEntry['exec']>;

const OUTPUT = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

export type Credential = z.output<typeof OUTPUT>['status'];

/** @param cluster What to tell the program about the cluster, if it has asked for that. */
export async function runLoginProgram(
  program: LoginProgram,
  cluster: object | undefined,
  options: LoginOptions,
): Promise<Credential> {
  const { loginConsole } = options;
  const { isTerminal = false, openTerminal } = loginConsole ?? {};
  const mayAsk = program.interactiveMode !== 'Never';
  const interactive = mayAsk && (isTerminal || openTerminal !== undefined);
  const launch = prepareLaunch(program, { cluster, interactive });
  try {
    if (program.interactiveMode === 'Always' && !interactive) throw new Error(NEEDS_TERMINAL);
    return parseCredential(
      await (interactive && openTerminal
        ? captureInTerminal(launch, openTerminal, options.signal)
        : captureOutput(launch, interactive, options)),
    );
  } catch (error) {
    if (mayAsk && !interactive && !options.signal.aborted) loginConsole?.onTerminalMissed?.();
    throw error;
  }
}

function prepareLaunch({ command, args, env, apiVersion, installHint }: LoginProgram, spec: object): Launch {
  const file = findProgram(command);
  const hint = installHint.trim().replace(/\s+/g, ' ').replace(/\.$/, '');
  if (!file && path.isAbsolute(command) && existsSync(command)) throw new Error(`${command} is not executable`);
  if (!file) throw new Error(`${command} is not installed${hint && `. ${hint}`}`);
  const request = { kind: 'ExecCredential', apiVersion: apiVersion || DEFAULT_API_VERSION, spec };
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  return { file, args, variables: { ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(request) } };
}

async function captureOutput(
  { file, args, variables }: Launch,
  interactive: boolean,
  { loginConsole, timeout, signal }: LoginOptions,
): Promise<string> {
  signal.throwIfAborted();
  // Node's own spawn cannot start a batch file, such as `az.cmd` on Windows.
  const child = spawn(file, args, {
    env: { ...process.env, ...variables },
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
  }) as ChildProcessByStdio<null, Readable, Readable | null>;
  const overdue = new AbortController();
  const limit = (seconds: number, wording: string): NodeJS.Timeout =>
    setTimeout(() => overdue.abort(new Error(`its program did not end within ${wording}`)), seconds * 1000);
  const longLimit = limit(LOGIN_MINUTES * 60, pluralise(LOGIN_MINUTES, 'minute'));
  const shortLimit = timeout === undefined || interactive ? undefined : limit(timeout, pluralise(timeout, 'second'));
  let printed = '';
  child.stderr?.setEncoding('utf8').on('data', (piece: string) => {
    clearTimeout(shortLimit);
    printed += piece;
    loginConsole?.show(hideTokens(piece));
  });
  const kill = (): boolean => child.kill();
  process.once('exit', kill);
  const stopped = AbortSignal.any([signal, overdue.signal]);
  stopped.addEventListener('abort', () => child.stdout.destroy());
  try {
    // A browser that the program opened may hold standard error for long after, so its end is not awaited.
    const [output] = await Promise.all([text(child.stdout), once(child, 'exit', { signal: stopped })]);
    if (child.exitCode === 0) return output;
    // The exit can be reported before the program's last words have been read.
    if (child.stderr)
      await finished(child.stderr, { signal: AbortSignal.timeout(LAST_WORDS_MS) }).catch(() => undefined);
    const ending = child.signalCode ?? `status ${child.exitCode}`;
    throw new Error(findReason(printed) ?? `${path.basename(file)} ended with ${ending}`);
  } catch (error) {
    stopped.throwIfAborted();
    throw error;
  } finally {
    [longLimit, shortLimit].forEach(clearTimeout);
    process.off('exit', kill);
    kill();
    child.stderr?.destroy();
  }
}

function parseCredential(output: string): Credential {
  // No message of the parser is shown, since it would quote the output, which may hold a token.
  const credential = OUTPUT.safeParse(parseFirstDocument(output).value).data?.status ?? {};
  const { token, clientCertificateData: certificate, clientKeyData: key } = credential;
  if (!certificate !== !key) throw new Error('its program printed only one of a certificate and its key');
  if (!token && !certificate) throw new Error('its program did not print a credential');
  return credential;
}

/** The last line that a failed program printed, which says why. */
function findReason(printed: string): string | undefined {
  return hideTokens(printed).trim().split('\n').findLast(Boolean)?.trim().replace(/\.$/, '');
}

/** Hides whatever is long enough to be a token, except in an address, which the person may have to open. */
function hideTokens(printed: string): string {
  return stripVTControlCharacters(printed).replace(
    /(https?:\/\/\S+|(?:[a-z\d-]+\.)+[a-z]+\/\S*)|[\w+=.-]{24,}/g,
    (_, address?: string) => address ?? '…',
  );
}

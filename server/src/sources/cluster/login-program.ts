/** Runs the program that a kubeconfig names under `exec`, by the protocol of client-go's credential plugins. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { pluralise } from '../../util/words';
import type { UserEntry } from './kubeconfig';

/** How long a person gets to log in. A device code is valid for about as long. */
const LOGIN_MINUTES = 15;
/** How long to wait for the rest of a failed program's standard error. */
const LAST_WORDS_MS = 1000;
const DEFAULT_API_VERSION = 'client.authentication.k8s.io/v1beta1';

export type LoginProgram = NonNullable<UserEntry['exec']>;

/** How a login program reaches the person who runs JobNet. */
export interface LoginConsole {
  /** Whether the program may use the standard input and standard error of this process. */
  readonly isTerminal: boolean;
  /** Gets what the program prints for a person, such as a device code, piece by piece as it comes. */
  show(text: string): void;
}

export interface LoginOptions {
  readonly loginConsole?: LoginConsole | undefined;
  /** The limit, in seconds, on a program that gives no sign of waiting for a person. */
  readonly timeout?: number | undefined;
  readonly signal: AbortSignal;
}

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
  const interactive = program.interactiveMode !== 'Never' && options.loginConsole?.isTerminal === true;
  if (program.interactiveMode === 'Always' && !interactive)
    throw new Error('its program needs a terminal (interactiveMode: Always)');
  const apiVersion = program.apiVersion || DEFAULT_API_VERSION;
  const env = {
    ...process.env,
    ...Object.fromEntries(program.env.map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } }),
  };
  return parseCredential(await captureOutput(program, env, interactive, options));
}

async function captureOutput(
  { command, args, installHint }: LoginProgram,
  env: NodeJS.ProcessEnv,
  interactive: boolean,
  { loginConsole, timeout, signal }: LoginOptions,
): Promise<string> {
  signal.throwIfAborted();
  const child = interactive
    ? spawn(command, args, { env, stdio: ['inherit', 'pipe', 'inherit'] })
    : spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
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
    throw new Error(findReason(printed) ?? `${command} ended with ${child.signalCode ?? `status ${child.exitCode}`}`);
  } catch (error) {
    stopped.throwIfAborted();
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    const hint = installHint.trim().replace(/\s+/g, ' ').replace(/\.$/, '');
    throw new Error(`${command} is not installed${hint && `. ${hint}`}`, { cause: error });
  } finally {
    [longLimit, shortLimit].forEach(clearTimeout);
    process.off('exit', kill);
    kill();
    child.stderr?.destroy();
  }
}

function parseCredential(output: string): Credential {
  let credential: Credential;
  try {
    credential = OUTPUT.parse(JSON.parse(output)).status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
    credential = {};
  }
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

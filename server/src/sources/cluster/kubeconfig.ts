/**
 * The only user of the Kubernetes client library, which the build puts into a bundle of its own. The library's own
 * search for a kubeconfig is not used, because it falls back to localhost and to the credentials of a pod.
 */
import { spawn, type SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import path from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { uniqueBy } from '../../util/collections';
import { listed, messageOf } from '../../util/words';

export interface Context {
  readonly name: string;
  /** Without any credential that the address holds. */
  readonly server: string;
  readonly namespace: string;
  readonly isCurrent: boolean;
}

export function contexts(): Context[] {
  return contextsOf(load());
}

/** Logs in, which may run a program that the kubeconfig names. */
export async function logIn(
  name: string | undefined,
  signal: AbortSignal,
): Promise<{ context: Context; options: RequestOptions }> {
  const config = load();
  const all = contextsOf(config);
  const context = all.find((each) => (name === undefined ? each.isCurrent : each.name === name));
  if (!context) {
    const names = all.map((each) => `"${each.name}"`);
    const lack = name === undefined ? 'no current context' : `no context named "${name}"`;
    throw new Error(`the kubeconfig has ${lack}${all.length > 0 ? `. Choose ${listed(names, 'or', 20)}` : ''}`);
  }
  config.setCurrentContext(context.name);
  endProgramsOn(signal, config);
  const options: RequestOptions = {};
  try {
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    throw new Error(`the login to "${context.name}" failed: ${loginFailure(error)}`, { cause: error });
  }
  return { context, options };
}

/** The library offers no way to end a login program, and one that waits for a browser would keep JobNet running. */
function endProgramsOn(signal: AbortSignal, config: KubeConfig): void {
  const execFn = (command: string, args: readonly string[] = [], options?: SpawnOptions): unknown =>
    spawn(command, args, { ...options, signal });
  for (const authenticator of config['authenticators'] as object[]) {
    if (authenticator instanceof ExecAuth) Object.assign(authenticator, { execFn });
  }
}

function contextsOf(config: KubeConfig): Context[] {
  return config.getContexts().flatMap(({ name, cluster, namespace = 'default' }) => {
    const address = config.getCluster(cluster)?.server ?? '';
    if (!URL.canParse(address)) return [];
    const { origin, pathname } = new URL(address);
    const server = origin + pathname.replace(/\/$/, '');
    return [{ name, server, namespace, isCurrent: name === config.getCurrentContext() }];
  });
}

/** As with kubectl, the first file that defines something wins. */
function load(): KubeConfig {
  const named = (process.env.KUBECONFIG ?? '').split(path.delimiter).filter(Boolean);
  const candidates = named.length > 0 ? named : [path.join(homedir(), '.kube', 'config')];
  const parts = candidates.filter((file) => existsSync(file)).map(loadFile);
  if (parts.length === 0) throw new Error(`there is no kubeconfig at ${listed(candidates, 'or')}`);
  const merged = <T extends { name: string }>(pick: (part: KubeConfig) => T[]): T[] =>
    uniqueBy(parts.flatMap(pick), ({ name }) => name);
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: merged(({ clusters }) => clusters),
    users: merged(({ users }) => users),
    contexts: merged((part) => part.contexts),
    currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  });
  return config;
}

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path.resolve(file), { onInvalidEntry: 'filter' });
  } catch (error) {
    // The parser's message quotes the file, credentials included.
    throw new Error(`${file} cannot be read as a kubeconfig`, { cause: error });
  }
  // The library would look for the program in the working directory, which is the workspace.
  for (const user of config.users) {
    const exec = user.exec as { command?: string } | undefined;
    if (exec?.command && /[/\\]/.test(exec.command)) exec.command = path.resolve(path.dirname(file), exec.command);
  }
  return config;
}

/** A login program may print anything, so whatever is long enough to be a token is left out. */
function loginFailure(error: unknown): string {
  if (error instanceof SyntaxError) return 'its program did not print a credential';
  const [line = ''] = messageOf(error).trim().split('\n', 1);
  return line.replace(/[\w+=.-]{24,}/g, '…').replace(/\.$/, '') || 'its program gave no reason';
}

import type { IncomingMessage } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { describeError } from '../../util/words';
import type { Context } from './contexts';
import type { CredentialCache } from './login';
import type { LoginConsole } from './login-console';
import type { Exchange, Transport } from './transport';

/** The options for `pMap` that keep many requests from flooding the API server. */
export const FEW_AT_ONCE = { concurrency: 6 };

const DEFAULT_TIMEOUT_SECONDS = 30;
const MOST_ATTEMPTS = 5;
const MOST_REDIRECTS = 10;
const MOST_RESTARTS = 3;
const PAGE_SIZE = 500;

export interface ApiOptions {
  /** The name of a kubeconfig context. The default is the current one. */
  readonly context?: string | undefined;
  /** The limit on each call, in seconds. */
  readonly timeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly loginConsole?: LoginConsole | undefined;
  readonly credentials?: CredentialCache | undefined;
}

export interface Reply {
  readonly status: number;
  readonly body: unknown;
  readonly warnings: readonly string[];
}

/** The body of a reply that is not a success. */
export interface Status {
  readonly message?: string;
  readonly details?: { readonly kind?: string; readonly causes?: readonly { field?: string; message?: string }[] };
}

interface ListPage {
  readonly items?: readonly unknown[] | null;
  readonly metadata?: { readonly continue?: string };
}

export async function listClusterContexts(): Promise<Context[]> {
  return (await import('./transport')).listContexts();
}

/** Does some work on a cluster. When that ends, so do the calls and the login that are still under way. */
export async function withApi<T>(options: ApiOptions, work: (api: Api) => Promise<T>): Promise<T> {
  const { timeout = DEFAULT_TIMEOUT_SECONDS } = options;
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
  const { Transport } = await import('./transport');
  const api = new Api(new Transport({ ...options, signal }, timeout), timeout, signal);
  try {
    return await work(api);
  } catch (error) {
    const { fallback } = api.context;
    if (fallback === undefined || signal.aborted) throw error;
    const reason = `the kubeconfig selects no server, so JobNet tried ${fallback}: ${describeError(error)}`;
    throw new Error(reason, { cause: error });
  } finally {
    ended.abort();
  }
}

/** All the calls that JobNet can make: there is no way to send a write that is not a dry run. */
export class Api {
  constructor(
    private readonly transport: Transport,
    private readonly timeout: number,
    private readonly signal: AbortSignal,
  ) {}

  get context(): Context {
    return this.transport.context;
  }

  get(path: string, query: Readonly<Record<string, string>> = {}): Promise<Reply> {
    return this.send(path, query);
  }

  dryRunCreate(path: string, object: unknown): Promise<Reply> {
    return this.send(path, { dryRun: 'All', fieldValidation: 'Warn', fieldManager: 'jobnet' }, JSON.stringify(object));
  }

  /** Every item of a list, or the reply that refused it. Each page is reduced by `keep` before the next is read. */
  async list<T>(
    path: string,
    query: Readonly<Record<string, string>>,
    keep: (item: unknown) => T,
  ): Promise<T[] | Reply> {
    let [items, token, restarts]: [T[], string, number] = [[], '', 0];
    for (;;) {
      const reply = await this.get(path, { ...query, limit: String(PAGE_SIZE), ...(token && { continue: token }) });
      if (reply.status === 410 && token && restarts < MOST_RESTARTS) {
        // The pages so far are of a version that the server has dropped, so they cannot be mixed with later ones.
        [items, token, restarts] = [[], '', restarts + 1];
        continue;
      }
      if (reply.status !== 200) return reply;
      const page = reply.body as ListPage;
      for (const item of page.items ?? []) items.push(keep(item));
      token = page.metadata?.continue ?? '';
      if (!token) return items;
    }
  }

  private async send(path: string, query: Readonly<Record<string, string>>, body?: string): Promise<Reply> {
    const { server } = this.context;
    const url = new URL(server + path);
    url.search = new URLSearchParams(query).toString();
    for (let attempt = 1; ; attempt += 1) {
      const exchange = await this.follow(url, path, body);
      const { response } = exchange;
      const status = response.statusCode ?? 0;
      const wait = findSecondsToWait(response);
      if (wait === undefined) return { status, body: parseBody(exchange), warnings: listWarnings(response) };
      if (attempt === MOST_ATTEMPTS || wait > this.timeout) throw new Error(`${server} is too busy. Try again later`);
      await setTimeout(wait * 1000, undefined, { signal: this.signal });
    }
  }

  /** Sends a call, following redirects. Unlike kubectl, it leaves the login behind once they lead to another origin. */
  private async follow(first: URL, path: string, body: string | undefined): Promise<Exchange> {
    const { server } = this.context;
    let [url, isAnonymous] = [first, false];
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects += 1) {
      const exchange: Exchange = await (isAnonymous
        ? this.transport.sendAnonymously(url)
        : this.transport.send(url, body));
      const { statusCode = 0, headers } = exchange.response;
      // This refusal says nothing about what the user's account may read.
      if (isAnonymous && [401, 403].includes(statusCode))
        throw new Error(`${exchange.subject} wants a login. If that is the cluster, name it in the kubeconfig`);
      if (statusCode < 300 || statusCode >= 400 || !headers.location) return exchange;
      const next = URL.canParse(headers.location, url.href) ? new URL(headers.location, url) : undefined;
      if (!next) throw new Error(`${server} redirects to an invalid address`);
      const isAway = next.origin !== first.origin;
      if (body !== undefined && (isAway || !isStillDryRun(statusCode, next, path))) return exchange;
      if (![url.protocol, 'https:'].includes(next.protocol))
        throw new Error(`${server} redirects to ${next.protocol}//${next.host}, which is not HTTPS`);
      [url, isAnonymous] = [next, isAnonymous || isAway];
    }
    throw new Error(`${server} redirects without end`);
  }
}

/** Whether a redirect repeats a POST as a dry run, and at most moves its path under another prefix. */
function isStillDryRun(status: number, { pathname, searchParams }: URL, path: string): boolean {
  return [307, 308].includes(status) && pathname.endsWith(path) && searchParams.getAll('dryRun').join() === 'All';
}

function parseBody({ response: { statusCode = 0 }, content, subject }: Exchange): unknown {
  try {
    return (JSON.parse(content) as unknown) ?? {};
  } catch (error) {
    if (statusCode >= 300) return {};
    throw new Error(`${subject} does not answer like a Kubernetes API server`, { cause: error });
  }
}

/** How long to wait before a retry. Undefined unless the server asks for the call to be repeated. */
function findSecondsToWait({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const after = headers['retry-after'];
  if (statusCode !== 429 && (statusCode < 500 || after === undefined)) return undefined;
  const seconds = /^\d+$/.test(after ?? '') ? Number(after) : (Date.parse(after ?? '') - Date.now()) / 1000;
  return Number.isNaN(seconds) ? 1 : Math.max(seconds, 0);
}

function listWarnings({ headers }: IncomingMessage): string[] {
  const quoted = (headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return Array.from(quoted, ([, message = '']) => message.replace(/\\(.)/g, '$1'));
}

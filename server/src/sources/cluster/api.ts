import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { messageOf, plural } from '../../util/words';
import type { Context } from './kubeconfig';

const DEFAULT_TIMEOUT_SECONDS = 30;
const MOST_ATTEMPTS = 5;
const MOST_RESTARTS = 3;
const PAGE_SIZE = 500;

export interface ApiOptions {
  /** The current one by default. */
  readonly context?: string | undefined;
  /** The limit on each call, in seconds. */
  readonly timeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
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

interface Page {
  readonly items?: readonly unknown[] | null;
  readonly metadata?: { readonly continue?: string };
}

export async function clusterContexts(): Promise<Context[]> {
  return (await import('./kubeconfig')).contexts();
}

/** Logs in and does some work. When that ends, so do the calls that are still under way. */
export async function withApi<T>(options: ApiOptions, work: (api: Api) => Promise<T>): Promise<T> {
  const { context: name, timeout = DEFAULT_TIMEOUT_SECONDS } = options;
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
  try {
    const { logIn } = await import('./kubeconfig');
    const overdue = setTimeout(timeout * 1000, undefined, { signal }).then(() => {
      throw new Error(`the login did not end within ${plural(timeout, 'second')}`);
    });
    const { context, options: credentials } = await Promise.race([overdue, logIn(name, signal)]);
    return await work(new Api(context, credentials, timeout, signal));
  } finally {
    ended.abort();
  }
}

/** All the calls that JobNet can make: there is no way to send a write that is not a dry run. */
export class Api {
  constructor(
    readonly context: Context,
    private readonly credentials: RequestOptions,
    private readonly timeout: number,
    private readonly signal: AbortSignal,
  ) {}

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
      const page = reply.body as Page;
      for (const item of page.items ?? []) items.push(keep(item));
      token = page.metadata?.continue ?? '';
      if (!token) return items;
    }
  }

  private async send(path: string, query: Readonly<Record<string, string>>, body?: string): Promise<Reply> {
    const { name, server } = this.context;
    const url = new URL(server + path);
    url.search = new URLSearchParams(query).toString();
    for (let attempt = 1; ; attempt += 1) {
      const [response, content] = await this.exchange(url, body);
      const status = response.statusCode ?? 0;
      if (status === 401) throw new Error(`the login to "${name}" has expired or was refused. Log in again`);
      const wait = secondsToWait(response);
      if (wait === undefined) return { status, body: this.parsed(content, status), warnings: warningsOf(response) };
      if (attempt === MOST_ATTEMPTS || wait > this.timeout) throw new Error(`${server} is too busy. Try again later`);
      await setTimeout(wait * 1000, undefined, { signal: this.signal });
    }
  }

  private async exchange(url: URL, body: string | undefined): Promise<[IncomingMessage, string]> {
    const limit = AbortSignal.timeout(Math.ceil(this.timeout * 1000));
    const headers = { Accept: 'application/json', 'Content-Type': 'application/json', 'User-Agent': 'jobnet' };
    // Loaded here, so that start-up does not pay for it.
    const { default: client } = await (url.protocol === 'http:' ? import('node:http') : import('node:https'));
    try {
      const request = client.request(url, {
        ...this.credentials,
        method: body === undefined ? 'GET' : 'POST',
        headers: Object.assign(headers, this.credentials.headers),
        signal: AbortSignal.any([this.signal, limit]),
      });
      const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
      request.on('error', (error) => response.destroy(error));
      return [response, await text(response)];
    } catch (error) {
      this.signal.throwIfAborted();
      const what = limit.aborted
        ? `did not answer within ${plural(this.timeout, 'second')}`
        : `cannot be reached (${(error as NodeJS.ErrnoException).code ?? messageOf(error)})`;
      throw new Error(`${this.context.server} ${what}`, { cause: error });
    }
  }

  private parsed(content: string, status: number): unknown {
    try {
      return (JSON.parse(content) as unknown) ?? {};
    } catch (error) {
      if (status >= 300) return {};
      throw new Error(`${this.context.server} does not answer like a Kubernetes API server`, { cause: error });
    }
  }
}

/** Undefined unless the server asks for the call to be repeated. */
function secondsToWait({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const after = headers['retry-after'];
  if (statusCode !== 429 && (statusCode < 500 || after === undefined)) return undefined;
  const seconds = /^\d+$/.test(after ?? '') ? Number(after) : (Date.parse(after ?? '') - Date.now()) / 1000;
  return Number.isNaN(seconds) ? 1 : Math.max(seconds, 0);
}

function warningsOf({ headers }: IncomingMessage): string[] {
  const quoted = (headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return Array.from(quoted, ([, message = '']) => message.replace(/\\(.)/g, '$1'));
}

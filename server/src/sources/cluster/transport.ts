/** Carries calls to the server of a context. The build puts this file into a bundle of its own, loaded on demand. */
import { once } from 'node:events';
import http, { type Agent, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { text } from 'node:stream/consumers';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import { describeError, pluralise } from '../../util/words';
import { requireContext, type Context, type ResolvedContext } from './kubeconfig';
import { Login, readPem, type ClientIdentity, type CredentialCache } from './login';
import type { LoginOptions } from './login-program';
import { chooseProxy, createProxyAgent, getHost } from './proxy';
import { listSystemRoots } from './system-roots';

export { listContexts } from './kubeconfig';

const HEADERS = { Accept: 'application/json', 'Content-Type': 'application/json', 'User-Agent': 'jobnet' };

export interface TransportOptions extends LoginOptions {
  /** The name of a kubeconfig context. The default is the current one. */
  readonly context?: string | undefined;
  readonly credentials?: CredentialCache | undefined;
}

export interface Exchange {
  readonly response: IncomingMessage;
  readonly content: string;
}

export class Transport {
  readonly context: Context;
  private readonly login: Login;
  private readonly client: typeof http | typeof https;
  private readonly proxy: URL | undefined;
  private readonly tls: ConnectionOptions;
  private readonly agent: Agent;

  /** @param timeout The limit on each call, in seconds. */
  constructor(
    private readonly options: TransportOptions,
    private readonly timeout: number,
  ) {
    const { signal } = options;
    const resolved = requireContext(options.context);
    const { context, address, cluster } = resolved;
    const trust = readTrust(resolved);
    this.context = context;
    this.login = new Login(resolved, options, options.credentials);
    this.client = address.protocol === 'https:' ? https : http;
    this.tls = { ...trust, ...expectServerName(cluster['tls-server-name'] || getHost(address)) };
    this.proxy = chooseProxy(address, cluster['proxy-url'], process.env);
    this.agent = this.proxy
      ? createProxyAgent(this.proxy, address, trust, { signal, timeout })
      : new this.client.Agent({ keepAlive: true });
    signal.addEventListener('abort', () => this.agent.destroy());
  }

  /**
   * Sends a POST if there is a body, else a GET. It logs in first, which may run a program that the kubeconfig names.
   */
  async send(url: URL, body: string | undefined): Promise<Exchange> {
    const exchange = await this.exchange(url, body, await this.identify());
    if (exchange.response.statusCode !== 401) return exchange;
    if (this.login.discardCredential()) return this.send(url, body);
    throw new Error(`the login to "${this.context.name}" has expired or was refused. ${this.login.remedy}`);
  }

  private async identify(): Promise<ClientIdentity> {
    try {
      return await this.login.identify();
    } catch (error) {
      this.options.signal.throwIfAborted();
      throw new Error(`the login to "${this.context.name}" failed: ${describeError(error)}`, { cause: error });
    }
  }

  private async exchange(
    url: URL,
    body: string | undefined,
    { headers, ...certificate }: ClientIdentity,
  ): Promise<Exchange> {
    const limit = AbortSignal.timeout(Math.ceil(this.timeout * 1000));
    const signal = AbortSignal.any([this.options.signal, limit]);
    try {
      const request = this.client.request(url, {
        ...this.tls,
        ...certificate,
        agent: this.agent,
        method: body === undefined ? 'GET' : 'POST',
        headers: { ...HEADERS, ...headers },
        signal,
      });
      // A proxy's refusal to open a tunnel would otherwise pass for an answer of the server.
      request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) request.emit('error', new Error(`HTTP ${statusCode}`));
      });
      let response: IncomingMessage | undefined = undefined;
      request.on('error', (error) => response?.destroy(error));
      [response] = (await once(request.end(body), 'response', { signal })) as [IncomingMessage];
      return { response, content: await text(response) };
    } catch (error) {
      this.options.signal.throwIfAborted();
      const route = this.proxy ? ` through the proxy ${this.proxy.host}` : '';
      const what = limit.aborted
        ? `did not answer${route} within ${pluralise(this.timeout, 'second')}`
        : `cannot be reached${route} (${(error as NodeJS.ErrnoException).code ?? describeError(error)})`;
      throw new Error(`${this.context.server} ${what}`, { cause: error });
    }
  }
}

/** Which certificates to accept from the server and its proxy. kubectl ignores the settings of an `http://` server. */
function readTrust({ address, cluster }: ResolvedContext): ConnectionOptions {
  const hasTls = address.protocol === 'https:';
  const named = hasTls && readPem(cluster, 'certificate-authority');
  return {
    ca: named ? [named] : listSystemRoots(process.env),
    rejectUnauthorized: !(hasTls && cluster['insecure-skip-tls-verify']),
    // kubectl trusts any certificate that the kubeconfig gives, also one that is not a root.
    allowPartialTrustChain: true,
  };
}

/** Checks a certificate against the server's own name. Through a tunnel, Node would otherwise use the proxy's name. */
function expectServerName(name: string): ConnectionOptions {
  return {
    // The server name that TLS sends (SNI) cannot be an address.
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}

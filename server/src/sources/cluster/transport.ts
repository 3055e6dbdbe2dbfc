/** Carries calls to the server of a context. The build puts this file into a bundle of its own, loaded on demand. */
import { once } from 'node:events';
import http, { type Agent, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { text } from 'node:stream/consumers';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import ipaddr from 'ipaddr.js';
import { describeError, pluralise } from '../../util/words';
import { requireContext, type Context, type ResolvedContext } from './contexts';
import { Login, readPem, type ClientIdentity, type CredentialCache } from './login';
import type { LoginOptions } from './login-console';
import { listCertificates, listTrustAnchors } from './pem';
import { chooseProxy, createProxyAgent, getHost } from './proxy';
import { canReadSystemRoots, listSystemRoots } from './system-roots';

export { listContexts } from './contexts';

const HEADERS = { Accept: 'application/json', 'Content-Type': 'application/json', 'User-Agent': 'jobnet' };
/** The codes of OpenSSL for a certificate that no trusted authority has signed. */
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_GET_ISSUER|UNABLE_TO_VERIFY_LEAF/;

export interface TransportOptions extends LoginOptions {
  /** The name of a kubeconfig context. The default is the current one. */
  readonly context?: string | undefined;
  readonly credentials?: CredentialCache | undefined;
}

export interface Exchange {
  readonly response: IncomingMessage;
  readonly content: string;
  /** Names who answered, as the start of a message. */
  readonly subject: string;
}

/** The way to one origin. */
interface Route {
  readonly client: typeof http | typeof https;
  readonly proxy: URL | undefined;
  readonly tls: ConnectionOptions;
  readonly agent: Agent;
}

export class Transport {
  readonly context: Context;
  private readonly resolved: ResolvedContext;
  private readonly login: Login;
  private readonly authority: string | undefined;
  private readonly trust: ConnectionOptions;
  private readonly routes = new Map<string, Route>();

  /** @param timeout The limit on each call, in seconds. */
  constructor(
    private readonly options: TransportOptions,
    private readonly timeout: number,
  ) {
    this.resolved = requireContext(options.context);
    const { context, address, cluster } = this.resolved;
    // kubectl ignores the TLS settings of an `http://` server.
    const hasTls = address.protocol === 'https:';
    this.context = context;
    this.login = new Login(this.resolved, options, options.credentials);
    this.authority = hasTls ? readPem(cluster, 'certificate-authority') : undefined;
    this.trust = {
      ...trustAuthority(this.authority),
      rejectUnauthorized: !(hasTls && cluster['insecure-skip-tls-verify']),
    };
    // A wrong proxy should be reported before anybody logs in.
    this.openRoute(address);
  }

  /**
   * Sends a POST if there is a body, else a GET. It logs in first, which may run a program that the kubeconfig names.
   */
  async send(url: URL, body: string | undefined): Promise<Exchange> {
    const identity = await this.identify();
    const exchange = await this.exchange(url, body, identity, this.context.server);
    const { statusCode = 0 } = exchange.response;
    if (await this.login.reconsider(identity, statusCode)) return this.send(url, body);
    if (statusCode !== 401) return exchange;
    throw new Error(
      `the login to "${this.context.name}" has expired or was refused. ${this.login.suggestRemedy(identity)}`,
    );
  }

  /** Sends a GET with no login, to where the server has redirected. */
  sendAnonymously(url: URL): Promise<Exchange> {
    return this.exchange(url, undefined, {}, `${this.context.server} redirects to ${url.origin}, which`);
  }

  private openRoute(url: URL): Route {
    const known = this.routes.get(url.origin);
    if (known) return known;
    const { trust, timeout } = this;
    const { signal } = this.options;
    const { cluster } = this.resolved;
    const client = url.protocol === 'https:' ? https : http;
    const proxy = chooseProxy(url, cluster['proxy-url'], process.env);
    const agent = proxy
      ? createProxyAgent(proxy, url, trust, { signal, timeout })
      : new client.Agent({ keepAlive: true });
    signal.addEventListener('abort', () => agent.destroy());
    const name = getHost({ hostname: cluster['tls-server-name'] || url.hostname });
    const route = { client, proxy, agent, tls: { ...trust, ...expectServerName(name) } };
    this.routes.set(url.origin, route);
    return route;
  }

  private async identify(): Promise<ClientIdentity> {
    try {
      return await this.login.identify();
    } catch (error) {
      this.options.signal.throwIfAborted();
      throw new Error(`the login to "${this.context.name}" failed: ${describeError(error)}`, { cause: error });
    }
  }

  /** @param subject Starts a message about what went wrong. */
  private async exchange(
    url: URL,
    body: string | undefined,
    { headers, ...certificate }: ClientIdentity,
    subject: string,
  ): Promise<Exchange> {
    const { client, proxy, tls, agent } = this.openRoute(url);
    const { address, zone } = this.resolved;
    const isInZone = zone !== undefined && url.hostname === address.hostname;
    const limit = AbortSignal.timeout(Math.ceil(this.timeout * 1000));
    const signal = AbortSignal.any([this.options.signal, limit]);
    try {
      const request = client.request(url, {
        ...tls,
        ...certificate,
        ...(isInZone && { hostname: `${getHost(url)}%${zone}` }),
        agent,
        method: body === undefined ? 'GET' : 'POST',
        headers: { ...HEADERS, Host: url.host, ...headers },
        signal,
      });
      // A proxy's refusal to open a tunnel would otherwise pass for an answer of the server.
      request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) request.emit('error', new Error(`HTTP ${statusCode}`));
      });
      let response: IncomingMessage | undefined = undefined;
      request.on('error', (error) => response?.destroy(error));
      [response] = (await once(request.end(body), 'response', { signal })) as [IncomingMessage];
      return { response, content: await text(response), subject };
    } catch (error) {
      this.options.signal.throwIfAborted();
      const route = proxy ? ` through the proxy ${proxy.host}` : '';
      const reason = (error as NodeJS.ErrnoException).code ?? describeError(error);
      const remedy = UNKNOWN_AUTHORITY.test(reason) ? `. ${this.suggestAuthority()}` : '';
      const what = limit.aborted
        ? `did not answer${route} within ${pluralise(this.timeout, 'second')}`
        : `cannot be reached${route} (${reason})${remedy}`;
      throw new Error(`${subject} ${what}`, { cause: error });
    }
  }

  private suggestAuthority(): string {
    const issuer = 'the issuer of its certificate under certificate-authority in the kubeconfig';
    if (this.authority || canReadSystemRoots()) return `Name ${issuer}`;
    return `Node ${process.versions.node} cannot read the authorities that this system trusts, and 22.15 can. Update Node, or name ${issuer}`;
  }
}

/** Which certificates to accept from the server and its proxy. kubectl trusts any that it is given, root or not. */
function trustAuthority(named: string | undefined): ConnectionOptions {
  // Node ignores `allowPartialTrustChain` before 20.18 and 22.9, and there the marked copies do its work.
  const ca = named ? [...listTrustAnchors(named), ...listCertificates(named)] : listSystemRoots(process.env);
  if (ca.length === 0) throw new Error("the kubeconfig's certificate-authority has no certificate in PEM form");
  return { ca, allowPartialTrustChain: true };
}

/** Checks a certificate against the server's own name. Through a tunnel, Node would otherwise use the proxy's name. */
function expectServerName(written: string): ConnectionOptions {
  // To Go, `::ffff:10.0.0.1` is the same address as `10.0.0.1`.
  const name = isIP(written) ? ipaddr.process(written).toString() : written;
  return {
    // The server name that TLS sends (SNI) cannot be an address.
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}

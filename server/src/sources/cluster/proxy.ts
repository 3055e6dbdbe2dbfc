/** Chooses a proxy by the rules of Go's HTTP client, which kubectl uses. They differ from those of curl and npm. */
import type { Agent } from 'node:http';
import { BlockList, isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { parseAddress } from './contexts';

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];
const LOOPBACK = ['127.0.0.0/8', '::1'];

/** @param proxyUrl The kubeconfig's `proxy-url`, which holds for any server, even one on loopback. */
export function chooseProxy(server: URL, proxyUrl: string, env: NodeJS.ProcessEnv): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url');
  const read = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean) ?? '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const exemptions = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  const isDirect = server.hostname === 'localhost' || exemptions.some((each) => exempts(each.trim(), server));
  return isDirect || !read(variable) ? undefined : parseProxy(read(variable), variable);
}

/** @param trust Which certificates to accept from a proxy that is itself reached over TLS. */
export function createProxyAgent(
  proxy: URL,
  server: URL,
  trust: ConnectionOptions,
  { signal, timeout }: { signal: AbortSignal; timeout: number },
): Agent {
  if (proxy.protocol.startsWith('socks')) {
    // With "socks5h" the proxy resolves the server's name, as it does for kubectl.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), { timeout: timeout * 1000 });
  }
  const options = { ...trust, signal };
  return server.protocol === 'https:' ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}

/** The host of a URL, without the brackets around an IPv6 address. */
export function getHost({ hostname }: Pick<URL, 'hostname'>): string {
  return hostname.replace(/^\[|\]$/g, '');
}

function parseProxy(written: string, source: string): URL {
  const proxy = parseAddress(written);
  if (proxy && SCHEMES.includes(proxy.protocol)) return proxy;
  throw new Error(`${source} is not the address of an HTTP, HTTPS or SOCKS5 proxy`);
}

/**
 * Whether an entry of `NO_PROXY` covers a server. It is `*`, a CIDR, or an address or a domain with an optional port.
 */
function exempts(entry: string, server: URL): boolean {
  if (entry === '*') return true;
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (server.port || (server.protocol === 'https:' ? '443' : '80'))) return false;
  const [pattern, host] = [bracketed ?? bare ?? entry, getHost(server)];
  if (isIP(host)) return containsAddress(pattern, host);
  // A leading dot leaves out the domain itself.
  const domain = pattern.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : domain !== '' && `.${host}`.endsWith(`.${domain}`);
}

/** Whether a range, which is an address or a CIDR, contains an address. Any other text contains nothing. */
function containsAddress(range: string, address: string): boolean {
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 6 ? 'ipv6' : 'ipv4');
  const [, first = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = isIP(first) === 6 ? 128 : 32;
  if (!isIP(first) || Number(prefix) > bits) return false;
  const list = new BlockList();
  list.addSubnet(first, Number(prefix ?? bits), familyOf(first));
  return list.check(address, familyOf(address));
}

/** Turns a kubeconfig's user into the headers and the client certificate of a call, with kubectl's precedence. */
import type { OutgoingHttpHeaders } from 'node:http';
import type { ResolvedContext } from './contexts';
import { readNamedFile, type ClusterEntry, type UserEntry } from './kubeconfig';
import type { LoginOptions, Password } from './login-console';
import { runLoginProgram, type Credential, type LoginProgram } from './login-program';
import { obtainIdToken } from './oidc';
import { findPrivateKey, listCertificates } from './pem';

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

export interface ClientIdentity {
  readonly headers?: OutgoingHttpHeaders | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

/** What login programs printed and what people typed. A front end keeps one, so that nobody logs in twice. */
export type CredentialCache = Map<string, Credential & Partial<Password>>;

export class Login {
  /** The run of the login program that is under way, which all calls wait for. */
  private running: Promise<Credential> | undefined;
  /** The question for a password, which is only asked once. */
  private asking: Promise<void> | undefined;
  /** Whether the cached credential was obtained for these calls, and is not left from earlier ones. */
  private isFresh = false;
  private isAdmitted = false;
  /** Calls at the same time share one renewal, since a refresh token may only work once. */
  private idToken: Promise<string> | undefined;

  constructor(
    private readonly resolved: ResolvedContext,
    private readonly options: LoginOptions,
    private readonly cache: CredentialCache = new Map(),
  ) {}

  /** The credentials for a call. Ask before each, since a token can expire or be replaced in its file at any time. */
  async identify(): Promise<ClientIdentity> {
    const { address, user } = this.resolved;
    const impersonation = toImpersonationHeaders(user);
    // As with kubectl, the user's credentials never travel without TLS.
    const identity = address.protocol === 'https:' ? await this.authenticate() : {};
    return { ...identity, headers: { ...identity.headers, ...toAddressHeaders(address), ...impersonation } };
  }

  /** What to do when the server refuses an identity. */
  suggestRemedy(identity: ClientIdentity): string {
    const { address, user } = this.resolved;
    if (address.protocol === 'http:') return 'As with kubectl, credentials are only sent to an https:// server';
    if (user.tokenFile) return `Renew the token in ${user.tokenFile}`;
    return isAnonymous(identity) ? 'Give its user credentials in the kubeconfig' : 'Log in again';
  }

  /**
   * Learns the server's answer to an identity. If that is a refusal, it forgets the credential, or asks for a password
   * where there was none. True if the call may now succeed.
   */
  async reconsider(sent: ClientIdentity, status: number): Promise<boolean> {
    const { address, user } = this.resolved;
    this.isAdmitted ||= status === 200;
    if (![401, 403].includes(status) || address.protocol === 'http:') return false;
    if (isAnonymous(sent)) {
      await (this.asking ??= this.askForPassword());
      return this.cache.has(this.getKey());
    }
    // Some proxies answer a wrong password with 403. Otherwise that status is about the call, and not about the login.
    const isRefused = status === 401 || (!user.exec && !this.isAdmitted);
    return isRefused && this.cache.delete(this.getKey()) && !this.isFresh;
  }

  private async authenticate(): Promise<ClientIdentity> {
    const { user } = this.resolved;
    const cert = readPem(user, 'client-certificate');
    const certificate = cert ? toCertificate(cert, readPem(user, 'client-key')) : {};
    const headers = toBearerHeaders(readToken(user)) ?? toBasicHeaders(user.username, user.password);
    const provider = user['auth-provider'];
    if (provider && !headers)
      return { headers: toBearerHeaders(await this.askProvider(provider.name)), ...certificate };
    if (headers || cert) return { headers, ...certificate };
    if (!user.exec) {
      const { username = '', password = '' } = this.cache.get(this.getKey()) ?? {};
      return { headers: toBasicHeaders(username, password) };
    }
    const { token, clientCertificateData, clientKeyData } = await this.obtainCredential(user.exec);
    return {
      headers: toBearerHeaders(token ?? ''),
      ...(clientCertificateData && toCertificate(clientCertificateData, clientKeyData)),
    };
  }

  private askProvider(name: string): Promise<string> {
    if (name !== 'oidc')
      throw new Error(`kubectl no longer has the auth-provider "${name}". Use a login program (exec)`);
    return (this.idToken ??= obtainIdToken(this.resolved, this.options).finally(() => {
      this.idToken = undefined;
    }));
  }

  private async obtainCredential(program: LoginProgram): Promise<Credential> {
    const key = this.getKey();
    const cached = this.cache.get(key);
    if (cached && !(Date.parse(cached.expirationTimestamp ?? '') <= Date.now())) return cached;
    const cluster = program.provideClusterInfo ? describeCluster(this.resolved.cluster) : undefined;
    this.running ??= runLoginProgram(program, cluster, this.options).then((credential) => {
      this.cache.set(key, credential);
      [this.running, this.isFresh] = [undefined, true];
      return credential;
    });
    return this.running;
  }

  private async askForPassword(): Promise<void> {
    const { loginConsole, signal } = this.options;
    const { name, server } = this.resolved.context;
    const reason = `${server} wants a login, and the kubeconfig has none for "${name}".`;
    const typed = await loginConsole?.askForPassword?.(reason, signal);
    if (!typed?.username) return;
    this.cache.set(this.getKey(), typed);
    this.isFresh = true;
  }

  /** A program's credential holds wherever it gets the same input, and a password only for the context that asked. */
  private getKey(): string {
    const { context, cluster, user } = this.resolved;
    return JSON.stringify([user.exec ?? context.name, cluster]);
  }
}

function isAnonymous({ headers, cert }: ClientIdentity): boolean {
  return !(headers?.Authorization ?? cert);
}

/** Reads a certificate or a key, which is given as a file, or in base64 in the field of the same name with `-data`. */
export function readPem<Name extends string>(
  entry: Record<NoInfer<Name> | `${NoInfer<Name>}-data`, string>,
  name: Name,
): string | undefined {
  const [file, data] = [entry[name], entry[`${name}-data`]];
  if (data) return Buffer.from(data, 'base64').toString();
  return file ? readNamedFile(file, name) : undefined;
}

function toCertificate(certificatePem: string, keyPem: string | null | undefined): ClientIdentity {
  const [cert, key] = [listCertificates(certificatePem).join(''), findPrivateKey(keyPem ?? '')];
  if (!cert) throw new Error('its client certificate is not in PEM form');
  if (!key) throw new Error('its client certificate has no key in PEM form, without a passphrase');
  return { cert, key };
}

/** Reads a user's token. `tokenFile` wins over `token`, since it is the one that gets renewed. */
function readToken({ token, tokenFile }: UserEntry): string {
  if (!tokenFile) return token;
  try {
    const stored = readNamedFile(tokenFile, 'tokenFile').trim();
    if (!stored) throw new Error(`the tokenFile ${tokenFile} is empty`);
    return stored;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function toBearerHeaders(token: string): OutgoingHttpHeaders | undefined {
  return token ? { Authorization: `Bearer ${encodeHeaderValue(token.trim())}` } : undefined;
}

function toBasicHeaders(username: string, password: string): OutgoingHttpHeaders | undefined {
  return username ? { Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` } : undefined;
}

function toAddressHeaders({ username, password }: URL): OutgoingHttpHeaders | undefined {
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return username || password
    ? { Authorization: `Basic ${Buffer.from(bytes, 'latin1').toString('base64')}` }
    : undefined;
}

function toImpersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  const headers: (readonly [name: string, values: readonly string[]])[] = [
    ['Impersonate-User', [user.as].filter(Boolean)],
    ['Impersonate-Uid', [user['as-uid']].filter(Boolean)],
    ['Impersonate-Group', user['as-groups']],
    ...Object.entries(user['as-user-extra']).map(
      ([key, values]) => [`Impersonate-Extra-${escapeHeaderName(key)}`, values] as const,
    ),
  ];
  const present = headers.filter(([, values]) => values.length > 0);
  if (present.length > 0 && !user.as) throw new Error('as-uid, as-groups and as-user-extra need a user under "as"');
  return Object.fromEntries(present.map(([name, values]) => [name, values.map(encodeHeaderValue)]));
}

/** Node writes each character of a header as one byte, and the server reads UTF-8. */
function encodeHeaderValue(value: string): string {
  return Buffer.from(value).toString('latin1');
}

function escapeHeaderName(name: string): string {
  return name.replace(/[^\w!#$&'*+.^`|~-]+/gu, (illegal) =>
    Buffer.from(illegal).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

/** The `spec.cluster` of an ExecCredential, which leaves out what is not set. */
function describeCluster(cluster: ClusterEntry): object {
  const authority = readPem(cluster, 'certificate-authority') ?? '';
  const fields = {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': Buffer.from(authority).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'],
  };
  return {
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value)),
    config: cluster.extensions.find(({ name }) => name === EXEC_EXTENSION)?.extension ?? null,
  };
}

/** A stand-in for an API server on loopback, for the answers that a real one cannot be made to give. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { toBase64, type Certificate } from './certificates';

export const TOKEN = 'a-token-that-must-never-be-shown';
export const EXEC_VERSION = 'client.authentication.k8s.io/v1';

const KINDS = {
  '/api/v1': { namespaces: 'Namespace', pods: 'Pod', services: 'Service' },
  '/apis/networking.k8s.io/v1': { networkpolicies: 'NetworkPolicy' },
  '/apis/cilium.io/v2': { ciliumnetworkpolicies: 'CiliumNetworkPolicy', ciliumcidrgroups: 'CiliumCIDRGroup' },
  '/apis/projectcalico.org/v3': { networkpolicies: 'NetworkPolicy', tiers: 'Tier' },
  '/apis/crd.projectcalico.org/v1': { networkpolicies: 'NetworkPolicy', tiers: 'Tier' },
} as Record<string, Record<string, string>>;
const CLUSTER_WIDE = ['Namespace', 'CiliumCIDRGroup', 'Tier'];

export interface Call {
  method: string;
  url: URL;
  body: string;
  headers: IncomingMessage['headersDistinct'];
  /** The common name in the client's certificate. */
  subject?: string;
}

export type Answer = { status?: number; headers?: Record<string, string>; body?: unknown } | 'hang';
type Stored = { apiVersion: string; kind: string; metadata: { namespace?: string; labels?: Record<string, string> } };

/** One context for each user, named after it. The first is the current one. */
export function writeKubeconfig(file: string, cluster: object, users: Record<string, object>) {
  const names = Object.keys(users);
  const config = {
    'current-context': names[0],
    clusters: [{ name: 'test', cluster }],
    users: names.map((name) => ({ name, user: users[name] })),
    contexts: names.map((name) => ({ name, context: { cluster: 'test', user: name } })),
  };
  writeFileSync(file, JSON.stringify(config));
}

/** A user whose login program prints a device code, and then waits until the file `approval` exists. */
export function deviceCodeUser(approval: string) {
  const script = `echo 'To sign in, open https://login.test/device and enter the code ABCD-1234.' >&2
    until [ -e "$0" ]; do sleep 0.1; done
    echo '{"apiVersion": "${EXEC_VERSION}", "kind": "ExecCredential", "status": {"token": "${TOKEN}"}}'`;
  const args = ['-c', script, approval];
  return { exec: { apiVersion: EXEC_VERSION, interactiveMode: 'IfAvailable', command: '/bin/sh', args } };
}

/** A user whose login program asks for a code on its terminal, and only takes 123456. */
export function askingUser(interactiveMode: 'IfAvailable' | 'Always') {
  const script = `[ -t 0 ] || { echo 'Cannot ask for the MFA code.' >&2; exit 1; }
    printf 'MFA code: ' >&2; read -r code
    [ "$code" = 123456 ] || { echo 'Wrong code.' >&2; exit 1; }
    echo '{"apiVersion": "${EXEC_VERSION}", "kind": "ExecCredential", "status": {"token": "${TOKEN}"}}'`;
  return { exec: { apiVersion: EXEC_VERSION, interactiveMode, command: '/bin/sh', args: ['-c', script] } };
}

/** An `intercept` that refuses every call without this password. */
export function wantPassword({ username, password }: { username: string; password: string }, status = 401) {
  const wanted = `Basic ${toBase64(`${username}:${password}`)}`;
  return ({ headers }: Call) => (headers.authorization?.[0] === wanted ? undefined : { status });
}

/**
 * Serves the objects as the context `mock`. Set `intercept` to answer some calls otherwise.
 * @param certificate Makes it serve TLS, without which no client logs in.
 */
export async function startMockCluster(kubeconfig: string, objects: object[] = [], certificate?: Certificate) {
  const server = certificate
    ? createTlsServer({ ...certificate, requestCert: true, rejectUnauthorized: false })
    : createServer();
  server.on('request', async (request: IncomingMessage, response: ServerResponse) => {
    const call = {
      method: request.method!,
      url: new URL(request.url!, mock.server),
      headers: request.headersDistinct,
      subject: certificate && ((request.socket as TLSSocket).getPeerCertificate().subject?.CN as string),
      body: await text(request),
    };
    mock.calls.push(call);
    const answer = (await mock.intercept(call)) ?? usualAnswer(call, objects as Stored[]);
    if (answer === 'hang') return;
    response
      .writeHead(answer.status ?? 200, { 'Content-Type': 'application/json', ...answer.headers })
      .end(JSON.stringify(answer.body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const mock = {
    port,
    server: `${certificate ? 'https' : 'http'}://127.0.0.1:${port}`,
    calls: [] as Call[],
    intercept: (() => undefined) as (call: Call) => Answer | undefined | Promise<Answer | undefined>,
    /** @param cluster Replaces fields of the kubeconfig's cluster. */
    logInAs(user: object, cluster: object = {}) {
      const trust = { 'certificate-authority-data': certificate && toBase64(certificate.cert) };
      writeKubeconfig(kubeconfig, { server: mock.server, ...trust, ...cluster }, { mock: user });
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  mock.logInAs({ token: TOKEN });
  return mock;
}

function usualAnswer({ method, url: { pathname, searchParams } }: Call, objects: Stored[]): Answer {
  if (method === 'POST') return { status: 201 };
  if (pathname === '/apis') {
    // A group of custom resources is only there if it has an object.
    const served = new Set(['networking.k8s.io/v1', ...objects.map(({ apiVersion }) => apiVersion)]);
    const versions = [...served].filter((each) => `/apis/${each}` in KINDS);
    const groups = versions.map((groupVersion) => {
      const [name, version] = groupVersion.split('/');
      return { name, versions: [{ groupVersion, version }] };
    });
    return { body: { groups } };
  }
  if (pathname in KINDS) {
    const resources = Object.entries(KINDS[pathname]).map(([name, kind]) => ({
      name,
      kind,
      namespaced: !CLUSTER_WIDE.includes(kind),
    }));
    return { body: { resources } };
  }
  const [, root, namespace, plural] = /^(.*?\/v\d)(?:\/namespaces\/([^/]+))?\/(\w+)$/.exec(pathname) ?? [];
  const kind = KINDS[root]?.[plural];
  if (!kind) return { status: 404 };
  const [key, value] = searchParams.get('labelSelector')?.split('=') ?? [];
  const items = objects.filter(
    ({ metadata, ...rest }) =>
      rest.kind === kind &&
      root.endsWith(`/${rest.apiVersion}`) &&
      metadata.namespace === namespace &&
      (!key || metadata.labels?.[key] === value),
  );
  return { body: { apiVersion: 'v1', kind: 'List', items } };
}

/** A real etcd and kube-apiserver on loopback, with RBAC and an audit log. */
import { spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { writeKubeconfig } from '../support/mock-cluster';

export const START_LIMIT_MS = 300_000;

type Manifest = { apiVersion: string; kind: string; metadata: { name: string; namespace?: string } };

export class ControlPlane {
  private readonly folder = mkdtempSync(path.join(tmpdir(), 'jobnet-cluster-'));
  readonly kubeconfig = this.file('kubeconfig');
  private readonly adminToken = randomUUID();
  private readonly children: ChildProcess[] = [];
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 16 });
  server = '';

  /** Each user gets a context, and no rights. The context `expired` has a token that the server does not know. */
  async start(programs: Record<'etcd' | 'kube-apiserver', string>, users: string[]) {
    const [port, ...etcdPorts] = await freePorts(3);
    const [clients, peers] = etcdPorts.map((each) => `http://127.0.0.1:${each}`);
    this.server = `https://127.0.0.1:${port}`;
    const tokens = users.map((user) => [user, randomUUID()]);
    const accounts = [
      `${this.adminToken},admin,0,system:masters`,
      ...tokens.map(([user, token]) => `${token},${user},${user}`),
    ];
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const key = this.write('sa.key', privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());
    const audit = {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      rules: [{ level: 'Metadata', users, omitStages: ['ResponseComplete'] }],
    };

    this.run(programs.etcd, {
      'data-dir': this.file('etcd'),
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
      'unsafe-no-fsync': true,
    });
    this.run(programs['kube-apiserver'], {
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      'cert-dir': this.folder,
      'etcd-servers': clients,
      'token-auth-file': this.write('tokens.csv', accounts.join('\n')),
      'authorization-mode': 'RBAC',
      'audit-policy-file': this.write('audit.json', JSON.stringify(audit)),
      'audit-log-path': this.file('audit.log'),
      'endpoint-reconciler-type': 'none',
      'disable-admission-plugins': 'ServiceAccount',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-account-issuer': this.server,
    });
    writeKubeconfig(
      this.kubeconfig,
      { server: this.server, 'certificate-authority': this.file('apiserver.crt') },
      Object.fromEntries([...tokens, ['expired', randomUUID()]].map(([user, token]) => [user, { token }])),
    );
    await this.untilReady();
  }

  /** As the administrator, whose calls are not audited. */
  async create(...objects: object[]) {
    await Promise.all(objects.map((object) => this.call(collectionOf(object as Manifest), object)));
  }

  /** Fails with the answer of the server if it would not create the object. */
  dryRun(object: object, fieldManager = 'test') {
    return this.call(`${collectionOf(object as Manifest)}?dryRun=All&fieldManager=${fieldManager}`, object);
  }

  /** Defines a kind that takes any fields, and waits until the server lists it. */
  async define(apiVersion: string, kind: string, scope: 'Cluster' | 'Namespaced') {
    const [[group, version], plural] = [apiVersion.split('/'), pluralOf(kind)];
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await this.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      // A group under k8s.io is refused without this annotation.
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
      spec: {
        group,
        scope,
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema }],
      },
    });
    await vi.waitFor(async () => {
      expect(await this.call('/apis')).toContain(`"${apiVersion}"`);
      expect(await this.call(`/apis/${apiVersion}`)).toContain(`"${plural}"`);
    }, START_LIMIT_MS);
  }

  /** Every call that the users have made. */
  audited(): { verb: string; requestURI: string; objectRef?: { resource: string } }[] {
    const lines = readFileSync(this.file('audit.log'), 'utf8').split('\n');
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  async stop() {
    this.agent.destroy();
    for (const child of this.children.toReversed().filter(isRunning)) {
      child.kill('SIGKILL');
      await once(child, 'exit');
    }
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async call(address: string, body?: object) {
    const sent = request(this.server + address, {
      method: body ? 'POST' : 'GET',
      agent: this.agent,
      ca: readFileSync(this.file('apiserver.crt')),
      headers: { Authorization: `Bearer ${this.adminToken}`, 'Content-Type': 'application/json' },
    });
    const [response] = (await once(sent.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode! >= 300) throw new Error(`${address}: ${answer}`);
    return answer;
  }

  private async untilReady() {
    for (const deadline = Date.now() + START_LIMIT_MS; ; await setTimeout(250)) {
      try {
        await this.call('/readyz');
        await this.call('/api/v1/namespaces/default');
        return;
      } catch (cause) {
        if (this.children.every(isRunning) && Date.now() < deadline) continue;
        throw new Error(`The control plane did not start:\n${readFileSync(this.file('log'), 'utf8').slice(-3000)}`, {
          cause,
        });
      }
    }
  }

  private run(program: string, flags: Record<string, unknown>) {
    const log = openSync(this.file('log'), 'a');
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { stdio: ['ignore', log, log], env: {} });
    process.once('exit', () => child.kill('SIGKILL'));
    this.children.push(child);
  }

  private write(name: string, contents: string) {
    writeFileSync(this.file(name), contents);
    return this.file(name);
  }

  private file(name: string) {
    return path.join(this.folder, name);
  }
}

function collectionOf({ apiVersion, kind, metadata }: Manifest) {
  const place = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${place}/${pluralOf(kind)}`;
}

function pluralOf(kind: string) {
  return `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
}

function isRunning({ exitCode, signalCode }: ChildProcess) {
  return exitCode === null && signalCode === null;
}

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

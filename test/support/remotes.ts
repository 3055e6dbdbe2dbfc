/** One server on loopback that is a git host, a Helm repository, an OCI registry and a plain web server. */
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { devNull } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { temporaryFolder, writeFiles } from './folder';
import type { Files } from './workspace';

const PLAIN_GIT = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };

export async function serveRemotes() {
  const remotes = new Remotes();
  const server = createServer((request, response) => remotes.answer(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  remotes.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return remotes;
}

export class Remotes {
  host = '';
  /** The paths that were asked for. */
  readonly requests: string[] = [];
  /** As `user:password`. Once it is set, every request needs it. */
  login: string | undefined;
  /** Requests whose path holds this text get no answer. */
  stalls: string | undefined;
  readonly pages = new Map<string, string | Buffer>();
  readonly redirects = new Map<string, string>();
  readonly home = temporaryFolder();
  readonly cache = path.join(this.home, 'cache');
  /** Keeps the programs away from the user's cache, settings, logins and proxy. */
  readonly env = {
    ...PLAIN_GIT,
    JOBNET_CACHE: this.cache,
    HELM_CONFIG_HOME: path.join(this.home, 'helm'),
    HELM_CACHE_HOME: path.join(this.home, 'helm-cache'),
    DOCKER_CONFIG: path.join(this.home, 'docker'),
    NO_PROXY: '127.0.0.1',
    no_proxy: '127.0.0.1',
  };
  private readonly charts: Record<string, object[]> = {};

  get url() {
    return `http://${this.host}`;
  }

  /** Commits to `main` of the repository `/team/NAME`, and gives the commit. */
  commit(name: string, files: Files, { tag = '', branch = '', links = {} as Record<string, string> } = {}) {
    const folder = path.join(this.home, 'git/team', name);
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: folder,
        env: { PATH: process.env.PATH, ...PLAIN_GIT },
        encoding: 'utf8',
      });
    mkdirSync(folder, { recursive: true });
    if (!existsSync(path.join(folder, '.git'))) git('init', '--quiet', '--initial-branch=main');
    writeFiles(folder, files);
    for (const [link, target] of Object.entries(links)) symlinkSync(target, path.join(folder, link));
    git('add', '--all');
    git('commit', '--quiet', '--message=Change');
    if (tag) git('tag', '--annotate', '--message=Release', tag);
    if (branch) git('branch', branch);
    return git('rev-parse', 'HEAD').trim();
  }

  /** Adds a chart to the repository `/charts`, and to the registry as `charts/NAME`. Gives its digest there. */
  publish(name: string, version: string, files: Files = {}, links: Record<string, string> = {}) {
    const [source, description] = [temporaryFolder(), { apiVersion: 'v2', name, version }];
    writeFiles(path.join(source, name), { 'Chart.yaml': description, ...files });
    for (const [link, target] of Object.entries(links)) symlinkSync(target, path.join(source, name, link));
    const archive = execFileSync('tar', ['-czf', '-', name], { cwd: source });
    (this.charts[name] ??= []).push({ ...description, urls: [`${name}-${version}.tgz`] });
    this.pages.set(`/charts/${name}-${version}.tgz`, archive);
    this.pages.set('/charts/index.yaml', JSON.stringify({ apiVersion: 'v1', entries: this.charts }));

    const repository = `/v2/charts/${name}`;
    const blob = (mediaType: string, contents: Buffer) => {
      this.pages.set(`${repository}/blobs/${digestOf(contents)}`, contents);
      return { mediaType, digest: digestOf(contents), size: contents.length };
    };
    const manifest = JSON.stringify({
      schemaVersion: 2,
      config: blob('application/vnd.cncf.helm.config.v1+json', Buffer.from(JSON.stringify(description))),
      layers: [blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)],
    });
    for (const tag of [version, digestOf(manifest)]) this.pages.set(`${repository}/manifests/${tag}`, manifest);
    const tags = this.charts[name].map((each) => (each as typeof description).version);
    this.pages.set(`${repository}/tags/list`, JSON.stringify({ name, tags }));
    return digestOf(manifest);
  }

  answer(request: IncomingMessage, response: ServerResponse) {
    const { pathname, search } = new URL(request.url!, this.url);
    this.requests.push(pathname);
    if (this.stalls !== undefined && pathname.includes(this.stalls)) return;
    if (this.login !== undefined && request.headers.authorization !== `Basic ${btoa(this.login)}`)
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    const [page, location] = [this.pages.get(pathname), this.redirects.get(pathname)];
    if (location !== undefined) return void response.writeHead(302, { location }).end();
    if (page === undefined) {
      if (pathname.startsWith('/team/')) void this.runGitBackend(request, response, pathname, search);
      else response.writeHead(404).end();
      return;
    }
    const type = pathname.includes('/manifests/') ? 'application/vnd.oci.image.manifest.v1+json' : 'text/plain';
    const headers = { 'content-length': Buffer.byteLength(page), 'docker-content-digest': digestOf(page) };
    response.writeHead(200, { ...headers, 'content-type': type }).end(page);
  }

  private async runGitBackend(request: IncomingMessage, response: ServerResponse, pathname: string, search: string) {
    const env = {
      ...PLAIN_GIT,
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: path.join(this.home, 'git'),
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: String(request.headers['git-protocol'] ?? ''),
      PATH_INFO: pathname.replace('.git/', '/'),
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    };
    const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    request.pipe(backend.stdin.on('error', () => {}));
    const output = Buffer.concat(await backend.stdout.toArray());
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('latin1', 0, end).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
  }
}

export function readIn(folder: string | undefined, name: string) {
  return readFileSync(path.join(folder!, name), 'utf8');
}

function digestOf(contents: string | Buffer) {
  return `sha256:${createHash('sha256').update(contents).digest('hex')}`;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI } from '../support/cli';
import { temporaryFolder, writeFiles } from '../support/folder';
import { defaultDeny, object, rayCluster } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import { readIn, serveRemotes, type Remotes } from '../support/remotes';
import { textOf, type Files } from '../support/workspace';

/** The server runs in this process, so the command must not block it. */
function start(folder: string, { env }: Remotes, args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: folder, env: { ...process.env, ...env } });
  const result = Promise.all([once(child, 'exit'), child.stdout.toArray(), child.stderr.toArray()]).then(
    ([[status], stdout, stderr]) => ({ status, stdout: stdout.join(''), stderr: stderr.join('') }),
  );
  return { child, result };
}

const run = (folder: string, server: Remotes, ...args: string[]) => start(folder, server, args).result;

function contentsOf(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [path.join(parentPath, name), readIn(parentPath, name)]);
}

const USERS_OF_CHARTS: Record<string, { getFilesFor: (server: Remotes) => Files; savedIn: string }> = {
  'an Application': {
    savedIn: 'apps',
    getFilesFor: ({ host }) => ({
      'apps/ray.yaml': object('argoproj.io/v1alpha1', 'Application', 'argocd/ray', {
        spec: {
          source: { repoURL: `${host}/charts`, chart: 'ray', targetRevision: '1.0.0' },
          destination: { name: 'in-cluster', namespace: 'ml' },
        },
      }),
    }),
  },
  'a HelmRelease': {
    savedIn: 'apps',
    getFilesFor: ({ url }) => ({
      'apps/kustomization.yaml': { resources: ['ray.yaml'] },
      'apps/ray.yaml': [
        object('source.toolkit.fluxcd.io/v1', 'HelmRepository', 'charts', { spec: { url: `${url}/charts` } }),
        object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'ray', {
          spec: {
            chart: { spec: { chart: 'ray', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
          },
        }),
      ],
    }),
  },
  'a kustomization': {
    savedIn: 'apps',
    getFilesFor: ({ url }) => ({
      'apps/kustomization.yaml': {
        helmCharts: [{ name: 'ray', version: '1.0.0', repo: `${url}/charts`, releaseName: 'a' }],
      },
    }),
  },
  'a dependency': {
    savedIn: 'app/templates',
    getFilesFor: ({ url }) => ({
      'app/Chart.yaml': {
        apiVersion: 'v2',
        name: 'app',
        version: '1.0.0',
        dependencies: [{ name: 'ray', version: '1.0.0', repository: `${url}/charts` }],
      },
    }),
  },
};

describeWithPrograms('jobnet fetch', ['git', 'helm', 'tar'], () => {
  test('closes the gap of a remote base, with all that the base needs, and no other command downloads', async () => {
    const server = await serveRemotes();
    server.pages.set('/v1.0.0/deny.yaml', textOf(defaultDeny()));
    server.commit('base', { 'a/kustomization.yaml': { resources: [`${server.url}/v1.0.0/deny.yaml`] } }, { tag: 'v1' });
    const folder = temporaryFolder({
      'prod/kustomization.yaml': { resources: [`${server.url}/team/base/a?ref=v1`, 'ray.yaml'] },
      'prod/ray.yaml': rayCluster('demo'),
    });
    expect(await run(folder, server, 'check')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('jobnet fetch'),
    });
    expect(server.requests).toEqual([]);

    expect(await run(folder, server, 'fetch')).toEqual({
      status: 0,
      stderr: '',
      stdout: [
        `fetched ${server.url}/team/base at v1`,
        `fetched ${server.url}/v1.0.0/deny.yaml`,
        `2 fetched, 0 already in the cache, 0 failed. The cache is ${server.cache}\n`,
      ].join('\n'),
    });
    server.requests.length = 0;
    expect((await run(folder, server, 'fetch', 'prod')).stdout).toContain('0 fetched, 2 already in the cache');
    const { status, stdout } = await run(folder, server, 'check', '--format=json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      findings: expect.arrayContaining([expect.objectContaining({ rule: 'job-traffic-blocked', severity: 'error' })]),
      coverage: { gaps: [] },
    });
    expect(server.requests).toEqual([]);
  });

  test.for(Object.entries(USERS_OF_CHARTS))(
    'gets the chart of %s, whose policies are then generated in the workspace',
    async ([, { getFilesFor: filesFor, savedIn }]) => {
      const server = await serveRemotes();
      server.publish('ray', '1.0.0', { 'templates/ray.yaml': rayCluster('demo') });
      const folder = temporaryFolder(filesFor(server));
      expect((await run(folder, server, 'fetch')).stdout).toMatch(/^fetched chart ray 1.0.0 from .*\n1 fetched/);
      const before = contentsOf(server.cache);
      expect(await run(folder, server, 'generate', '--write')).toMatchObject({ status: 0 });
      expect(readdirSync(path.join(folder, savedIn))).toContain('raycluster-demo-network-policy.yaml');
      expect(contentsOf(server.cache)).toEqual(before);
      const { stdout } = await run(
        folder,
        server,
        'reach',
        '--from=pod:other',
        '--to=ml/RayCluster/demo/head',
        '--port=6379',
      );
      expect(stdout).toContain('denied');
    },
  );

  test.for([
    ['generate', '--write'],
    ['fix', '--unsafe', '--rule=job-traffic-blocked'],
  ])('is followed by a %s that leaves the cache alone, also one inside the workspace', async (args) => {
    const server = await serveRemotes();
    const base = { 'kustomization.yaml': { resources: ['a.yaml'] }, 'a.yaml': [defaultDeny(), rayCluster('demo')] };
    server.commit('base', base);
    const folder = temporaryFolder({ 'prod/kustomization.yaml': { resources: [`${server.url}/team/base`] } });
    const cache = (server.env.JOBNET_CACHE = path.join(folder, '.cache'));
    await run(folder, server, 'fetch');
    const before = contentsOf(cache);
    expect(await run(folder, server, 'check')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('job-traffic-blocked'),
    });
    expect(await run(folder, server, ...args)).toMatchObject({ status: 0 });
    expect(contentsOf(cache)).toEqual(before);
    expect((await run(folder, server, 'check')).stdout).not.toContain('job-traffic-blocked');
  });

  test('does not let a fetched base that is broken fail a check', async () => {
    const server = await serveRemotes();
    server.commit('base', { 'kustomization.yaml': { resources: ['a.yaml', 'gone.yaml'] }, 'a.yaml': defaultDeny() });
    const folder = temporaryFolder({ 'kustomization.yaml': { resources: [`${server.url}/team/base`] } });
    await run(folder, server, 'fetch');
    expect(await run(folder, server, 'check')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('gone.yaml'),
    });
  });

  test('goes on after a failure, and exits with 1', async () => {
    const server = await serveRemotes();
    server.pages.set('/a.yaml', textOf(defaultDeny()));
    const resources = [`http://me:hunter2@${server.host}/team/gone`, `${server.url}/a.yaml`];
    const { status, stdout } = await run(temporaryFolder({ 'kustomization.yaml': { resources } }), server, 'fetch');
    expect(status).toBe(1);
    expect(stdout).toMatch(/^failed {2}http.*team\/gone: repository .* not found$/m);
    expect(stdout).toContain('1 fetched, 0 already in the cache, 1 failed.');
    expect(stdout).not.toContain('hunter2');
  });

  test('exits with 0 when there is nothing to fetch, and with 2 when the cache cannot be made', async () => {
    const server = await serveRemotes();
    const folder = temporaryFolder({ 'a.yaml': defaultDeny() });
    server.env.JOBNET_CACHE = path.join(folder, 'a.yaml/cache');
    expect(await run(folder, server, 'fetch')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('no remote'),
    });
    writeFiles(folder, { 'kustomization.yaml': { resources: [`${server.url}/a.yaml`] } });
    expect(await run(folder, server, 'fetch')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('JOBNET_CACHE'),
    });
  });

  test('works in parallel, and leaves no half entry when it is interrupted', async () => {
    const server = await serveRemotes();
    server.stalls = '/team/';
    const resources = ['a', 'b'].map((name) => `${server.url}/team/${name}`);
    const { child, result } = start(temporaryFolder({ 'kustomization.yaml': { resources } }), server, ['fetch']);
    await expect.poll(() => server.requests, { timeout: 30_000 }).toHaveLength(2);
    child.kill('SIGINT');
    expect(await result).toMatchObject({ status: 130, stdout: '', stderr: expect.stringContaining('interrupted') });
    expect(readdirSync(server.cache)).toEqual([]);
  });
});

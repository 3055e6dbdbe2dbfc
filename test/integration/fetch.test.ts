import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Remote } from '../../server/src/rendering/remote';
import { findFetched } from '../../server/src/sources/fetch/cache';
import { fetchRemotes, type FetchOptions } from '../../server/src/sources/fetch/fetch';
import { describeOutcome, describeResult } from '../../server/src/sources/fetch/outcome';
import { writeFiles } from '../support/folder';
import { describeWithPrograms } from '../support/programs';
import { readIn, serveRemotes } from '../support/remotes';

afterEach(() => void vi.unstubAllEnvs());

async function start() {
  const server = await serveRemotes();
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  return {
    server,
    git: (version = '', url = `${server.url}/team/app`): Remote => ({ kind: 'git', url, version }),
    chart: (version = '', url = `${server.url}/charts`, name = 'queue'): Remote => ({
      kind: 'chart',
      url,
      name,
      version,
    }),
    file: (name: string, url = server.url): Remote => ({ kind: 'file', url: url + name, version: '' }),
  };
}

function fetchAll(remotes: Remote[], options: Partial<FetchOptions> = {}) {
  return fetchRemotes({ findRemotes: async () => remotes, signal: new AbortController().signal, ...options });
}

/** The outcome as "status detail". */
async function fetchOne(remote: Remote, options?: Partial<FetchOptions>) {
  const [outcome] = await fetchAll([remote], options);
  return `${outcome.status} ${describeResult(outcome)}`.trim();
}

describeWithPrograms('a git repository', ['git'], () => {
  test('is fetched once at a tag or a commit, however its URL ends', async () => {
    const { server, git } = await start();
    const first = server.commit('app', { 'a.yaml': 'one' }, { tag: 'v1.0.0' });
    server.commit('app', { 'a.yaml': 'two' });
    for (const version of ['v1.0.0', 'refs/tags/v1.0.0', first, first.slice(0, 8)]) {
      expect(await fetchOne(git(version))).toBe('fetched');
      expect(readIn(findFetched(git(version)), 'a.yaml')).toBe('one');
      server.requests.length = 0;
      expect(await fetchOne(git(version, `${server.url}/team/app.git`))).toBe('cached');
      expect(server.requests).toEqual([]);
    }
  });

  test.for(['', 'HEAD', 'main', '>=1.0.0, <2', '^1.2, !=1.11.0'])(
    'follows "%s" on each fetch, and survives an outage',
    async (version) => {
      const { server, git } = await start();
      const first = server.commit('app', { 'a.yaml': 'one' }, { tag: 'v1.9.0' }).slice(0, 12);
      expect(await fetchOne(git(version))).toBe(`fetched not pinned, now ${first}`);
      expect(await fetchOne(git(version))).toBe(`cached not pinned, now ${first}`);
      server.commit('app', { 'a.yaml': 'two' }, { tag: 'v1.10.0' });
      expect(await fetchOne(git(version))).toMatch(/^fetched/);
      server.login = 'someone:else';
      expect(await fetchOne(git(version))).toMatch(/^failed .*prompts disabled.*older copy stays/);
      expect(readIn(findFetched(git(version)), 'a.yaml')).toBe('two');
    },
  );

  test('has branches whose names look like ranges', async () => {
    const { server, git } = await start();
    server.commit('app', { 'a.yaml': 'tag' }, { tag: 'v2.0.0' });
    server.commit('app', { 'a.yaml': 'branch' }, { branch: '2.x' });
    await fetchAll([git('2.x'), git('2.0.x')]);
    expect(['2.x', '2.0.x'].map((version) => readIn(findFetched(git(version)), 'a.yaml'))).toEqual(['branch', 'tag']);
  });

  test('says why a revision cannot be had', async () => {
    const { server, git } = await start();
    server.commit('app', { 'a.yaml': 'one' }, { tag: 'v1.0.0' });
    expect(await fetchOne(git('v9'))).toBe("failed couldn't find remote ref v9");
    expect(await fetchOne(git('2.x'))).toBe('failed no tag is within that range');
    expect(await fetchOne(git('abcdef123'))).toBe('failed the repository has no commit abcdef123');
    expect(readdirSync(server.cache)).toEqual([]);
  });

  test('keeps only the links that stay inside', async () => {
    const { server, git } = await start();
    writeFiles(server.home, { 'private.yaml': 'private' });
    const links = {
      inside: 'base/a.yaml',
      absolute: path.join(server.home, 'private.yaml'),
      relative: '../../../private.yaml',
      chained: 'relative',
      'out-and-back': '../checkout/base',
      'base/loop': '..',
      nowhere: 'gone',
    };
    server.commit('app', { 'base/a.yaml': 'one' }, { links });
    await fetchOne(git());
    const folder = findFetched(git())!;
    expect(readdirSync(folder).sort()).toEqual(['.git', 'base', 'inside', 'out-and-back']);
    expect(readdirSync(`${folder}/base`)).toEqual(['a.yaml']);
    expect([readIn(folder, 'inside'), readIn(folder, 'out-and-back/a.yaml')]).toEqual(['one', 'one']);
  });

  test('starts no filter or prompt program, and leaves the repository of a running hook alone', async () => {
    const { server, git } = await start();
    const [mark, index] = [path.join(server.home, 'ran'), path.join(server.home, 'index')];
    server.commit('app', { '.gitattributes': '* filter=large', 'a.yaml': 'one' });
    writeFiles(server.home, { config: `[filter "large"]\nsmudge = touch ${mark}\n[core]\naskPass = echo\n` });
    vi.stubEnv('GIT_CONFIG_GLOBAL', path.join(server.home, 'config'));
    vi.stubEnv('GIT_INDEX_FILE', index);
    expect(await fetchOne(git())).toMatch(/^fetched/);
    expect([existsSync(mark), existsSync(index)]).toEqual([false, false]);
    server.login = 'someone:else';
    expect(await fetchOne(git())).toContain('prompts disabled');
  });
});

describeWithPrograms('a chart', ['helm', 'tar'], ({ helm }) => {
  test.for(['repository', 'registry'])('in a %s is pinned by a version, and follows a range', async (place) => {
    const { server, chart } = await start();
    const url = place === 'registry' ? `oci://${server.host}/charts` : `${server.url}/charts/`;
    server.publish('queue', '1.0.0', { 'values.yaml': 'a: 1' });
    expect(await fetchOne(chart('1.x', url))).toBe('fetched not pinned, now 1.0.0');
    server.publish('queue', '1.1.0');
    server.publish('queue', '2.0.0');
    expect(await fetchOne(chart('1.x', url))).toBe('fetched not pinned, now 1.1.0');
    expect(await fetchOne(chart('', url))).toBe('fetched not pinned, now 2.0.0');
    expect([await fetchOne(chart('1.0.0', url)), await fetchOne(chart('1.0.0', url))]).toEqual(['fetched', 'cached']);
    expect(readIn(findFetched(chart('1.0.0', url)), 'values.yaml')).toBe('a: 1');
    expect(await fetchOne(chart('3.0.0', url))).toMatch(/^failed .*not found/);
    expect(existsSync(server.env.HELM_CACHE_HOME)).toBe(false);
  });

  test('in a registry is pinned by a digest, and follows a version that is published again', async () => {
    const { server, chart } = await start();
    const [url, digest] = [`oci://${server.host}/charts`, server.publish('queue', '1.0.0', { 'values.yaml': 'a: 1' })];
    expect(await fetchOne(chart(digest, url))).toBe('fetched');
    expect(await fetchOne(chart('latest', url))).toBe('failed Helm cannot pull a tag that is no version');
    expect(await fetchOne(chart('', url))).toBe('fetched not pinned, now 1.0.0');
    server.publish('queue', '1.0.0', { 'values.yaml': 'a: 2' });
    expect(await fetchOne(chart('', url))).toBe('fetched not pinned, now 1.0.0');
    expect(readIn(findFetched(chart('', url)), 'values.yaml')).toBe('a: 2');
  });

  test('holds no link out of its archive', async () => {
    const { server, chart } = await start();
    writeFiles(server.home, { 'private.yaml': 'private' });
    server.publish('queue', '1.0.0', {}, { 'values.yaml': path.join(server.home, 'private.yaml') });
    expect(await fetchOne(chart('1.0.0'))).toBe('fetched');
    expect(readIn(findFetched(chart('1.0.0')), 'values.yaml')).toBe('');
  });

  test('is fetched with the login of "helm repo add"', async () => {
    const { server, chart } = await start();
    server.publish('queue', '1.0.0');
    server.login = 'me:hunter2';
    expect(await fetchOne(chart('1.0.0'))).toMatch(/^failed .*401/);
    const added = { name: 'ours', url: `${server.url}/charts`, username: 'me', password: 'hunter2' };
    writeFiles(server.env.HELM_CONFIG_HOME, { 'repositories.yaml': { repositories: [added] } });
    expect(await fetchOne(chart('1.0.0'))).toBe('fetched');
  });

  test('fails without Helm, and the rest is still fetched', async () => {
    const { server, chart, file } = await start();
    server.pages.set('/a.yaml', 'one');
    vi.stubEnv('PATH', path.join(path.dirname(helm), 'missing'));
    const outcomes = await fetchAll([chart('1.0.0'), file('/a.yaml')]);
    expect(outcomes.map(describeResult).sort()).toEqual(['helm is not on PATH', 'not pinned']);
  });
});

describe('a single file', () => {
  test('is fetched through a redirect, and is pinned by a version in its path', async () => {
    const { server, file } = await start();
    server.pages.set('/assets/1', 'one');
    server.redirects.set('/download/v1.2.3/a.yaml', '/assets/1');
    const release = file('/download/v1.2.3/a.yaml');
    expect([await fetchOne(release), await fetchOne(release)]).toEqual(['fetched', 'cached']);
    expect(readIn(findFetched(release), 'manifests.yaml')).toBe('one');
    expect(server.requests).toHaveLength(2);
  });

  test('fails if it is missing, a web page or too large', async () => {
    const { server, file } = await start();
    server.pages.set('/page.yaml', '\n<!DOCTYPE html>').set('/large.yaml', Buffer.alloc(21 * 2 ** 20));
    expect(await fetchOne(file('/gone.yaml'))).toBe('failed the server answered 404 Not Found');
    expect(await fetchOne(file('/page.yaml'))).toBe('failed the server answered with a web page');
    expect(await fetchOne(file('/large.yaml'))).toBe('failed it is larger than 20 MB');
  });
});

describeWithPrograms('every kind', ['git', 'helm', 'tar'], () => {
  test('logs in with the credentials of its URL, and neither prints nor stores them', async () => {
    const { server, git, chart, file } = await start();
    server.commit('app', { 'a.yaml': 'one' });
    server.publish('queue', '1.0.0');
    server.pages.set('/a.yaml', 'one');
    server.login = 'me:hunter2';
    const remotesWith = (password: string) => {
      const url = `http://me:${password}@${server.host}`;
      return [git('', `${url}/team/app`), chart('', `${url}/charts`), file('/a.yaml?token=hunter3', url)];
    };
    const outcomes = [...(await fetchAll(remotesWith('hunter1'))), ...(await fetchAll(remotesWith('hunter2')))];
    expect(outcomes.map(({ status }) => status).join()).toBe('failed,failed,failed,fetched,fetched,fetched');
    const stored = readdirSync(server.cache, { recursive: true, withFileTypes: true }).map((entry) =>
      entry.isFile() ? entry.name + readIn(entry.parentPath, entry.name) : entry.name,
    );
    expect([...outcomes.map(describeOutcome), ...stored].join('\n')).not.toContain('hunter');
  });

  test('gives up on a server that never answers, and leaves nothing', async () => {
    const { server, git, chart, file } = await start();
    server.stalls = '/';
    const outcomes = await fetchAll([git(), chart(), file('/a.yaml')], { timeoutMs: 1500 });
    expect(outcomes.map(describeResult)).toEqual(Array(3).fill('it took more than 1.5 seconds'));
    expect(readdirSync(server.cache)).toEqual([]);
  });

  test('refuses a name that could be taken for a flag, a path or a transport, before any program runs', async () => {
    const { server, git, chart, file } = await start();
    server.commit('app', { 'a.yaml': 'one' });
    const local = path.join(server.home, 'git/team/app');
    const remotes = [
      ...[local, `file://${local}`, '../app', 'ext::true', '--version', `ssh://-v@${server.host}/a`].map((url) =>
        git('', url),
      ),
      ...['--all', 'main:other', '+main', '../main'].map((version) => git(version)),
      ...['--help', '../queue', '/queue', '.'].map((name) => chart('', undefined, name)),
      chart('--devel'),
      chart('', local),
      file('/a.yaml', `file://${local}`),
    ];
    const outcomes = await fetchAll(remotes);
    expect(outcomes.map(describeResult)).toEqual(
      remotes.map(() => expect.stringMatching(/^its (address|version|name)/)),
    );
    expect([server.requests, readdirSync(server.cache)]).toEqual([[], []]);
  });
});

test('a chain of remotes that never ends stops at a limit', async () => {
  const { server, file } = await start();
  let count = 0;
  const findRemotes = async () => {
    server.pages.set(`/${++count}.yaml`, 'next');
    return [file(`/${count}.yaml`)];
  };
  const outcomes = await fetchAll([], { findRemotes });
  expect(outcomes).toHaveLength(11);
  expect(describeResult(outcomes[10])).toContain('behind 10 other remotes');
});

test('what a killed fetch left is removed after a day, and what a running one holds is not', async () => {
  const { server, file } = await start();
  for (const name of ['.partial-old', '.partial-new']) mkdirSync(path.join(server.cache, name), { recursive: true });
  utimesSync(path.join(server.cache, '.partial-old'), 0, 0);
  await fetchOne(file('/gone.yaml'));
  expect(readdirSync(server.cache)).toEqual(['.partial-new']);
});

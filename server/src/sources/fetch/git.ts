/**
 * Checks out one revision of a repository. The user's settings for logging in apply, and nothing in the checkout is
 * run.
 */
import fs from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { findHighestFitting } from '../../rendering/helm/versions';
import { withoutLogin, type GitRemote } from '../../rendering/remote';
import type { Download } from './cache';
import { ProgramFailure, runProgram, type DownloadContext } from './program';

type Git = (...args: string[]) => Promise<string>;

const SETTINGS = [`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];
const ENVIRONMENT = {
  GIT_ALLOW_PROTOCOL: 'https:http:ssh:git',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  LC_ALL: 'C',
};
/** Variables that a commit hook sets, and that would point git at the user's own repository. */
const NAMES_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|\w*OBJECT_DIRECTOR\w+)$/;
/** Overrides a repository's own attributes, which could name a filter program such as that of Git LFS. */
const PLAIN_FILES = '* -filter -text -ident -working-tree-encoding\n';
const COMMIT = /^[0-9a-f]{7,40}$/i;
const RANGE = /[*^~<>=| ]|^v?\d+(\.\d+)?(\.x)+$/i;

export async function downloadRepository({ url, version }: GitRemote, context: DownloadContext): Promise<Download> {
  const [store, folder] = [path.join(context.scratch, 'objects'), path.join(context.scratch, 'checkout')];
  const inherited = Object.entries(process.env).filter(([name]) => !NAMES_REPOSITORY.test(name));
  const env = { ...Object.fromEntries(inherited), ...ENVIRONMENT };
  const git: Git = (...args) =>
    runProgram('git', [...SETTINGS.flatMap((each) => ['-c', each]), `--git-dir=${store}`, ...args], env, context);

  await git('init', '--quiet', '--bare', '--template=');
  const ref = RANGE.test(version) ? await resolveRange(git, url, version) : version || 'HEAD';
  const name = await fetchRevision(git, url, ref);
  const revision = (await git('rev-parse', '--verify', `${name}^{commit}`)).trim();
  const isTag = /^\w+\t\ttag '/.test(fs.readFileSync(path.join(store, 'FETCH_HEAD'), 'utf8'));
  const isCommit = COMMIT.test(version) && revision.startsWith(version.toLowerCase());

  fs.mkdirSync(path.join(store, 'info'), { recursive: true });
  fs.writeFileSync(path.join(store, 'info/attributes'), PLAIN_FILES);
  fs.mkdirSync(folder);
  await git(`--work-tree=${folder}`, 'read-tree', '--reset', '-u', '--no-recurse-submodules', revision);
  // An entry point in the checkout can name its own repository, which is recognised by this file.
  fs.mkdirSync(path.join(folder, '.git'));
  fs.writeFileSync(path.join(folder, '.git/config'), `[remote "origin"]\n\turl = ${withoutLogin(url).split('?')[0]}\n`);
  return { folder, revision, label: revision.slice(0, 12), isPinned: isCommit || (isTag && ref === version) };
}

/** Fetches a revision, and returns the name under which git knows it afterwards. */
async function fetchRevision(git: Git, url: string, ref: string): Promise<string> {
  const fetch = (flags: readonly string[], ...refs: string[]): Promise<string> =>
    git('fetch', '--quiet', '--no-tags', '--no-recurse-submodules', ...flags, '--', url, ...refs);
  try {
    await fetch(['--depth=1'], ref);
    return 'FETCH_HEAD';
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    // A server finds no commit by a part of its hash, and some find none by the whole.
    if (COMMIT.test(ref)) {
      await fetch([], 'refs/heads/*:refs/heads/*', 'refs/tags/*:refs/tags/*');
      return git('rev-parse', '--verify', `${ref}^{commit}`).then(
        () => ref,
        () => Promise.reject(new Error(`the repository has no commit ${ref}`)),
      );
    }
    if (!error.message.includes('does not support shallow')) throw error;
    await fetch([], ref);
    return 'FETCH_HEAD';
  }
}

/** Gives the highest tag in a range, unless a branch has that very name, as `2.x` often does. */
async function resolveRange(git: Git, url: string, range: string): Promise<string> {
  const listing = await git('ls-remote', '--tags', '--heads', '--refs', '--', url);
  if (listing.includes(`\trefs/heads/${range}\n`)) return `refs/heads/${range}`;
  const tags = Array.from(listing.matchAll(/\trefs\/tags\/([\w.+-]+)$/gm), ([, tag = '']) => tag);
  const highest = findHighestFitting(tags, range);
  if (highest === undefined) throw new Error('no tag is within that range');
  return `refs/tags/${highest}`;
}

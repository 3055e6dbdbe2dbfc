import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadWorkspace } from '../../../server/src/sources/load';
import { marker, REPOSITORY } from '../../support/argo';
import { cluster, fluxSource, kustomization } from '../../support/flux';
import { temporaryFolder } from '../../support/folder';
import type { Files } from '../../support/workspace';

const remote = (url: string) => `[core]\n\tbare = false\n[remote "origin"]\n\turl = ${url}\n`;
const CHECKOUT = { '.git/config': remote('git@git.example.com:ML/fleet') };
const OTHER = 'https://git.example.com/vendor/tools.git';

interface Layout {
  readonly url?: string;
  readonly ref?: object;
  readonly path?: string;
  /** The folder that holds the repository. */
  readonly top?: string;
  /** The folder in which the check runs, and those that it names. */
  readonly run?: readonly string[];
}

/** Whether the Kustomization deploys the working tree, and otherwise the kind of its gap. */
function outcomeOf(git: Files, { url = REPOSITORY, ref, path = './apps', top = '', run = ['.'] }: Layout = {}) {
  const spec = { sourceRef: { kind: 'GitRepository', name: 'own' }, targetNamespace: 'deployed' };
  const objects = [fluxSource('GitRepository', 'own', { url, ref }), kustomization('apps', path, spec)];
  const files = Object.entries({ ...cluster(objects), 'apps/a.yaml': marker('a') });
  const folder = temporaryFolder({ ...Object.fromEntries(files.map(([name, text]) => [top + name, text])), ...git });
  const [cwd, ...paths] = run.map((each) => join(folder, top, each));
  const workspace = loadWorkspace(paths.length > 0 ? paths : [cwd], cwd);
  const environments = workspace.listEnvironments();
  const isDeployed = environments.some((each) =>
    each.listSubjects().some(({ resource }) => resource.namespace === 'deployed'),
  );
  return isDeployed
    ? 'here'
    : workspace
        .listBuildGapsIn(environments)
        .map(({ kind }) => kind)
        .join();
}

describe('a source is this repository', () => {
  test.each<[string, Layout, string]>([
    ['by its address, however that is spelt', { url: 'ssh://git@git.example.com:22/ml/fleet.git/' }, 'here'],
    ['and then a missing folder is a fault', { path: './gone' }, 'failed'],
    ['as a fork', { url: 'https://github.com/upstream/fleet' }, 'here'],
    ['but not as a namesake without the folder', { url: 'https://github.com/other/fleet', path: './gone' }, 'remote'],
    ['but not as another repository with the same folder', { url: OTHER }, 'remote'],
    ['nor with the same top folder', { url: OTHER, path: './' }, 'remote'],
    ['nor on a host that a variable names', { url: 'https://${HOST}/vendor/tools' }, 'unsupported'],
    ['at a tag', { ref: { tag: 'v1.2.0' } }, 'here'],
    ['but not at a commit that has other folders', { ref: { commit: 'a'.repeat(40) }, path: './gone' }, 'remote'],
    ['nor on a branch that has other folders', { ref: { branch: 'tenant' }, path: './gone' }, 'remote'],
    ['nor at the top of another branch', { ref: { branch: 'tenant' }, path: './' }, 'remote'],
    ['when a subfolder is checked', { run: ['.', 'clusters/prod'] }, 'here'],
    ['when the check runs in a subfolder', { run: ['clusters/prod'] }, 'here'],
  ])('%s', (_, layout, outcome) => {
    expect(outcomeOf(CHECKOUT, layout)).toBe(outcome);
  });

  test('on the branch that is checked out', () => {
    const git = { ...CHECKOUT, '.git/HEAD': 'ref: refs/heads/tenant\n' };
    expect(outcomeOf(git, { ref: { branch: 'tenant' }, path: './gone' })).toBe('failed');
  });
});

test.each<[string, Files]>([
  [
    'a linked worktree',
    {
      'work/.git': 'gitdir: ../main/.git/worktrees/work\n',
      'main/.git/worktrees/work/commondir': '../..\n',
      'main/.git/config': remote(REPOSITORY),
    },
  ],
  [
    'a submodule',
    {
      'work/.git': 'gitdir: ../.git/modules/work\n',
      '.git/modules/work/config': remote(REPOSITORY),
      '.git/config': remote('https://git.example.com/ml/everything'),
    },
  ],
])('%s knows its remotes', (_, git) => {
  expect([outcomeOf(git, { top: 'work/' }), outcomeOf(git, { top: 'work/', url: OTHER })]).toEqual(['here', 'remote']);
});

test('a submodule stands for its repository once it is cloned', () => {
  const listed = `[submodule "tools"]\n\tpath = vendor/tools\n\turl = ${OTHER}\n`;
  const git = { '.git/config': remote(REPOSITORY) + listed, '.gitmodules': listed };
  expect(outcomeOf(git, { url: OTHER })).toBe('remote');
  expect(outcomeOf({ ...git, 'vendor/tools/deploy/a.yaml': marker('a') }, { url: OTHER, path: 'deploy' })).toBe('here');
});

test.each<[Layout, string]>([
  [{}, 'here'],
  [{ run: ['clusters/prod'] }, 'here'],
  [{ top: 'fleet/', run: ['../elsewhere', '.'] }, 'here'],
  [{ path: './gone' }, 'remote'],
  [{ url: OTHER, path: './' }, 'remote'],
])('without git, only the paths tell: %j', (layout, outcome) => {
  expect(outcomeOf({}, layout)).toBe(outcome);
});

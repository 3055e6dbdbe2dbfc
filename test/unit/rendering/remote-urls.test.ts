import { expect, test } from 'vitest';
import { readRemoteReference } from '../../../server/src/rendering/kustomize/remote-urls';
import { findRefusalToFetch } from '../../../server/src/rendering/remote';

test.for([
  ['https://github.com/org/repo', 'https://github.com/org/repo', '', ''],
  ['https://github.com/org/repo/config/default/?ref=v1', 'https://github.com/org/repo', 'config/default/', 'v1'],
  ['github.com/org/repo/config?ref=v1', 'https://github.com/org/repo', 'config', 'v1'],
  ['github.com:org/repo/config?version=v2', 'https://github.com/org/repo', 'config', 'v2'],
  ['https://github.com/org/org.github.io/config', 'https://github.com/org/org.github.io', 'config', ''],
  ['git::https://git.example/a/b/c//d?version=2&ref=x/y&timeout=9', 'https://git.example/a/b/c', 'd', 'x/y'],
  ['https://git.example:8443/a/b/c.git/d/e?ref=v1+rc', 'https://git.example:8443/a/b/c.git', 'd/e', 'v1+rc'],
  ['https://git.example/a.git//all.yaml?submodules=false', 'https://git.example/a.git', 'all.yaml', ''],
  ['https://me@azure.example/org/project/_git/repo/d', 'https://me@azure.example/org/project/_git/repo', 'd', ''],
  ['git@git.example:org/repo.git/d?ref=v1', 'git@git.example:org/repo.git', 'd', 'v1'],
  ['git@github.com/org/repo/d', 'git@github.com:org/repo', 'd', ''],
  ['ssh://git@git.example:2222/org/repo//d', 'ssh://git@git.example:2222/org/repo', 'd', ''],
  ['ssh://git@github.com:org/repo/d', 'ssh://git@github.com/org/repo', 'd', ''],
])('%s is in a repository', ([written, url, path, version]) => {
  const found = readRemoteReference(written)!;
  expect(found).toEqual({ remote: { kind: 'git', url, version }, path });
  expect(findRefusalToFetch(found.remote)).toBeUndefined();
});

test.for([
  'https://github.com/org/repo/releases/download/v1.0.0/manifests.yaml',
  'https://raw.githubusercontent.com/org/repo/main/deploy/all',
  'https://files.example/org/repo/main/all.yml?token=abc',
  'https://git.example/api/v4/projects/1/repository/files/a.yaml/raw?ref=main',
  'https://operator.example/install/latest?namespace=kafka',
  'https://operator.example/install',
])('%s is one file', (url) => {
  expect(readRemoteReference(url)?.remote).toEqual({ kind: 'file', url, version: '' });
});

test.for(['../base?ref=v1', 'git@git.example:repo', 'ssh://'])('%s names nothing', (written) => {
  expect(readRemoteReference(written)).toBeUndefined();
});

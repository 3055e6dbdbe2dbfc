import { expect, test } from 'vitest';
import { Scanner } from '../../../server/src/sources/scan';
import { toWorkspacePath } from '../../../server/src/util/paths';
import { temporaryFolder } from '../../support/folder';

function found(files: Record<string, string>, below = '') {
  const top = toWorkspacePath(temporaryFolder(files));
  return Array.from(new Scanner(top + below).scan(), ({ path }) => path.slice(top.length + 1));
}

test.each(['env', 'env [1]'])('a nearer .gitignore takes the folder %s back, and other patterns still hold', (name) => {
  const files = {
    '.gitignore': 'env*/\n*.local.yaml\n',
    'deploy/.gitignore': '!env*/\n',
    [`deploy/${name}/prod/policy.yaml`]: '',
    [`deploy/${name}/policy.local.yaml`]: '',
    [`${name}/other.yaml`]: '',
  };
  expect(found(files)).toEqual([`deploy/${name}/prod/policy.yaml`]);
});

test('nothing in an ignored folder can be taken back', () => {
  const top = toWorkspacePath(temporaryFolder({ '.gitignore': 'out/\n', 'out/.gitignore': '!*.yaml\n' }));
  expect(new Scanner(top).leavesOut(`${top}/out/a.yaml`)).toBe(true);
});

test('the .gitignore of the repository counts for a folder in it, unless it ignores that folder', () => {
  const files = { '.git/HEAD': '', '.gitignore': 'b.yaml\nout/\n', 'in/a.yaml': '', 'in/b.yaml': '', 'out/b.yaml': '' };
  expect([found(files, '/in'), found(files, '/out')]).toEqual([['in/a.yaml'], ['out/b.yaml']]);
});

test.each([
  'pkg/testdata',
  'src/__fixtures__',
  'rules/.chainsaw-test',
  'app/src/test/resources',
  'tests/unit/fixtures',
  'spec/golden',
])('%s is test data, unless it is named', (folder) => {
  const files = { [`${folder}/bad/a.yaml`]: '', 'real.yaml': '' };
  expect([found(files), found(files, `/${folder}`)]).toEqual([['real.yaml'], [`${folder}/bad/a.yaml`]]);
});

test.each(['overlays/test', 'apps/fixtures', 'apps/test-data', 'latest/snapshots', 'testdatabase'])(
  '%s may be deployed',
  (folder) => expect(found({ [`${folder}/a.yaml`]: '' })).toEqual([`${folder}/a.yaml`]),
);

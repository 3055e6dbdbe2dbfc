import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toJson, type Node } from '../../server/src/manifests/nodes';
import { parseFile } from '../../server/src/manifests/parse';
import { getId, makeKey } from '../../server/src/rendering/kustomize/objects';
import { temporaryFolder } from '../support/folder';
import { buildRoot, kustomizeFixtures } from '../support/kustomize';
import { describeWithPrograms } from '../support/programs';

function byId(roots: readonly Node[]) {
  return Object.fromEntries(roots.map((root) => [makeKey(getId(root)), toJson(root)]));
}

describeWithPrograms('the in-process build', ['kustomize'], ({ kustomize }) => {
  test.for(kustomizeFixtures())('agrees with kustomize on $name', ({ files }) => {
    const folder = temporaryFolder(Object.fromEntries(files));
    const text = execFileSync(kustomize, ['build', join(folder, 'overlay')], { encoding: 'utf8', stdio: 'pipe' });
    const expected = parseFile({ path: '/output.yaml', text }).map(({ root }) => root!);

    const { objects, failures } = buildRoot(files);

    expect(failures.map(({ cause }) => cause)).toEqual([]);
    expect(byId(objects.map(({ root }) => root))).toEqual(byId(expected));
  });
});

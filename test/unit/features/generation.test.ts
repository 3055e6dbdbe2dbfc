import { expect, test } from 'vitest';
import { listTargetsAmong } from '../../../server/src/analysis/targets';
import { Workspace } from '../../../server/src/analysis/workspace';
import { planChange } from '../../../server/src/features/generation/change';
import { object, rayClusterSpec, yaml } from '../../support/manifests';

const job = yaml(object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } }));
const built = { '/b/job.yaml': job, '/b/kustomization.yaml': 'resources: [job.yaml]\n' };

function plan(files: Record<string, string>, folders = ['/a', '/b']) {
  const workspace = new Workspace({ roots: ['/a', '/b'] });
  for (const [path, text] of Object.entries(files)) workspace.setFile(path, text);
  const findTarget = () => {
    const environment = workspace.getEnvironment('/b/job.yaml');
    return listTargetsAmong(environment.listSubjects(), environment)[0];
  };
  const answers = { 'peers.operators.kuberay.namespace': 'ray-ops' };
  return planChange({ workspace, folders, findTarget, answers, readFile: (path) => files[path] });
}

test.each([
  ['the folder of a build', built, '/b'],
  ['the folder of a build, if it has settings', { ...built, '/a/.jobnet.yaml': '', '/b/.jobnet.yaml': '' }, '/b'],
  ['the other folder, whose settings a build uses', { ...built, '/a/.jobnet.yaml': '' }, '/a'],
  ['the first folder, for a loose job', { '/b/job.yaml': job, '/a/.jobnet.yaml': '', '/b/.jobnet.yaml': '' }, '/a'],
])('with two folders, answers go to %s', (_, files, folder) => {
  const change = plan(files);
  expect(change.files.at(-1)?.path).toBe(`${folder}/.jobnet.yaml`);
  expect(change.files[0].after).toContain('kubernetes.io/metadata.name: ray-ops');
});

test('with no folder open, nothing is asked or stored', () => {
  const { files, missing } = plan({ '/b/job.yaml': job }, []);
  expect(missing).toEqual([]);
  expect(files.map(({ path }) => path)).toEqual(['/b/rayjob-etl-network-policy.yaml', '/b/job.yaml']);
});

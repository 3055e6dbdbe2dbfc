import { describe, expect, test } from 'vitest';
import { Workspace } from '../../../server/src/analysis/workspace';
import { RULES } from '../../../server/src/rules';
import { defaultDeny, deployment, pods, policy, rayCluster, tcp, yaml } from '../../support/manifests';
import { analyse, ROOT } from '../../support/workspace';

const OWN = { 'ray.io/cluster': 'demo' };
const allowing = (ports?: object[]) => policy('demo', OWN, { ingress: [{ from: [pods(OWN)], ports }] });
const RULE = 'job-traffic-blocked';

describe('alternatives', () => {
  test('a policy applies to the nearest of two definitions of a job', () => {
    const workspace = analyse({
      'dev/job.yaml': rayCluster('demo'),
      'dev/allow.yaml': allowing(),
      'prod/job.yaml': rayCluster('demo'),
      'deny.yaml': defaultDeny(),
    });
    expect(workspace.findings()).toEqual([`error ${RULE}`]);
    expect(workspace.finding(RULE).path).toBe('prod/job.yaml');
  });

  test('one version of a policy does not hide the fault of the other', () => {
    const workspace = analyse({
      'job.yaml': rayCluster('demo'),
      'v1.yaml': allowing(),
      'v2.yaml': allowing(tcp(6379)),
    });
    expect(workspace.findings()).toEqual([`error ${RULE}`]);
    expect(workspace.finding(RULE).path).toBe('v2.yaml');
    expect(workspace.reach('ml/RayCluster/demo/workers', 'ml/RayCluster/demo/head', 41234)).toBe('unknown');
    expect(workspace.fix(RULE).findings()).toEqual([]);
  });
});

describe('ignore comments', () => {
  const withComment = (replacement: string) =>
    analyse({ 'a.yaml': yaml(rayCluster('demo'), allowing(tcp(6379))).replace(/ {6}ports:/, replacement) });

  test.each([
    `      ports: # jobnet-ignore: ${RULE} ports are pinned in the image`,
    `      # jobnet-ignore: dns-blocked, ${RULE}\n      # The image pins them.\n      ports:`,
  ])('silence a rule on or above a line', (replacement) => {
    expect(withComment(replacement).findings()).toEqual([]);
  });

  test.each([
    `      ports: # jobnet-ignore: dns-blocked not ${RULE}`,
    `      # jobnet-ignore: ${RULE}\n\n      ports:`,
  ])('silence no other rule and no other line', (replacement) => {
    expect(withComment(replacement).findings()).toEqual([`error ${RULE}`]);
  });
});

test('a rule that throws is reported, and the others still run', () => {
  const throwing = {
    id: 'job-unprotected' as const,
    check() {
      throw new Error('out of order');
    },
  };
  const workspace = new Workspace({ roots: [ROOT], rules: [throwing, ...RULES] });
  workspace.setFile(`${ROOT}/a.yaml`, yaml(rayCluster('demo'), allowing(tcp(6379))));
  expect(workspace.listFindings().map(({ rule }) => rule)).toContain(RULE);
  expect(workspace.listFailures()[0].message).toBe('rule job-unprotected failed on RayCluster "demo": out of order');
});

test('an edit checks again only the resources that depend on it', () => {
  const checked: string[] = [];
  const recording = {
    id: 'job-unprotected' as const,
    check: ({ resource }: { resource: { namespace: string } }) => (checked.push(resource.namespace), []),
  };
  const workspace = new Workspace({ roots: [ROOT], rules: [recording, ...RULES] });
  for (const name of ['a', 'b'])
    workspace.setFile(`${ROOT}/${name}.yaml`, yaml(rayCluster(`${name}/demo`), defaultDeny(name)));
  workspace.settle();
  checked.length = 0;
  workspace.setFile(`${ROOT}/allow.yaml`, yaml(policy('a/demo', OWN, { ingress: [{ from: [pods(OWN)] }] })));
  workspace.settle();
  expect(new Set(checked)).toEqual(new Set(['a']));
});

test('the analysis can pause between two Kustomize builds', () => {
  const built = new Set<string>();
  const readFile = (path: string) =>
    path.endsWith('/patch.yaml') ? built.add(path) && yaml(deployment('app')) : undefined;
  const workspace = new Workspace({ roots: [ROOT], disk: { readFile } });
  for (const name of ['a', 'b', 'c'])
    workspace.setFile(`${ROOT}/${name}/kustomization.yaml`, 'patches: [{path: patch.yaml}]');
  const progress = new Set<number>();
  for (const steps = workspace.findFirstFindingsIn([]); !steps.next().done;) progress.add(built.size);
  expect([...progress]).toEqual([0, 1, 2, 3]);
});

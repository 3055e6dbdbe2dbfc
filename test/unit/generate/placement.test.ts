import { describe, expect, test } from 'vitest';
import { GenerationRun } from '../../../server/src/analysis/generation/run';
import { Saver } from '../../../server/src/analysis/generation/saving';
import { dropRepeatedTargets, listNamespaceTargets, listTargetsAmong } from '../../../server/src/analysis/targets';
import { unique } from '../../../server/src/util/collections';
import { deployment, env, namespace, rayCluster, service } from '../../support/manifests';
import { analyse, ROOT, type Files } from '../../support/workspace';

/** The text of each file that saving would write, for some namespaces or else for all jobs. */
function saved(files: Files, namespaces?: string[]) {
  const { workspace } = analyse(files);
  const environments = workspace.listEnvironments();
  const targets = namespaces
    ? listNamespaceTargets(environments).filter((target) => namespaces.includes(target.namespace))
    : dropRepeatedTargets(environments.flatMap((each) => listTargetsAmong(each.listSubjects(), each)));
  const saver = new Saver(workspace, new GenerationRun(targets, (earlier) => earlier), () => undefined);
  return targets.map((target) => {
    const saving = saver.plan(target);
    saver.accept(saving);
    return { path: saving.path.slice(ROOT.length + 1), text: saving.after };
  });
}

const pathsOf = (...args: Parameters<typeof saved>) => unique(saved(...args).map(({ path }) => path));
const FILE = 'namespace-network-policy.yaml';

describe("a namespace's policies go", () => {
  const apps = {
    'apps/kustomization.yaml': { resources: ['all.yaml'] },
    'apps/all.yaml': [namespace('ml'), deployment('api'), service('api', [{ port: 80 }])],
    'infra/kustomization.yaml': { namespace: 'infra', resources: ['all.yaml'] },
    'infra/all.yaml': deployment('gate'),
  };
  const overlays = (prod: object) => ({
    ...apps,
    'dev/kustomization.yaml': { resources: ['../apps', '../infra'] },
    'prod/kustomization.yaml': { resources: ['../apps'], ...prod },
  });

  test('to the layer that holds it and its pods, for all overlays at once', () => {
    expect(pathsOf(overlays({}), ['ml', 'infra'])).toEqual([`apps/${FILE}`, `infra/${FILE}`]);
  });

  test('to each overlay when one adds pods', () => {
    const files = {
      ...overlays({ resources: ['../apps', 'a.yaml'] }),
      'prod/a.yaml': deployment('a', env({ A: 'http://api' })),
    };
    expect(pathsOf(files, ['ml'])).toEqual([`dev/${FILE}`, `prod/${FILE}`]);
  });

  test('to each overlay when one moves the pods to another namespace', () => {
    expect(pathsOf(overlays({ namespace: 'big' }), ['ml', 'big'])).toEqual([`dev/${FILE}`, `prod/${FILE}`]);
  });

  test('to the layer that names the namespace, when a build uses a base twice', () => {
    const team = (name: string) => ({ [`${name}/kustomization.yaml`]: { namespace: name, resources: ['../apps'] } });
    const files = { ...apps, ...team('a'), ...team('b'), 'kustomization.yaml': { resources: ['a', 'b'] } };
    expect(pathsOf(files, ['a', 'b']).sort()).toEqual([`a/${FILE}`, `b/${FILE}`]);
  });

  test('to the right one of the builds of an environment', () => {
    const files = { ...apps, '.jobnet.yaml': { environments: { prod: { kustomize: ['infra', 'apps'] } } } };
    expect(pathsOf(files, ['ml'])).toEqual([`apps/${FILE}`]);
  });

  test('beside loose pods whose Namespace is declared elsewhere', () => {
    expect(pathsOf({ 'cluster/a.yaml': namespace('ml'), 'apps/a.yaml': deployment('a') }, ['ml'])).toEqual([
      `apps/${FILE}`,
    ]);
  });
});

describe('the name of the file', () => {
  const both = { 'all.yaml': [rayCluster('a/demo'), rayCluster('b/demo')] };

  test('has the namespace where two would collide', () => {
    expect(pathsOf(both)).toEqual(['raycluster-demo-a-network-policy.yaml', 'raycluster-demo-b-network-policy.yaml']);
    expect(pathsOf(both, ['a', 'b'])).toEqual(['namespace-a-network-policy.yaml', 'namespace-b-network-policy.yaml']);
  });

  test('has the namespace where another has taken the plain name, which stays in use', () => {
    const files = { ...both, [FILE]: saved(both, ['a'])[0].text };
    expect(pathsOf(files, ['b'])).toEqual(['namespace-b-network-policy.yaml']);
    expect(pathsOf(files, ['a', 'b'])).toEqual([FILE, 'namespace-b-network-policy.yaml']);
  });

  test('stays a numbered one that was saved before', () => {
    const [a, b] = saved(both, ['a', 'b']);
    const files = { ...both, [FILE]: a.text, 'namespace-network-policy-2.yaml': b.text };
    expect(pathsOf(files, ['a', 'b'])).toEqual([FILE, 'namespace-network-policy-2.yaml']);
  });
});

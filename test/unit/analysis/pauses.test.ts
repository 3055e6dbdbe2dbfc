// The language server answers requests wherever the analysis pauses. Work is counted here, and never timed.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Workspace } from '../../../server/src/analysis/workspace';
import { Field } from '../../../server/src/manifests/field';
import { ValueBudget } from '../../../server/src/manifests/limits';
import { Task } from '../../../server/src/model/incremental';
import { deployment, object, yaml } from '../../support/manifests';
import { analyse, ROOT, textOf, type Files } from '../../support/workspace';

afterEach(() => vi.restoreAllMocks());

/** Counts the values that are parsed or looked up, and the tasks that are made or taken back. */
function countWork() {
  const counter = { calls: 0 };
  const count = <Name extends string>(owner: Record<Name, (...args: never[]) => unknown>, name: Name) => {
    const original = owner[name];
    vi.spyOn(owner as Record<string, typeof original>, name as string).mockImplementation(function (
      this: unknown,
      ...args: never[]
    ) {
      counter.calls += 1;
      return original.apply(this, args);
    } as never);
  };
  count(Field.prototype, 'get');
  count(ValueBudget.prototype, 'spend');
  count(Task.prototype, 'invalidate');
  count(Task.prototype, 'retract');
  return counter;
}

/** The most work between two pauses, over some changes that are each analysed to the end. */
function longestStretch(changes: ((workspace: Workspace) => void)[], onDisk: Files = {}) {
  const readFile = (path: string) => {
    const contents = onDisk[path.slice(ROOT.length + 1)];
    return contents && textOf(contents);
  };
  const workspace = new Workspace({ roots: [ROOT], disk: { readFile } });
  const counter = countWork();
  let longest = 0;
  const pause = () => {
    [longest, counter.calls] = [Math.max(longest, counter.calls), 0];
    return false;
  };
  for (const change of changes) {
    change(workspace);
    workspace.settle(pause);
    pause();
  }
  vi.restoreAllMocks();
  expect(workspace.listFailures()).toEqual([]);
  expect(workspace.listFindings().filter(({ rule }) => rule === 'input-skipped')).toEqual([]);
  return longest;
}

const write = (files: Files) => (workspace: Workspace) => {
  for (const [path, contents] of Object.entries(files)) workspace.setFile(`${ROOT}/${path}`, textOf(contents));
};
const remove = (path: string) => (workspace: Workspace) => workspace.removeFile(`${ROOT}/${path}`);
const apps = (count: number) => Array.from({ length: count }, (_, at) => deployment(`team-${at}/app-${at}`));
const appFiles = (count: number, folder = '') =>
  Object.fromEntries(apps(count).map((app, at) => [`${folder}app-${at}.yaml`, app]));

const target = { kind: 'Deployment' };
const first = { ...target, name: 'app-0' };
const TRANSFORMERS = {
  namespace: 'other',
  namePrefix: 'p-',
  labels: [{ pairs: { tier: 'batch' }, includeSelectors: true }],
  images: [{ name: 'nginx', newTag: '1' }],
  patches: [
    { target, patch: yaml([{ op: 'add', path: '/spec/paused', value: true }]) },
    { target, patch: yaml({ kind: 'Deployment', metadata: { name: 'any' }, spec: { replicas: 2 } }) },
  ],
  replacements: [{ sourceValue: '3', targets: [{ select: target, fieldPaths: ['spec.replicas'] }] }],
  vars: [{ name: 'FIRST', objref: first }],
};

const [FEW, MANY] = [5, 400];

test('the items of a long list are parsed with pauses, and then take a few look-ups each', () => {
  const list = yaml({ ...object('v1', 'List', 'all'), items: apps(MANY) });
  expect(longestStretch([write({ 'all.yaml': `#${' '.repeat(200_000)}\n${list}` })])).toBeLessThan(7 * MANY);
});

describe('the work between two pauses does not grow with', () => {
  test.each<[string, (count: number) => Parameters<typeof longestStretch>]>([
    ['the files', (count) => [[write(appFiles(count)), write({ '.jobnet.yaml': 'defaultNamespace: other' })]]],
    ['the documents of a file', (count) => [[write({ 'all.yaml': apps(count) }), remove('all.yaml')]]],
    [
      'the loose files that a new environment sees',
      (count) => [
        [write(appFiles(count)), write({ 'a/kustomization.yaml': 'resources: []' }), remove('a/kustomization.yaml')],
      ],
    ],
    [
      'the files of a Kustomize base that are not read yet',
      (count) => [
        [write({ 'base/kustomization.yaml': { resources: Object.keys(appFiles(count)) } })],
        appFiles(count, 'base/'),
      ],
    ],
    [
      'the objects of a Kustomize build',
      (count) => [
        [
          write({ 'base/all.yaml': apps(count), 'base/kustomization.yaml': { resources: ['all.yaml'] } }),
          write({ 'prod/kustomization.yaml': { resources: ['../base'], ...TRANSFORMERS } }),
        ],
      ],
    ],
    [
      'the objects of a chart',
      (count) => [
        [
          write({ 'chart/Chart.yaml': { name: 'apps' }, 'chart/templates/all.yaml': apps(count) }),
          (workspace) =>
            workspace.setRendering(workspace.listReleases()[0], {
              output: `---\n# Source: apps/templates/all.yaml\n${textOf(apps(count))}`,
            }),
        ],
      ],
    ],
  ])('%s', (_, scenario) => {
    const [few, many] = [FEW, MANY].map((count) => longestStretch(...scenario(count)));
    expect(few).toBeGreaterThan(0);
    expect(many).toBeLessThanOrEqual(few);
  });
});

describe('in a burst of typing', () => {
  const type = (workspace: Workspace, text: string) => workspace.setFile(`${ROOT}/all.yaml`, text, { typing: true });

  test('only the last version of a file is parsed', () => {
    const files = analyse([deployment('api')]);
    files.findings();
    const parsed = vi.spyOn(ValueBudget.prototype, 'spend');
    for (const name of ['a', 'ap', 'app']) type(files.workspace, yaml(deployment(name)));
    expect(files.podIds()).toEqual(['ml/Deployment/app']);
    expect(parsed).toHaveBeenCalledOnce();
  });

  test('closing the file does not parse it on the spot', () => {
    const files = analyse([deployment('api')]);
    const parsed = vi.spyOn(ValueBudget.prototype, 'spend');
    type(files.workspace, yaml(deployment('app')));
    files.write('all.yaml', deployment('app'));
    expect(parsed).not.toHaveBeenCalled();
    expect(files.podIds()).toEqual(['ml/Deployment/app']);
  });

  test('the last good objects outlast any number of broken versions', () => {
    const files = analyse([deployment('api')]);
    for (const end of ['x: [', 'x: [a', 'x: [ab']) type(files.workspace, yaml(deployment('api')) + end);
    expect(files.findings()).toEqual(['error yaml-syntax']);
    expect(files.podIds()).toEqual(['ml/Deployment/api']);
  });
});

test('a fault in reading one file is reported, and the others are analysed', () => {
  const { workspace } = analyse({ 'a.yaml': deployment('a'), 'b.yaml': deployment('b') });
  vi.spyOn(ValueBudget.prototype, 'spend').mockImplementationOnce(() => {
    throw new Error('out of order');
  });
  expect(workspace.listFailures()).toEqual([{ path: `${ROOT}/a.yaml`, message: 'reading failed: out of order' }]);
  expect(workspace.listEnvironments()[0].model.listAllPods()).toMatchObject([{ id: 'ml/Deployment/b' }]);
});

test.each([
  [
    'an excluded file that a build uses',
    'base/a.yaml',
    { '.jobnet.yaml': 'exclude: [base/]', 'kustomization.yaml': 'resources: [base/a.yaml]' },
  ],
  ['a file that a chart installs as it is', 'chart/crds/a.yaml', { 'chart/Chart.yaml': { name: 'apps' } }],
])('a fault in reading %s is reported too', (_, path, others) => {
  const files = analyse(others);
  for (const release of files.workspace.listReleases()) files.workspace.setRendering(release, { output: '' });
  files.workspace.settle();
  files.write(path, deployment('a'));
  vi.spyOn(ValueBudget.prototype, 'spend').mockImplementationOnce(() => {
    throw new Error('out of order');
  });
  expect(files.workspace.listFailures()).toEqual([
    { path: `${ROOT}/${path}`, message: 'reading failed: out of order' },
  ]);
});

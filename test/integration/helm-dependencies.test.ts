import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fitsRange } from '../../server/src/rendering/helm/versions';
import { renderRelease } from '../../server/src/sources/helm';
import { temporaryFolder, writeFiles } from '../support/folder';
import { analyseCharts, chartFiles, deployRelease } from '../support/helm';
import { defaultDeny, policy, rayCluster, yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

const REGISTRY = 'oci://registry.example/charts';
const MARK = 'apiVersion: v1\nkind: Mark\nmetadata: { name: "{{ .Chart.Name }}-{{ .Values.size }}" }\n';

const marked = (folder: string, fields: object = {}, values: object = { size: 1 }) =>
  chartFiles(folder, { 'templates/mark.yaml': MARK, 'values.yaml': values }, fields);
const local = (name: string, fields: object = {}) => ({
  name,
  version: '1.x',
  repository: `file://../${name}`,
  ...fields,
});
const remote = (name: string, fields: object = {}) => local(name, { repository: REGISTRY, ...fields });
const releaseOf = (folder: string) => ({ chart: `${folder}/app`, name: 'app', namespace: 'ml', values: [] });

async function deploy(files: Files, folder = temporaryFolder(files)) {
  const { resources, inputs } = await deployRelease(releaseOf(folder));
  return {
    objects: resources.map(({ name, file }) => `${name} ${file.path.slice(folder.length + 1)}`).sort(),
    causes: inputs.failures.map(({ cause }) => cause),
    remotes: [...inputs.remotes.values()],
  };
}

describeWithPrograms('the dependencies of a chart', ['helm'], () => {
  test('give what they give after "helm dependency build", in their own templates, and nothing is written', async () => {
    const dependencies = [local('db'), local('db', { alias: 'cache' }), local('off', { condition: 'off.enabled' })];
    const folder = temporaryFolder({
      ...marked('app', { dependencies }, { size: 1, cache: { size: 2, disk: { size: 3 } } }),
      ...marked('db', { dependencies: [local('disk')] }),
      'db/.helmignore': '*.old\n',
      'db/templates/mark.old': MARK,
      ...marked('disk'),
      ...marked('off', {}, { enabled: false }),
    });
    const before = readdirSync(folder, { recursive: true });
    const { objects } = await deploy({}, folder);
    expect(objects).toEqual([
      'app-1 app/templates/mark.yaml',
      'cache-2 db/templates/mark.yaml',
      'db-1 db/templates/mark.yaml',
      'disk-1 disk/templates/mark.yaml',
      'disk-3 disk/templates/mark.yaml',
    ]);
    expect(readdirSync(folder, { recursive: true })).toEqual(before);

    for (const chart of ['db', 'app'])
      execFileSync('helm', ['dependency', 'build', '--skip-refresh', `${folder}/${chart}`]);
    const built = execFileSync('helm', ['template', `${folder}/app`], { encoding: 'utf8' });
    expect(built.match(/(?<=name: ")[^"]*/g)!.sort()).toEqual(objects.map((each) => each.split(' ')[0]));

    writeFiles(folder, { 'disk/values.yaml': { size: 9 } });
    expect((await deploy({}, folder)).objects).toContain('disk-9 disk/templates/mark.yaml');
    rmSync(`${folder}/db`, { recursive: true });
    expect((await deploy({}, folder)).objects).toContain('disk-1 app/Chart.yaml');
  });

  test('are found in charts/ under any folder name, declared or not, and in requirements.yaml', async () => {
    const { objects } = await deploy({
      ...marked('app', { apiVersion: 'v1' }),
      'app/requirements.yaml': { dependencies: [remote('db', { alias: 'main' }), local('disk')] },
      ...marked('app/charts/db-copy', { name: 'db' }),
      ...marked('app/charts/extra'),
      ...marked('db'),
      ...marked('disk'),
    });
    expect(objects).toEqual([
      'app-1 app/templates/mark.yaml',
      'disk-1 disk/templates/mark.yaml',
      'extra-1 app/charts/extra/templates/mark.yaml',
      'main-1 app/charts/db-copy/templates/mark.yaml',
    ]);
  });

  test.for([
    [{ condition: 'db.enabled' }, { db: { enabled: false } }, false],
    [{ condition: 'no.such,db.enabled', tags: ['data'] }, { db: { enabled: true }, tags: { data: false } }, true],
    [{ tags: ['data', 'other'] }, { tags: { data: false } }, false],
    [{ condition: 'db.enabled' }, { db: { enabled: 'false' } }, true],
  ] as const)('with %j and the values %j: needed is %s', async ([fields, values, isNeeded]) => {
    const { objects, remotes } = await deploy(marked('app', { dependencies: [remote('db', fields)] }, values));
    expect([objects.length, remotes.length]).toEqual(isNeeded ? [0, 1] : [1, 0]);
  });

  test('are asked for at the locked version, when the chart beside does not fit', async () => {
    const { causes, remotes } = await deploy({
      ...marked('app', { dependencies: [remote('db')] }),
      'app/Chart.lock': { dependencies: [remote('db', { version: '1.4.2' })] },
      ...marked('db', { version: '2.0.0' }),
    });
    expect(remotes).toEqual([{ kind: 'chart', url: REGISTRY, name: 'db', version: '1.4.2' }]);
    expect(causes).toEqual(['the chart was not rendered, because its dependency "db" has not been fetched']);
  });

  test.for([
    [{}, '"db" is not at file://../db'],
    [marked('db', { version: '2.0.0' }), '"db" is at version 2.0.0, and not 1.x'],
    [marked('db', { dependencies: [local('app')] }), '"app" depends on itself'],
  ] as const)('say what is wrong with them', async ([files, cause]) => {
    const { causes } = await deploy({ ...marked('app', { dependencies: [local('db')] }), ...files });
    expect(causes).toEqual([expect.stringContaining(cause)]);
  });

  test('fail in the same words for every chart that uses them', async () => {
    const using = (name: string) => marked(name, { dependencies: [local('db')] });
    const broken = chartFiles('db', { 'templates/a.yaml': '{{ required "set a host" .Values.host }}' });
    const workspace = await analyseCharts({ ...using('a'), ...using('b'), ...broken });
    const causes = workspace.listBuildGapsIn(workspace.listEnvironments()).map(({ cause }) => cause);
    expect(causes).toEqual([expect.stringMatching(/says: db\/templates\/a.yaml:1.*set a host$/), causes[0]]);
  });

  test('keep an environment of their own only if they merely lie beside', async () => {
    const workspace = await analyseCharts({
      ...marked(
        'app',
        { dependencies: [local('disk'), remote('db'), local('off', { condition: 'use' })] },
        { use: false },
      ),
      ...marked('database', { name: 'db' }),
      ...marked('disk'),
      ...marked('off'),
    });
    const contents = workspace.listEnvironments().map((each) => [each.name, each.listSubjects().length]);
    expect(Object.fromEntries(contents)).toEqual({ workspace: 0, app: 3, database: 1 });
  });

  test('are not taken for cluster DNS by a peer for all pods of the release', async () => {
    const findingsWith = async (podSelector: object) => {
      const fence = policy(
        'fence',
        {},
        {
          policyTypes: ['Egress'],
          egress: [{ to: [{ podSelector }] }, { to: [{ podSelector: { matchLabels: { 'ray.io/cluster': 'demo' } } }] }],
        },
      );
      const text = yaml(rayCluster('demo'), fence).replaceAll('  namespace: ml\n', '');
      const workspace = await analyseCharts(chartFiles('app', { 'templates/all.yaml': text }));
      return workspace.listFindings().map(({ severity, rule }) => `${severity} ${rule}`);
    };
    expect(await findingsWith({})).toContain('error dns-blocked');
    expect(await findingsWith({ matchLabels: { 'k8s-app': 'kube-dns' } })).not.toContain('error dns-blocked');
  });
});

describeWithPrograms('the capabilities of the cluster', ['helm'], () => {
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'gates.example.com' },
    spec: { group: 'example.com', names: { kind: 'Gate' }, versions: [{ name: 'v1', served: true }] },
  };

  test.for([
    ['networking.k8s.io/v1/NetworkPolicy', true],
    ['v1/Service', true],
    ['example.com/v1/Gate', true],
    ['policy/v1beta1/PodSecurityPolicy', false],
  ] as const)('%s: %s', async ([api, isServed]) => {
    const template = `{{ if .Capabilities.APIVersions.Has "${api}" }}\n${yaml(defaultDeny())}{{ end }}`;
    const { objects } = await deploy(chartFiles('app', { 'templates/a.yaml': template, 'crds/gate.yaml': definition }));
    expect(objects.some((each) => each.endsWith('a.yaml'))).toBe(isServed);
  });
});

describeWithPrograms('a version range', ['helm'], () => {
  const ranges =
    `1.x.x;1.2.X;1;*;1.2.3;v1.2.3;=1.2;^1.2.4;^0.2;^0;~1.2.0;~1;~>1.1;>1.2;>1.2.2;>=1.2, <2;<=1.2;<1.2;!=1.2.3
    ;1.0 - 1.2;0.x || 2.x;>= 1.0.0-0;>1.2.3-rc.2;=>1.2;>=1, !=1.2.x;^1.0.0-0;2024.01.x`.split(/\s*;/);
  const versions = ['0.2.5', '0.3.0', '1.2.3', '1.2.3-rc.10', '1.3.0+build', '2.0.0', 'v1.2', '1', '2024.01.05'];

  test('fits the versions that it fits in Helm', async () => {
    const pairs = ranges.flatMap((range) => versions.map((version) => ({ range, version })));
    const template = 'fits:\n{{- range .Values.pairs }}\n- {{ semverCompare .range .version }}\n{{- end }}';
    const folder = temporaryFolder(chartFiles('app', { 'templates/a.yaml': template, 'values.yaml': { pairs } }));
    const { output } = (await renderRelease(releaseOf(folder))) as { output: string };
    const answers = output.match(/true|false/g)!;
    expect(pairs.filter(({ range, version }, at) => String(fitsRange(version, range)) !== answers[at])).toEqual([]);
  });
});

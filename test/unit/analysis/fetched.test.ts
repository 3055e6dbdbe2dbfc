import { describe, expect, test } from 'vitest';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { Workspace } from '../../../server/src/analysis/workspace';
import { REMOTE_FILE } from '../../../server/src/rendering/remote';
import { defaultDeny, deployment, namespace, policy, rayCluster } from '../../support/manifests';
import { textOf, type Files } from '../../support/workspace';

const BASE = 'https://git.example/team/base//deploy?ref=v1';
const isolating = policy('ray', { 'ray.io/cluster': 'demo' });
const folderOf = (name: string) => `/cache/remote-${'0'.repeat(24)}/${name}`;

/** @param fetched By the last part of a URL, then the path. */
function analyse(own: Files, fetched: Record<string, Files>) {
  const disk = new Map(
    Object.entries(fetched).flatMap(([name, files]) =>
      Object.entries(files).map(([path, contents]) => [`${folderOf(name)}/${path}`, textOf(contents)] as const),
    ),
  );
  const workspace = new Workspace({
    roots: ['/repo'],
    disk: {
      readFile: (path) => disk.get(path),
      findFetched: ({ url }) =>
        Object.keys(fetched)
          .filter((name) => url.endsWith(`/${name}`))
          .map(folderOf)[0],
    },
  });
  const write = (path: string, contents: string | object) => workspace.setFile(`/repo/${path}`, textOf(contents));
  for (const [path, contents] of Object.entries(own)) write(path, contents);
  const findings = () =>
    workspace.listFindings().filter(({ severity }) => severity === 'error' || severity === 'warning');
  /** As "severity rule path: marked text". */
  const shown = () =>
    findings().map(
      ({ severity, rule, at }) => `${severity} ${rule} ${at.file.path}: ${at.file.text.slice(at.start, at.end)}`,
    );
  return { workspace, write, findings, shown };
}

const baseWith = (...objects: object[]) => ({
  base: { 'deploy/kustomization.yaml': { resources: ['all.yaml'] }, 'deploy/all.yaml': objects },
});
const kinds = ({ workspace }: ReturnType<typeof analyse>) =>
  workspace
    .listEnvironments()
    .flatMap((environment) => environment.listSubjects().map(({ resource }) => resource.kind));

describe('a kustomization', () => {
  test('reads fetched bases, components, files and patches', () => {
    const analysed = analyse(
      {
        'kustomization.yaml': {
          resources: [BASE, 'https://files.example/v1/release.yaml'],
          components: ['git@git.example:team/extra'],
          patches: [{ path: 'https://files.example/v1/patch' }],
        },
      },
      {
        ...baseWith(deployment('api')),
        extra: { 'kustomization.yaml': { kind: 'Component', resources: ['a.yaml'] }, 'a.yaml': defaultDeny() },
        'release.yaml': { [REMOTE_FILE]: namespace('ml') },
        patch: { [REMOTE_FILE]: { ...deployment('api'), $patch: 'delete' } },
      },
    );
    expect(analysed.workspace.describeBuildGaps()).toEqual([]);
    expect(kinds(analysed).sort()).toEqual(['Namespace', 'NetworkPolicy']);
  });

  test.for([
    ['https://git.example/team/base//../../../repo/own.yaml', {}],
    [BASE, { 'deploy/kustomization.yaml': { resources: ['../../../../repo/own.yaml'] } }],
  ] as const)('cannot leave a fetched repository through %s', ([url, base]) => {
    const { workspace } = analyse(
      { 'app/kustomization.yaml': { resources: [url] }, 'own.yaml': defaultDeny() },
      { base },
    );
    expect(workspace.describeBuildGaps()).toEqual([expect.stringContaining('leads out of the repository')]);
  });

  test.for([
    [BASE, 'jobnet fetch'],
    ['https://git.example/team/base?ref=${VERSION}', 'Keep a copy'],
    ['file:///srv/git/base//deploy', 'Keep a copy'],
  ])('that lacks %s gets the remedy "%s"', ([url, remedy]) => {
    const { workspace } = analyse({ 'kustomization.yaml': { resources: [url] } }, {});
    expect(workspace.listBuildGapsIn(workspace.listEnvironments())).toMatchObject([
      { remedy: expect.stringContaining(remedy) },
    ]);
  });
});

describe('a finding in a fetched file', () => {
  const overlay = { 'prod/kustomization.yaml': { resources: [BASE, 'ray.yaml'] }, 'prod/ray.yaml': rayCluster('demo') };
  const blocked = `error job-traffic-blocked /repo/prod/kustomization.yaml: ${BASE}`;

  test('is shown at the reference, and stays an error when it breaks a job of the workspace', () => {
    const { shown, findings } = analyse(overlay, baseWith(isolating));
    expect(shown()).toEqual([blocked]);
    expect(findings()[0].message).toMatch(/^In the fetched base\/deploy\/all.yaml:\d+: /);
    expect(findings()[0].related[0].at.file.path).toBe(`${folderOf('base')}/deploy/all.yaml`);
  });

  test('is fixed in the workspace only', () => {
    const { workspace, findings } = analyse(overlay, baseWith(isolating));
    const paths = [...proveFixes(workspace, findings()[0])].flatMap(({ splices }) =>
      splices.map(({ file }) => file.path),
    );
    expect(paths).toContain('/repo/prod/kustomization.yaml');
    expect(paths.filter((path) => !path.startsWith('/repo/'))).toEqual([]);
  });

  test('is no error when only fetched objects have a part in it, whatever the overlay does to them', () => {
    const patches = [
      { target: { kind: 'RayCluster' }, patch: 'kind: RayCluster\nmetadata: { name: a, labels: { a: b } }' },
    ];
    const own = { 'kustomization.yaml': { namespace: 'prod', namePrefix: 'a-', resources: [BASE], patches } };
    expect(analyse(own, baseWith(defaultDeny(), rayCluster('demo'))).shown()).toEqual([
      `warning job-traffic-blocked /repo/kustomization.yaml: ${BASE}`,
    ]);
  });

  test('stays apart from another of its rule, and is found through a second remote', () => {
    const invalid = (name: string) => policy(name, {}, { ingress: [{ ports: [{ port: 99999 }] }] });
    const outer = 'https://git.example/team/outer';
    const { shown } = analyse(
      { 'kustomization.yaml': { resources: [outer] } },
      { outer: { 'kustomization.yaml': { resources: [BASE] } }, ...baseWith(invalid('a'), invalid('b')) },
    );
    expect(shown()).toEqual(Array(2).fill(`warning invalid-manifest /repo/kustomization.yaml: ${outer}`));
  });

  test('follows the reference as that is edited, silenced, moved and removed', () => {
    const { shown, write } = analyse(overlay, baseWith(isolating));
    expect(shown()).toEqual([blocked]);
    write('prod/kustomization.yaml', `# Production\nresources:\n- ray.yaml\n- ${BASE}\n`);
    expect(shown()).toEqual([blocked]);
    write('prod/kustomization.yaml', `resources:\n- ray.yaml\n- ${BASE} # jobnet-ignore: job-traffic-blocked\n`);
    expect(shown()).toEqual([]);
    write('prod/kustomization.yaml', { resources: ['ray.yaml', '../base'] });
    write('base/kustomization.yaml', { resources: [BASE] });
    expect(shown()).toEqual([blocked.replace('prod', 'base')]);
    write('prod/ray.yaml', namespace('ml'));
    expect(shown()).toEqual([]);
  });
});

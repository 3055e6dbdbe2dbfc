/** Judges a plain `jobnet fix` from outside: new analyses of every pair of ends, and the real Kustomize. */
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listEndpointsNamed } from '../../server/src/analysis/connections';
import { fixAll } from '../../server/src/analysis/fixes/fix-all';
import { isAtLeast } from '../../server/src/config/severity';
import { PortSet } from '../../server/src/kubernetes/ports';
import type { Endpoint } from '../../server/src/model/endpoints';
import type { Model } from '../../server/src/model/model';
import { evaluateConnection } from '../../server/src/reachability/evaluate';
import { policies, WORKLOADS } from '../support/arbitraries';
import { temporaryFolder } from '../support/folder';
import { deployment, env, service } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import { analyse, ROOT, textOf, type Analysed } from '../support/workspace';

const OVERLAYS = ['dev', 'prod'];
const STRANGERS = [
  'pod:ml',
  'pod:lab',
  'pod:tenant',
  'pod:tenant:app=notebook',
  'pod:ml:app=Gate',
  'pod:ml:ray.io/cluster=dmeo',
  'ip:203.0.113.7',
  'ip:10.1.2.3',
];
const DATABASE = [deployment('db'), service('db', [{ port: 5432 }]), deployment('web')];

const overlay = fc.record({
  /** Only here does the web server call the database. */
  callsDatabase: fc.boolean(),
  /** It adds to the first list of ports of a policy, so that list has to stay. */
  patchesPorts: fc.boolean(),
  hasDebugger: fc.boolean(),
  hasCommonLabels: fc.boolean(),
});

const workspaces = fc
  .record({
    workloads: fc.subarray([WORKLOADS[0], ...WORKLOADS.slice(2)], { minLength: 1 }),
    written: fc.uniqueArray(policies, { minLength: 1, maxLength: 3, selector: ({ metadata }) => metadata.name }),
    overlays: fc.tuple(overlay, overlay),
  })
  .map(({ workloads, written, overlays }) => {
    const { env: variables } = env({ DB: 'postgres://db:5432' });
    const patch = (kind, name, path, value) => ({
      target: { kind, name },
      patch: JSON.stringify([{ op: 'add', path, value }]),
    });
    const listing = written.find(({ spec }) => spec.ingress?.[0]?.ports);
    const files = {
      'base/kustomization.yaml': { resources: ['jobs.yaml', 'policies.yaml'] },
      'base/jobs.yaml': [...workloads.flat(), ...DATABASE],
      'base/policies.yaml': written,
    };
    overlays.forEach(({ callsDatabase, patchesPorts, hasDebugger, hasCommonLabels }, at) => {
      if (hasDebugger) files[`${OVERLAYS[at]}/debug.yaml`] = deployment('debug', { env: variables });
      files[`${OVERLAYS[at]}/kustomization.yaml`] = {
        resources: ['../base', ...(hasDebugger ? ['debug.yaml'] : [])],
        labels: hasCommonLabels ? [{ pairs: { stage: OVERLAYS[at] }, includeSelectors: true }] : undefined,
        patches: [
          callsDatabase && patch('Deployment', 'web', '/spec/template/spec/containers/0/env', variables),
          patchesPorts &&
            listing &&
            patch('NetworkPolicy', listing.metadata.name, '/spec/ingress/0/ports/-', { port: 22 }),
        ].filter(Boolean),
      };
    });
    return Object.fromEntries(Object.entries(files).map(([name, contents]) => [name, textOf(contents)]));
  });

const modelOf = ({ workspace }: Analysed, name: string) =>
  workspace.listEnvironments().find((each) => each.name === name)!.model;

/** A job may use any protocol on the ports that it needs, and its short-lived helpers count as part of it. */
function neededBetween(from: Endpoint, to: Endpoint, model: Model) {
  const standsFor = (end, meant) =>
    end.id === meant.id || (end.identity?.incidental && end.resource === meant.resource);
  const flows = [from, to].flatMap((end) => (end.resource ? model.listFlowsAt(end.resource) : []));
  const own = flows.filter(
    (flow) => standsFor(to, flow.to) && (flow.among ?? [flow.from]).some((each) => standsFor(from, each)),
  );
  const ports = PortSet.union(own.map((flow) => flow.ports));
  return ports.covers(PortSet.ALL_TCP) ? PortSet.ALL : ports;
}

/** What changed between each two ends, as texts: needed openings, and everything else. */
function compare(before: Model, after: Model) {
  const [opened, harmful]: string[][] = [[], []];
  const ids = [...before.listAllPods().map(({ id }) => id), ...STRANGERS];
  for (const [fromId, toId] of ids.flatMap((a) => ids.map((b) => [a, b]))) {
    const [from, to] = [fromId, toId].map((id) => listEndpointsNamed(id, before)[0]);
    if (fromId === toId && !from.replicated) continue;
    const was = evaluateConnection(before, from, to);
    const is = evaluateConnection(after, listEndpointsNamed(fromId, after)[0], listEndpointsNamed(toId, after)[0]);
    const closed = was.sure.subtract(is.sure).union(was.possible.subtract(is.possible));
    const gained = is.sure.subtract(was.sure).union(is.possible.subtract(was.possible));
    const unneeded = gained.subtract(neededBetween(from, to, before));
    if (!gained.isEmpty) opened.push(`${fromId} -> ${toId}`);
    if (!closed.isEmpty) harmful.push(`closed ${fromId} -> ${toId} on ${closed}`);
    if (!unneeded.isEmpty) harmful.push(`opened ${fromId} -> ${toId} on ${unneeded}`);
  }
  return { opened, harmful };
}

describeWithPrograms('a plain fix', ['kustomize'], ({ kustomize }) => {
  test('closes no connection, opens only needed flows, and leaves every root building', { timeout: 240_000 }, () => {
    const seen = { openings: 0, inOverlay: 0, withheld: 0 };
    fc.assert(
      fc.property(workspaces, (files) => {
        const { workspace } = analyse(files);
        const { applied, left } = fixAll(workspace, { isWanted: ({ severity }) => isAtLeast(severity, 'warning') });
        expect(workspace.listFailures()).toEqual([]);
        seen.inOverlay += applied.filter(({ title }) => title.endsWith(' only')).length;
        seen.withheld += left.filter(({ fix }) => fix?.safety === 'unsafe').length;
        if (applied.length === 0) return;
        const fixed = Object.fromEntries(
          workspace.listPaths().map((path) => [path.slice(ROOT.length + 1), workspace.file(path)!.text]),
        );
        const [before, after, folder] = [analyse(files), analyse(fixed), temporaryFolder(fixed)];
        for (const name of OVERLAYS) {
          const { opened, harmful } = compare(modelOf(before, name), modelOf(after, name));
          expect(harmful).toEqual([]);
          seen.openings += opened.length;
          expect(spawnSync(kustomize, ['build', name], { cwd: folder, encoding: 'utf8' })).toMatchObject({ status: 0 });
        }
      }),
      { seed: 13, numRuns: 30 },
    );
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThanOrEqual(5);
  });
});

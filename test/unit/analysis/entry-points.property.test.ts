import fc from 'fast-check';
import { expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { runToEnd } from '../../../server/src/util/steps';
import { application, REPOSITORY, withoutNamespace } from '../../support/argo';
import { configMap, fluxSource, kustomization } from '../../support/flux';
import { defaultDeny, deployment, namespace, pods, policy, rayCluster, yaml } from '../../support/manifests';
import { analyse, ROOT, type Analysed } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const allow = (labels: Record<string, string>) => policy('demo', labels, { ingress: [{ from: [pods(labels)] }] });
const bootstrap = (folder: string) =>
  yaml(fluxSource('GitRepository', 'flux-system', { url: REPOSITORY }), kustomization('flux-system', folder));
const variables = { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } };

const MANIFESTS = [
  yaml(rayCluster('demo')),
  yaml(rayCluster('demo'), defaultDeny()),
  yaml(withoutNamespace(rayCluster('demo')), withoutNamespace(defaultDeny())),
  yaml(rayCluster('web/demo')),
  yaml(defaultDeny()),
  yaml(allow(DEMO)),
  yaml(allow({ 'ray.io/cluster': '${NAME}' })),
  yaml(namespace('ml'), deployment('api')),
  yaml(configMap('vars', { NAME: 'demo' })),
  yaml(configMap('vars', { NAME: 'dmeo' })),
  'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: "broken\n',
];
const ENTRY_POINTS = [
  yaml(kustomization('apps', './apps')),
  yaml(kustomization('apps', './apps', { targetNamespace: 'web' })),
  yaml(kustomization('apps', './apps', variables), kustomization('infra', './infra')),
  yaml(kustomization('infra', './infra', variables)),
  yaml(kustomization('up', './clusters/a')),
  yaml(application('apps', 'apps')),
  yaml(application('infra', 'infra'), application('root', 'argo')),
];

const editOf = (paths: string[], texts: string[], weight: number) => ({
  weight,
  arbitrary: fc.tuple(fc.constantFrom(...paths), fc.option(fc.constantFrom(...texts))),
});
const edits = fc.oneof(
  editOf(['apps/a.yaml', 'apps/b.yaml', 'apps/sub/c.yaml', 'infra/a.yaml', 'clusters/a/own.yaml'], MANIFESTS, 6),
  editOf(['loose.yaml', 'manual/jobs/a.yaml', 'manual/jobs/b.yaml', 'manual/policies/a.yaml'], MANIFESTS, 4),
  editOf(['clusters/a/apps.yaml', 'clusters/b/apps.yaml', 'argo/apps.yaml', 'infra/more.yaml'], ENTRY_POINTS, 4),
  editOf(['clusters/a/sync.yaml'], [bootstrap('./clusters/a')], 1),
  editOf(['clusters/b/sync.yaml'], [bootstrap('./clusters/b')], 1),
  editOf(['apps/kustomization.yaml'], ['resources: [a.yaml]', 'resources:\n- a.yaml\n- sub/c.yaml\n# - b.yaml'], 2),
);

/** After some edits the analysis is paused part of the way, as it is when the next edit comes quickly. */
const pauses = fc.option(fc.nat(60), { freq: 2 });

function snapshot({ workspace }: Analysed) {
  const environments = workspace.listEnvironments();
  return {
    findings: workspace.listFindings().map(({ rule, severity, message, at, environments: names }) => ({
      summary: `${at.file.path}:${at.start} ${severity} ${rule} in ${names.join()}`,
      message,
    })),
    environments: environments.map((each) => `${each.name}: ${each.listSubjects().length}`),
    gaps: runToEnd(measureCoverage(workspace, environments))
      .gaps.map(({ cause }) => cause)
      .sort(),
  };
}

test('after any edits of entry points, deployed files and loose ones, the analysis is that of a cold run', () => {
  let findings = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(edits, pauses), { minLength: 1, maxLength: 40, size: 'max' }), (sequence) => {
      const warm = analyse({});
      const files = new Map<string, string>();
      for (const [[path, text], pause] of sequence) {
        if (text === null) {
          files.delete(path);
          warm.workspace.removeFile(`${ROOT}/${path}`);
        } else {
          files.set(path, text);
          warm.write(path, text);
        }
        if (pause !== null) {
          let steps = 0;
          warm.workspace.settle(() => steps++ >= pause);
          continue;
        }
        const [first] = warm.workspace.listFindings();
        if (first) proveFixes(warm.workspace, first).next();
        const cold = snapshot(analyse(Object.fromEntries([...files].sort())));
        findings += cold.findings.length;
        expect(snapshot(warm)).toEqual(cold);
      }
    }),
    { seed: 5, numRuns: 10, endOnFailure: true },
  );
  expect(findings).toBeGreaterThan(50);
});

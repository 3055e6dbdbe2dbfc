import fc from 'fast-check';
import { expect, test } from 'vitest';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { policies, WORKLOADS } from '../../support/arbitraries';
import { policy, yaml } from '../../support/manifests';
import { analyse, ROOT, type Analysed } from '../../support/workspace';

const manifests = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...WORKLOADS).map((objects) => yaml(...objects)) },
  { weight: 4, arbitrary: policies.map((each) => yaml(each)) },
  // Enough policies to make the indexes look up by label.
  {
    weight: 1,
    arbitrary: fc.constant(yaml(...Array.from({ length: 30 }, (_, at) => policy(`n${at}`, { slot: `s${at}` })))),
  },
  { weight: 1, arbitrary: fc.constant('apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: "broken\n') },
);
const edits = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.tuple(
      fc.constantFrom('a.yaml', 'b.yaml', 'c.yaml', 'x/d.yaml', 'x/e.yaml', 'y/f.yaml'),
      fc.option(manifests),
    ),
  },
  {
    weight: 1,
    arbitrary: fc.tuple(
      fc.constant('.jobnet.yaml'),
      fc.constantFrom(null, 'exclude: [x/]', 'cluster: {dns: openshift}'),
    ),
  },
  {
    weight: 2,
    arbitrary: fc.tuple(
      fc.constant('x/kustomization.yaml'),
      fc.constantFrom(null, 'resources: [d.yaml, e.yaml]', 'resources: [d.yaml]\nnamePrefix: p-'),
    ),
  },
  {
    weight: 1,
    arbitrary: fc.tuple(
      fc.constantFrom('w/kustomization.yaml', 'y/kustomization.yaml'),
      fc.constantFrom(null, 'resources: [../x, f.yaml]\ncommonLabels: {tier: batch}'),
    ),
  },
);

function snapshot(analysed: Analysed) {
  analysed.findings();
  return analysed.workspace.listFindings().map(({ rule, severity, message, at, related, environments }) => ({
    rule,
    severity,
    message,
    environments,
    places: [at, ...related.map((note) => note.at)].map(({ file, start }) => `${file.path}:${start}`),
  }));
}

/** After some edits the analysis is paused part of the way, as it is when the next edit comes quickly. */
const pauses = fc.option(fc.oneof(fc.nat(12), fc.nat(100)), { freq: 2 });

test('after any sequence of edits, pauses and proofs, the findings are those of a cold run', () => {
  let findings = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(edits, pauses), { minLength: 16, maxLength: 32 }), (sequence) => {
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
        findings += cold.length;
        expect(snapshot(warm)).toEqual(cold);
      }
    }),
    { seed: 5, numRuns: 60 },
  );
  expect(findings).toBeGreaterThan(500);
});

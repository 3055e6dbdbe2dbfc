import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listChosenDemands } from '../../../server/src/generate/demands/chosen';
import { printPolicies } from '../../../server/src/generate/generate';
import { isPodGroup } from '../../../server/src/model/endpoints';
import { INTERNET } from '../../../server/src/model/platform';
import { judgePorts } from '../../../server/src/reachability/access';
import { evaluateConnection, evaluateGates, listGates } from '../../../server/src/reachability/evaluate';
import { asAssumed } from '../../support/generated';
import type { Analysed } from '../../support/workspace';
import { generateFor, workspaces } from './samples';
import { outcomesOf, type Flags } from './support';

const SETTINGS = { seed: 20_261_225, numRuns: 80 };

/** The connections that are needed or were chosen, and are not sure to be open. */
function unmet(analysed: Analysed, flags: Flags) {
  const { model } = analysed;
  const demands = outcomesOf(analysed, flags).flatMap(({ scope }) => listChosenDemands(scope, flags, model));
  const lookups = model
    .listAllPods()
    .flatMap(({ resource }) => model.listFlowsAt(resource).filter(({ need }) => need.kind === 'dns'));
  const needed = [...demands, ...lookups].flatMap((demand) => asAssumed(demand, model));
  const all = needed.flatMap(({ from, to, ports }) => {
    // The policies of a client that is only assumed are not JobNet's to write.
    const source = from.kind === 'pods' && !isPodGroup(from) && from.labels.open ? undefined : from;
    const access = source
      ? evaluateConnection(model, source, to)
      : evaluateGates(listGates(model, from, to, 'ingress'));
    const verdict = judgePorts(access, ports);
    return verdict === 'allowed' || (verdict === 'unknown' && to === INTERNET)
      ? []
      : `${from.id} -> ${to.id}: ${ports}`;
  });
  return [...new Set(all)];
}

test('generated policies pass the check, admit every flow, and come out the same a second time', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const { after, flags, text, policies } = generateFor(sample);
      expect(after.findings()).toEqual([]);
      expect(unmet(after, flags)).toEqual([]);
      expect(new Set(policies.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).size).toBe(
        policies.length,
      );
      const again = outcomesOf(after, flags);
      expect(again.flatMap(({ edits }) => edits)).toEqual([]);
      expect(printPolicies(again.flatMap((outcome) => outcome.policies))).toBe(text);
    }),
    SETTINGS,
  );
}, 300_000);

test('removing any one generated rule denies some flow', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const { after, flags, policies } = generateFor(sample);
      for (const [at, { metadata, spec }] of policies.entries()) {
        for (const direction of ['ingress', 'egress']) {
          for (const rule of spec[direction] ?? []) {
            const rest = spec[direction].filter((other: object) => other !== rule);
            after.write('generated.yaml', policies.with(at, { ...policies[at], spec: { ...spec, [direction]: rest } }));
            expect(unmet(after, flags), `${metadata.name} without ${JSON.stringify(rule)}`).not.toEqual([]);
          }
        }
      }
    }),
    { ...SETTINGS, numRuns: 30 },
  );
}, 300_000);

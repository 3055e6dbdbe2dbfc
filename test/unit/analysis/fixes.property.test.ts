import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { Finding } from '../../../server/src/analysis/findings/finding';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { computeEditedTexts } from '../../../server/src/analysis/splices';
import { findBlockades } from '../../../server/src/reachability/blockades';
import { policies, WORKLOADS } from '../../support/arbitraries';
import { yaml } from '../../support/manifests';
import { analyse, ROOT, type Analysed } from '../../support/workspace';

const workspaces = fc.record({
  workloads: fc.subarray([WORKLOADS[0], ...WORKLOADS.slice(2)], { minLength: 1 }),
  written: fc.uniqueArray(policies, { minLength: 1, maxLength: 3, selector: ({ metadata }) => metadata.name }),
});

/** Every line gets a comment of its own, so that a lost or reprinted line shows. */
function commented(objects: object[]) {
  let line = 0;
  return yaml(...objects).replace(/^(?!---).+$/gm, (text) => `${text} # line ${++line}.`);
}

function workingFlows({ workspace }: Analysed) {
  const [environment] = workspace.listEnvironments();
  const { model } = environment;
  return environment
    .listSubjects()
    .flatMap(({ resource }) => model.listFlowsAt(resource))
    .filter((flow) => findBlockades(model, flow).length === 0)
    .map(({ from, to, ports }) => `${from.id} -> ${to.id} ${ports}`);
}

/** Empty collections, which a fix may fill, and lists of ports, which it may cut. */
const MAY_GROW_OR_GO = /\[\]|\{\}|\b(ports?|protocol):/;

/** Whether a line holds the text that a finding marks, or the selector that this text is part of. */
function isAbout({ at: { file, start, end } }: Finding, line: string) {
  const marked = file.text.slice(start, end);
  return line.includes(marked) || (/Selector/.test(marked) && /Selector|matchLabels|: \w/.test(line));
}

const documentsOf = (text: string) => parseAllDocuments(text).map((document) => document.toJS());

test('a fix clears its finding, changes nothing else in the file, and closes no flow', () => {
  const rulesFixed = new Set<string>();
  fc.assert(
    fc.property(workspaces, ({ workloads, written }) => {
      const files = { 'jobs.yaml': commented(workloads.flat()), 'policies.yaml': commented(written) };
      const before = analyse(files);
      const count = ({ workspace }: Analysed, { rule, about }: Finding) =>
        workspace.listFindings().filter((each) => each.rule === rule && each.about === about).length;
      for (const finding of before.workspace.listFindings()) {
        for (const { action, splices, isWorkaround } of proveFixes(before.workspace, finding)) {
          if (isWorkaround) continue;
          rulesFixed.add(finding.rule);
          const edited = [...computeEditedTexts(splices)].map(([path, text]) => [path.slice(ROOT.length + 1), text]);
          // A new workspace, so that nothing of the proof is taken on trust.
          const after = analyse({ ...files, ...Object.fromEntries(edited) });
          expect(count(after, finding)).toBeLessThan(count(before, finding));
          expect(after.findings().length).toBeLessThanOrEqual(before.findings().length);
          expect(workingFlows(after)).toEqual(expect.arrayContaining(workingFlows(before)));
          for (const [name, text] of Object.entries(files)) {
            expect(after.text(name).match(/# line \d+\./g)).toEqual(
              expect.arrayContaining(text.match(/# line \d+\./g)!),
            );
            const kept = new Set(after.text(name).split('\n'));
            const changed = text.split('\n').filter((line) => !kept.has(line) && !MAY_GROW_OR_GO.test(line));
            // A fix that goes on to the next mistake also changes the lines of that one.
            if (!action.includes(', and ')) expect(changed.filter((line) => !isAbout(finding, line))).toEqual([]);
            const names = (source: string) =>
              documentsOf(source).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
            expect(names(after.text(name))).toEqual(expect.arrayContaining(names(text)));
          }
        }
      }
      expect(before.text('policies.yaml')).toBe(files['policies.yaml']);
    }),
    { seed: 11, numRuns: 40 },
  );
  expect(rulesFixed.size).toBeGreaterThanOrEqual(10);
});

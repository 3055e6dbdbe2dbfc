import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { GenerationRun } from '../../../server/src/analysis/generation/run';
import { computeEditedTexts, computeSplices } from '../../../server/src/analysis/splices';
import { dropRepeatedTargets, isNamed, listTargetsAmong, type AnyTarget } from '../../../server/src/analysis/targets';
import type { Choices } from '../../../server/src/config/generate';
import { printPolicies } from '../../../server/src/generate/generate';
import { dropRepeatedEdits } from '../../../server/src/generate/policy-value';
import { findFamily, listFamiliesIn } from '../../../server/src/operators/families';
import { analyse, type Analysed, type Files } from '../../support/workspace';

/** As the flags of `jobnet generate`. */
export interface Flags extends Choices {
  for?: string;
  namespace?: string;
  any?: string;
}

export function outcomesOf({ workspace }: Analysed, { for: reference, namespace, any, ...choices }: Flags = {}) {
  const environments = workspace.listEnvironments();
  const jobs = dropRepeatedTargets(
    environments.flatMap((environment) => listTargetsAmong(environment.listSubjects(), environment)),
  );
  const targets: AnyTarget[] = namespace
    ? [
        {
          environment: environments[0],
          namespace,
          family: findFamily(any ?? '', listFamiliesIn(environments[0].model.config)),
        },
      ]
    : jobs.filter(({ resource }) => !reference || isNamed(resource, reference));
  return new GenerationRun(targets, (earlier) => ({ ...earlier, ...choices })).generateTogether();
}

/** Generates, makes the edits, and adds the policies as `generated.yaml`. */
export function generate(files: Files | object[], flags: Flags = {}) {
  const analysed = analyse(files);
  const outcomes = outcomesOf(analysed, flags);
  const text = printPolicies(outcomes.flatMap(({ policies }) => policies));
  const edits = dropRepeatedEdits(outcomes.flatMap((outcome) => outcome.edits));
  const splices = edits.length > 0 ? (computeSplices(analysed.workspace, edits) ?? expect.fail('the edits fail')) : [];
  for (const [path, edited] of computeEditedTexts(splices)) analysed.workspace.setFile(path, edited);
  const policies = parseAllDocuments(text).map((document) => document.toJS());
  return {
    after: analysed.write('generated.yaml', text),
    text,
    policies,
    names: policies.map(({ metadata }) => metadata.name),
    remarks: outcomes.flatMap(({ notes, advice }) => [...notes, ...advice]).join('\n'),
  };
}

import type { Report, Rule } from '../checking/rule';
import { getRequirementSpan, replaceByLabels } from '../checking/selectors/edits';
import { listNearlySelectedGroups, stopsAtParent } from '../checking/selectors/near-miss';
import { chooseSelectors } from '../generate/drafts/selectors';
import { dropRepeatedEdits } from '../generate/policy-value';
import { describeLabels } from '../kubernetes/labels';
import { describeRequirement, isExpression, type Requirement } from '../kubernetes/selector';
import { setField, type Fix } from '../manifests/edits/edit';
import { describeResource } from '../manifests/resource';
import type { LostLabel, PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Selection } from '../model/selections';
import { doubtNamespace } from '../reachability/doubts';
import { groupBy, unique } from '../util/collections';
import { formatList } from '../util/words';

interface Miss {
  readonly selection: Selection;
  readonly requirement: Requirement;
  readonly group: PodGroup;
  readonly label: LostLabel;
}

export const labelNotOnPod: Rule = {
  id: 'label-not-on-pod',
  findMistakes({ selections }, model) {
    const misses = selections.flatMap((selection) =>
      listNearlySelectedGroups(selection, model)
        .filter(stopsAtParent)
        .flatMap(({ group, lost }) => lost.map((each) => ({ ...each, selection, group }))),
    );
    const byLabel = groupBy(misses, ({ requirement }) => describeRequirement(requirement));
    return [...byLabel].map(([text, same]) => reportMistake(text, same, model));
  },
};

function reportMistake(text: string, misses: readonly [Miss, ...Miss[]], model: Model): Report {
  const [{ requirement, group, label }] = misses;
  const owner = describeResource(group.resource);
  const holder = label.staysOn === `the ${group.resource.kind}` ? owner : `${label.staysOn ?? ''} of ${owner}`;
  // Where other pods do have the label, the selector may be just what its author wants.
  const latent = unique(misses.map(({ selection }) => selection)).every((selection) =>
    matchesSomePod(selection, model),
  );
  return {
    severity: 'warning',
    message: `The label ${text} is on ${holder}, and never reaches its pods.`,
    at: getRequirementSpan(requirement),
    about: text,
    related: misses.map((miss) => ({
      at: miss.label.origin.fullSpan,
      message: `This labels ${miss.label.staysOn ?? ''}, not pods.`,
    })),
    restsOnAbsence: true,
    doubts: doubtNamespace(misses[0].selection, group, model),
    latent,
    intent: {
      selects: (part, pods) => misses.some((miss) => miss.selection.podSelector === part && miss.group === pods),
    },
    *fixes(blockades) {
      const needed = misses.filter((miss) => blockades.some(({ flow }) => [flow.from, flow.to].includes(miss.group)));
      yield labelTemplates(latent ? needed : misses);
      if (!latent) yield* selectOperatorLabels(misses, model);
    },
  };
}

function matchesSomePod({ resource, podSelector, scope }: Selection, model: Model): boolean {
  return model.selectsSome({ resource, podSelector, scope: typeof scope === 'string' ? scope : undefined });
}

function labelTemplates(misses: readonly Miss[]): Fix {
  const edits = misses.flatMap(({ group: { labelsAt, labelAlone }, label: { key, value } }) =>
    labelsAt ? setField(labelsAt.get(key), value) : (labelAlone?.(key, value) ?? []),
  );
  const distinct = dropRepeatedEdits(edits);
  const keys = formatList(unique(misses.map(({ label }) => label.key)));
  return { title: `Put ${keys} on the pod ${distinct.length > 1 ? 'templates' : 'template'}`, edits: distinct };
}

function* selectOperatorLabels(misses: readonly Miss[], model: Model): Iterable<Fix> {
  const [selection, ...more] = chooseSelectors(unique(misses.map(({ group }) => group)), model);
  if (!selection || more.length > 0 || selection.edits.length > 0) return;
  const edits = unique(misses.map(({ requirement }) => requirement))
    .filter((requirement) => !isExpression(requirement))
    .flatMap((requirement) => replaceByLabels(requirement, selection.labels));
  yield { title: `Select ${describeLabels(selection.labels)} instead`, edits };
}

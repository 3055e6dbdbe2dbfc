/** Finds all the text that has to change with one word of a label. */
import type { Workspace } from '../../analysis/workspace';
import type { Selector } from '../../kubernetes/selector';
import type { Model } from '../../model/model';
import { groupBy } from '../../util/collections';
import type { WrittenSelector } from '../selectors/policy-selectors';
import type { Match } from '../selectors/selectable';
import type { ConfiguredLabels } from './configured';
import { listKustomizeUses } from './kustomize-uses';
import { listSpelledSelectors } from './shadowed';
import { listSelectorsIn, listUsesIn, type CarriedLabel, type LabelUse } from './uses';
import { getWordId, listLabelWords, type LabelWord } from './words';

export interface ConnectedWords {
  readonly words: readonly LabelWord[];
  readonly labels: readonly CarriedLabel[];
}

export function collectConnectedWords(
  start: LabelWord,
  workspace: Workspace,
  configured: ConfiguredLabels,
): ConnectedWords {
  const environments = workspace.listEnvironments();
  const usesOfSelector = (written: WrittenSelector, model: Model): LabelUse[] => {
    const widen = (find: WrittenSelector['find']) => (selector: Selector) =>
      findPossibleMatches({ ...written, find }, selector, model, configured);
    const logic = written.logic && { ...written.logic, findWithout: widen(written.logic.findWithout) };
    return listUsesIn({ ...written, find: widen(written.find), logic }, start);
  };
  const inForce = environments.flatMap((each) =>
    listSelectorsIn(each).flatMap((written) => usesOfSelector(written, each.model)),
  );
  const known = new Set(inForce.map(({ word }) => getWordId(word)));
  const shadowed = listSpelledSelectors(start.key, workspace)
    .flatMap((written) => usesOfSelector(written, written.environment.model))
    .filter(({ word }) => !known.has(getWordId(word)));
  const uses = [
    ...inForce,
    ...shadowed,
    ...configured.listUses(start, environments),
    ...listKustomizeUses(start, workspace),
  ];
  return followWord(
    start,
    uses.map(({ word, labels }) => ({ word, labels: labels.map((each) => traceToConfiguration(each, configured)) })),
  );
}

/**
 * What a selector selects, with the pods that `.jobnet.yaml` describes, and those that it would select if it, or they,
 * were applied in place of an alternative.
 */
function findPossibleMatches(
  written: WrittenSelector,
  selector: Selector,
  model: Model,
  configured: ConfiguredLabels,
): Match[] {
  const { resource, find, admits } = written;
  const own = find(selector);
  const ids = new Set(own.map(({ target }) => target.id));
  const alternatives = model.objects.namesakesOf(resource).filter((other) => other !== resource);
  // Where both the selector and its pods have alternatives, each pair stands alone.
  const apart =
    alternatives.length > 0
      ? alternatives.flatMap((other) => find(selector, other)).filter(({ target }) => !ids.has(target.id))
      : own
          .flatMap(({ target }) => (target.resource ? model.objects.namesakesOf(target.resource) : []))
          .filter((other) => !model.objects.areTogether(resource, other))
          .flatMap((other) => find(selector, other));
  const peers = configured.peers.filter(
    (pods) => selector.requirements.some(({ key }) => pods.labels.get(key)) && admits?.(selector, pods),
  );
  return [...own, ...apart, ...peers.map((target) => ({ target, isSure: false }))];
}

/** Gives a configured namespace label its field. The model only knows that the configuration sets it, and not where. */
function traceToConfiguration({ label, target }: CarriedLabel, configured: ConfiguredLabels): CarriedLabel {
  const field = label.origin === 'the configuration' ? configured.findNamespaceLabel(target.id, label.key) : undefined;
  return { label: field ? { ...label, origin: field } : label, target };
}

/** Follows selectors to their labels, and labels to their other selectors, until nothing more is found. */
function followWord(start: LabelWord, uses: readonly LabelUse[]): ConnectedWords {
  const wordsOf = ({ word, labels }: LabelUse): LabelWord[] => [
    word,
    ...labels.flatMap(({ label }) =>
      listLabelWords(label).filter(({ piece }) => piece.isInKey === (start.value === undefined)),
    ),
  ];
  const usesByWord = groupBy(
    uses.flatMap((use) => wordsOf(use).map((word) => ({ id: getWordId(word), use }))),
    ({ id }) => id,
  );
  const [ids, reached] = [new Set([getWordId(start)]), new Set<LabelUse>()];
  for (const id of ids) {
    for (const { use } of usesByWord.get(id) ?? []) {
      if (!reached.has(use)) for (const word of wordsOf(use)) ids.add(getWordId(word));
      reached.add(use);
    }
  }
  return { words: [start, ...[...reached].flatMap(wordsOf)], labels: [...reached].flatMap(({ labels }) => labels) };
}

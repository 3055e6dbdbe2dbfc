/** Finds all the text that has to change with one word of a label. */
import type { Workspace } from '../../analysis/workspace';
import type { Selector } from '../../kubernetes/selector';
import type { Model } from '../../model/model';
import { groupBy } from '../../util/collections';
import type { WrittenSelector } from '../policy-selectors';
import type { Match } from '../selectable';
import type { ConfiguredLabels } from './configured';
import { kustomizeUses } from './kustomize-uses';
import { spelledSelectors } from './shadowed';
import { selectorsIn, usesIn, type CarriedLabel, type Use } from './uses';
import { idOf, labelWords, type Word } from './words';

export interface Connected {
  readonly words: readonly Word[];
  readonly labels: readonly CarriedLabel[];
}

export function findConnected(start: Word, workspace: Workspace, configured: ConfiguredLabels): Connected {
  const environments = workspace.environments();
  const usesOfSelector = (written: WrittenSelector, model: Model): Use[] => {
    const widen = (find: WrittenSelector['find']) => (selector: Selector) =>
      findWidely({ ...written, find }, selector, model, configured);
    const logic = written.logic && { ...written.logic, findWithout: widen(written.logic.findWithout) };
    return usesIn({ ...written, find: widen(written.find), logic }, start);
  };
  const inForce = environments.flatMap((each) =>
    selectorsIn(each).flatMap((written) => usesOfSelector(written, each.model)),
  );
  const known = new Set(inForce.map(({ word }) => idOf(word)));
  const shadowed = spelledSelectors(start.key, workspace)
    .flatMap((written) => usesOfSelector(written, written.environment.model))
    .filter(({ word }) => !known.has(idOf(word)));
  const uses = [...inForce, ...shadowed, ...configured.usesOf(start, environments), ...kustomizeUses(start, workspace)];
  return follow(
    start,
    uses.map(({ word, labels }) => ({ word, labels: labels.map((each) => traceToConfiguration(each, configured)) })),
  );
}

/**
 * What a selector selects, and also the pods that `.jobnet.yaml` describes, and those that it would select if it were
 * applied in place of an alternative, or they were.
 */
function findWidely(written: WrittenSelector, selector: Selector, model: Model, configured: ConfiguredLabels): Match[] {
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
          .filter((other) => !model.objects.together(resource, other))
          .flatMap((other) => find(selector, other));
  const peers = configured.peers.filter(
    (pods) => selector.requirements.some(({ key }) => pods.labels.get(key)) && admits?.(selector, pods),
  );
  return [...own, ...apart, ...peers.map((target) => ({ target, isSure: false }))];
}

/** The model only knows that the configuration gives a namespace a label, and not where. */
function traceToConfiguration({ label, target }: CarriedLabel, configured: ConfiguredLabels): CarriedLabel {
  const field = label.origin === 'the configuration' ? configured.namespaceLabel(target.id, label.key) : undefined;
  return { label: field ? { ...label, origin: field } : label, target };
}

/** Follows selectors to their labels, and labels to their other selectors, until nothing more is found. */
function follow(start: Word, uses: readonly Use[]): Connected {
  const wordsOf = ({ word, labels }: Use): Word[] => [
    word,
    ...labels.flatMap(({ label }) =>
      labelWords(label).filter(({ piece }) => piece.isInKey === (start.value === undefined)),
    ),
  ];
  const usesByWord = groupBy(
    uses.flatMap((use) => wordsOf(use).map((word) => ({ id: idOf(word), use }))),
    ({ id }) => id,
  );
  const [ids, reached] = [new Set([idOf(start)]), new Set<Use>()];
  for (const id of ids) {
    for (const { use } of usesByWord.get(id) ?? []) {
      if (!reached.has(use)) for (const word of wordsOf(use)) ids.add(idOf(word));
      reached.add(use);
    }
  }
  return { words: [start, ...[...reached].flatMap(wordsOf)], labels: [...reached].flatMap(({ labels }) => labels) };
}

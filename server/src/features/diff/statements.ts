/** Sentences that stand for changed connections: for all of them, and for no others. */
import { toLabelMap, type Label } from '../../kubernetes/labels';
import type { Pods } from '../../model/endpoints';
import { listSelections } from '../../model/selections';
import { imagineMatching } from '../../reachability/strangers';
import { ELSEWHERE, imaginePod } from '../../reachability/witnesses';
import { groupBy, uniqueBy } from '../../util/collections';
import { comparePair, EFFECTS, makeChangeKey, type ChangedPair, type Effect } from './connections';
import type { ComparedEnd, ComparedModels } from './ends';
import { findHome, phraseEnds } from './naming';
import { describePorts, phrase, type DiffReportLine } from './phrase';
import { coverPairs, type Rectangle } from './rectangles';

export class Narrator {
  private readonly witnesses = new Map<string, readonly ComparedEnd[]>();
  private readonly present: Readonly<Record<Effect, readonly ComparedEnd[]>>;

  constructor(
    private readonly ends: readonly ComparedEnd[],
    private readonly models: ComparedModels,
  ) {
    this.present = {
      opened: ends.filter(({ after }) => after.length > 0),
      closed: ends.filter(({ before }) => before.length > 0),
    };
  }

  /** The lines for some changed pairs. What is opened comes first. */
  describe(pairs: readonly ChangedPair[]): DiffReportLine[] {
    return EFFECTS.flatMap((effect) => {
      const alike = groupBy(
        pairs.filter((pair) => pair.effect === effect),
        makeChangeKey,
      );
      return [...alike.values()].flatMap((same) =>
        coverPairs(same, ({ isReplicated }) => !isReplicated).map((each) => this.describeRectangle(each, same[0])),
      );
    });
  }

  private describeRectangle({ from, to }: Rectangle<ComparedEnd>, change: ChangedPair): DiffReportLine {
    const key = makeChangeKey(change);
    const changesAlike = (sources: readonly ComparedEnd[], destinations: readonly ComparedEnd[]): boolean =>
      sources.every((source) =>
        destinations.every((each) => comparePair(source, each, this.models).some((is) => makeChangeKey(is) === key)),
      );
    const listCandidates = (
      chosen: readonly ComparedEnd[],
      [other, another]: readonly ComparedEnd[],
    ): readonly ComparedEnd[] =>
      // A lone pod is no exception to those that reach it.
      this.present[change.effect].filter(
        (end) => end !== other || another !== undefined || end.isReplicated || chosen.includes(end),
      );
    const reached = [...to];
    const destinations = phraseEnds(to, listCandidates(to, from), (namespace, exceptions) => {
      const witnesses = withoutLikesOf(exceptions, this.listWitnessesIn(namespace));
      const holds = changesAlike(from, witnesses);
      if (holds) reached.push(...witnesses);
      return holds;
    });
    const sources = phraseEnds(from, listCandidates(from, to), (namespace, exceptions) =>
      changesAlike(withoutLikesOf(exceptions, this.listWitnessesIn(namespace)), reached),
    );
    return change.effect === 'opened'
      ? { mark: '+', text: phrase`${sources} may now reach ${destinations} ${describePorts(change)}` }
      : { mark: '-', text: phrase`${sources} may no longer reach ${destinations} ${describePorts(change)}` };
  }

  /**
   * Imagined pods that policies single out in a namespace. No file holds them, but "every pod" has to hold for them
   * too.
   */
  private listWitnessesIn(namespace: string): readonly ComparedEnd[] {
    const known = this.witnesses.get(namespace);
    if (known) return known;
    const named = new Set(this.ends.map(findHome).filter((each) => each !== ELSEWHERE));
    const selected = [this.models.before, this.models.after]
      .flatMap((model) => model.listAllPolicies().flatMap(listSelections))
      .filter(({ scope }) => typeof scope !== 'string' || (named.has(scope) ? scope : ELSEWHERE) === namespace)
      .flatMap((selection) => imagineMatching([selection]));
    const place = (pod: Pods): Pods[] => {
      const moved = { ...imaginePod(namespace, toLabelMap(pod.labels.all)), accountLabels: pod.accountLabels };
      return namespace === ELSEWHERE && !named.has(pod.namespace) ? [moved, pod] : [moved];
    };
    const witnesses = uniqueBy([imaginePod(namespace), ...selected.flatMap(place)], (pod) =>
      JSON.stringify([pod.id, ...[pod.namespaceLabels, pod.accountLabels].map((each) => each && toLabelMap(each.all))]),
    ).map((pod) => ({ id: pod.id, before: [pod], after: [pod], isSubject: true, isReplicated: true, isChanged: true }));
    this.witnesses.set(namespace, witnesses);
    return witnesses;
  }
}

/** Drops the witnesses that have an excepted workload's labels. No policy can tell the two apart. */
function withoutLikesOf(exceptions: readonly ComparedEnd[], witnesses: readonly ComparedEnd[]): ComparedEnd[] {
  const labelsOf = ({ before, after }: ComparedEnd): Label[] =>
    [...before, ...after].flatMap((end) => (end.kind === 'pods' ? end.labels.all : []));
  const excepted = exceptions.map(labelsOf);
  return witnesses.filter((witness) => {
    const labels = labelsOf(witness);
    const isLike = (theirs: readonly Label[]): boolean =>
      labels.every(({ key, value }) => theirs.some((label) => label.key === key && label.value === value));
    return labels.length === 0 || !excepted.some(isLike);
  });
}

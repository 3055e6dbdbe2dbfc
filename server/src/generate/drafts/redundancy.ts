/** Takes out of some rules whatever the others admit already. */
import type { LabelMap } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import { isForPods, opensAllPorts, type PeerSpec, type SelectorSpec } from '../../policy/specs';
import { groupBy } from '../../util/collections';
import type { RuleDraft } from './rule-drafts';
import type { PodSelection } from './selectors';

type MatchExpression = NonNullable<SelectorSpec['matchExpressions']>[number];

/** A rule, on the pods that one selector picks. */
export interface SelectionRule {
  readonly selection: PodSelection;
  readonly rule: RuleDraft;
}

/** Drops what wider rules admit already. Of two rules that say the same, the earlier stays. */
export function withoutRedundancy(placed: readonly SelectionRule[]): SelectionRule[] {
  const current = new Map(placed.map((each) => [each, each.rule]));
  const bySubject = groupBy(placed, ({ selection }) => findOwner(selection));
  for (const own of placed.toReversed()) {
    const owner = findOwner(own.selection);
    const near = [...(bySubject.get(owner) ?? []), ...((owner && bySubject.get(undefined)) ?? [])];
    const wider = near
      .filter((other) => other !== own && selectsAll(other.selection, own.selection))
      .flatMap((other) => current.get(other) ?? [])
      .filter(({ direction }) => direction === own.rule.direction);
    const rest = findRemainder(own.rule, wider);
    if (rest) current.set(own, rest);
    else current.delete(own);
  }
  return [...current].map(([{ selection }, rule]) => ({ selection, rule }));
}

export function selectsAll(wide: PodSelection, narrow: PodSelection): boolean {
  return wide.pods[0].namespace === narrow.pods[0].namespace && impliesLabels(narrow.labels, wide.labels);
}

/** Whether pods with some labels have the wanted ones too. `ANY` wants any value. */
export function impliesLabels(labels: LabelMap, wanted: LabelMap): boolean {
  return Object.entries(wanted).every(
    ([key, value]) => Object.hasOwn(labels, key) && [ANY, labels[key]].includes(value),
  );
}

/** The resource of a selection. Only a selector for the same resource, or for a stand-in, can cover another. */
function findOwner({ pods: [{ resource }] }: PodSelection): object | undefined {
  return resource;
}

function findRemainder(rule: RuleDraft, wider: readonly RuleDraft[]): RuleDraft | undefined {
  const missingFor = (peer: PeerSpec | undefined): PortSet => {
    const admitting = wider.filter(
      ({ peers }) => peers.length === 0 || (peer && peers.some((each) => covers(each, peer))),
    );
    return rule.ports.subtract(
      PortSet.union(admitting.map((each) => (opensAllPorts(each) ? PortSet.ALL : each.ports))),
    );
  };
  const peers = rule.peers.filter((peer) => !missingFor(peer).isEmpty);
  const missing = PortSet.union((rule.peers.length > 0 ? peers : [undefined]).map(missingFor));
  if (missing.isEmpty) return undefined;
  // A list of ports with holes in it reads worse than a rule that overlaps another.
  const ports = opensAllPorts(rule) ? rule.ports : missing;
  const distinct = peers.filter((peer) => !peers.some((other) => covers(other, peer) && !covers(peer, other)));
  return { ...rule, peers: distinct, ports, flows: rule.flows.filter((flow) => flow.ports.overlaps(ports)) };
}

function covers(wide: PeerSpec, narrow: PeerSpec): boolean {
  if (!isForPods(wide) || !isForPods(narrow)) return JSON.stringify(wide) === JSON.stringify(narrow);
  const coversNamespaces =
    wide.namespaceSelector && narrow.namespaceSelector
      ? isImplied(wide.namespaceSelector, narrow.namespaceSelector)
      : !narrow.namespaceSelector && isImplied(wide.namespaceSelector ?? {}, {});
  return coversNamespaces && isImplied(wide.podSelector ?? {}, narrow.podSelector ?? {});
}

function isImplied({ matchLabels = {}, matchExpressions = [] }: SelectorSpec, by: SelectorSpec): boolean {
  const theirs = by.matchExpressions ?? [];
  return (
    impliesLabels(by.matchLabels ?? {}, matchLabels) &&
    matchExpressions.every(
      (expression) =>
        theirs.some((other) => isNarrower(other, expression)) ||
        (expression.operator === 'Exists' && Object.hasOwn(by.matchLabels ?? {}, expression.key)),
    )
  );
}

function isNarrower(narrow: MatchExpression, wide: MatchExpression): boolean {
  if (narrow.operator !== 'In' || wide.operator !== 'In') return JSON.stringify(narrow) === JSON.stringify(wide);
  return narrow.key === wide.key && (narrow.values ?? []).every((value) => wide.values?.includes(value));
}

/** The needed flows that a change breaks or mends. */
import { rankSeverity, type Severity } from '../../config/severity';
import { PortSet } from '../../kubernetes/ports';
import type { Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import type { Flow, FlowKind } from '../../model/flows';
import type { Model } from '../../model/model';
import { findBlockades } from '../../reachability/blockades';
import { compareText, groupBy, isDefined, minBy, unique, uniqueBy } from '../../util/collections';
import { findGroup, type ComparedEnd, type ComparedModels, type GroupFilter } from './ends';
import { getOwnerId, nameEnd, phraseEnds } from './naming';
import { joinPhrases, phrase, type DiffReportLine, type Phrase } from './phrase';
import { coverPairs, type Rectangle } from './rectangles';

export interface FlowChange {
  readonly from: string;
  readonly to: string;
  readonly ports: PortSet;
  readonly kind: FlowKind;
  readonly severity: Severity;
  readonly reason: string;
  readonly consequence: string;
  /** The text that shows the need, in the newer model. */
  readonly at: Span;
}

/** The flows of the newer model that are newly blocked, and those that no longer are. */
export function findChangedFlows(
  { before, after }: ComparedModels,
  isWanted: GroupFilter,
  newIds: ReadonlyMap<string, string>,
): { broken: Flow[]; mended: Flow[] } {
  const flows = listFlows(after, isWanted);
  const blockedAmong = (all: readonly Flow[], model: Model): Flow[] => all.filter((flow) => isBlocked(flow, model));
  const was = new Set(blockedAmong(listFlows(before, isWanted), before).map((flow) => makeKey(flow, newIds)));
  const is = new Set(blockedAmong(flows, after).map((flow) => makeKey(flow)));
  const onlyIn = (ours: ReadonlySet<string>, theirs: ReadonlySet<string>): Flow[] =>
    uniqueBy(flows, (flow) => makeKey(flow))
      .filter((flow) => ours.has(makeKey(flow)) && !theirs.has(makeKey(flow)))
      .sort((a, b) => compareText(makeKey(a), makeKey(b)));
  return { broken: onlyIn(is, was), mended: onlyIn(was, is) };
}

export function toFlowChange({ from, to, ports, need, evidence }: Flow): FlowChange {
  return { from: from.id, to: to.id, ports, ...need, at: evidence };
}

/** The lines for some flows. Those of one kind, with the same ports and the same harm, share a line. */
export function describeFlows(
  flows: readonly FlowChange[],
  mark: '!' | '*',
  ends: readonly ComparedEnd[],
): DiffReportLine[] {
  const workloads = ends.filter((end) => end.after.length > 0 && findGroup(end));
  const byId = new Map(workloads.map((end) => [end.id, end]));
  const name = (ids: readonly string[]): Phrase => {
    const known = ids.map((id) => byId.get(id)).filter(isDefined);
    const others = ids.filter((id) => !byId.has(id)).map(nameEnd);
    return joinPhrases([...others, ...(known.length > 0 ? [phraseEnds(known, workloads)] : [])]);
  };
  const alike = groupBy(joinPorts(flows), ({ kind, ports, consequence }) => JSON.stringify([kind, ports, consequence]));
  const ownerOf = (id: string): string => {
    const end = byId.get(id);
    return end ? getOwnerId(end) : id;
  };
  return [...alike.values()].flatMap((same) => {
    const [{ kind, ports }] = same;
    const rectangles = coverPairs(same, (id) => kind === 'job' && byId.get(id)?.isReplicated === false);
    const inner = findInnerRectangles(rectangles, ownerOf);
    const describe = (parts: readonly Rectangle<string>[], limit = ''): DiffReportLine => {
      const [from, to] = [unique(parts.flatMap((each) => each.from)), unique(parts.flatMap((each) => each.to))];
      const [sources, destinations] = [new Set(from), new Set(to)];
      const covered = same.filter((flow) => sources.has(flow.from) && destinations.has(flow.to));
      return {
        mark,
        text: phrase`${name(from)} -> ${name(to)}${[limit]}: ${[String(ports)]}`,
        detail: explainFlows(covered, mark),
        at: covered.map(({ at }) => at),
      };
    };
    return [
      ...(inner.size > 0 ? [describe([...inner], ', each within its own workload')] : []),
      ...rectangles.filter((each) => !inner.has(each)).map((each) => describe([each])),
    ];
  });
}

/** The rectangles that are each the only one within a workload, if there are enough to be worth one line for all. */
function findInnerRectangles(
  rectangles: readonly Rectangle<string>[],
  ownerOf: (id: string) => string,
): Set<Rectangle<string>> {
  const byOwner = groupBy(rectangles, ({ from, to }) => {
    const [owner, another] = unique([...from, ...to].map(ownerOf));
    return another === undefined ? owner : undefined;
  });
  const inner = [...byOwner].flatMap(([owner, own]) => (owner !== undefined && own.length === 1 ? own : []));
  return new Set(inner.length > 2 ? inner : []);
}

function explainFlows(flows: readonly FlowChange[], mark: DiffReportLine['mark']): Phrase | undefined {
  const reasons = unique(flows.map(({ reason }) => reason));
  const harms = mark === '!' ? unique(flows.map(({ consequence }) => `Without it, ${consequence}.`)) : [];
  const text = [...(reasons.length > 1 ? [] : reasons), ...harms].join(' ');
  return text === '' ? undefined : phrase`${text}`;
}

/** Joins the flows of one need, such as DNS, that differ in their ports. The worst harm speaks for them. */
function joinPorts(flows: readonly FlowChange[]): FlowChange[] {
  const byNeed = groupBy(flows, ({ from, to, kind, reason }) => JSON.stringify([from, to, kind, reason]));
  return Array.from(byNeed.values(), (same) => ({
    ...(minBy(same, ({ severity }) => -rankSeverity(severity)) ?? same[0]),
    ports: PortSet.union(same.map(({ ports }) => ports)),
  }));
}

function listFlows(model: Model, isWanted: GroupFilter): Flow[] {
  const resources = unique(model.listAllPods().map(({ resource }) => resource));
  const flows = unique(resources.flatMap((resource) => model.listFlowsAt(resource)));
  return flows.filter(({ from, to }) => [from, to].filter(isPodGroup).every(isWanted));
}

function isBlocked(flow: Flow, model: Model): boolean {
  const { anyPort, ports, essential = ports } = flow;
  return findBlockades(model, flow).some(({ closed }) => (anyPort ? closed.covers(ports) : closed.overlaps(essential)));
}

function makeKey({ from, to, ports, need }: Flow, newIds?: ReadonlyMap<string, string>): string {
  return JSON.stringify([...[from, to].map(({ id }) => newIds?.get(id) ?? id), need.kind, ports]);
}

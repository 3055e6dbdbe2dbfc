/** What a change does to connections: a pure comparison of two models. */
import type { Severity } from '../config/severity';
import type { PortSet } from '../kubernetes/ports';
import type { Span } from '../manifests/source-file';
import { canMeet } from '../analysis/connections';
import { isPodGroup, type Endpoint } from '../model/endpoints';
import type { Flow, FlowKind } from '../model/flows';
import type { Model } from '../model/model';
import { CLOSED, oneOf, type Access } from '../reachability/access';
import { blockadesOf } from '../reachability/blockades';
import { accessBetween } from '../reachability/evaluate';
import { compareText, unique, uniqueBy } from '../util/collections';
import { endsToCompare, type End, type GroupFilter } from './diff-ends';

export interface ConnectionChange {
  /** A pod group id, `ip:RANGE`, `host:NAME`, `api-server`, `nodes`, or an imagined `pod:NAMESPACE[:key=value,…]`. */
  readonly from: string;
  readonly to: string;
  readonly ports: PortSet;
  /** Ports that changed only if something unknown turns out one way. */
  readonly maybe: PortSet;
}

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

export interface Comparison {
  /** Needed connections that are blocked now, and were open or not yet needed. */
  readonly broken: readonly FlowChange[];
  /** Needed connections that were blocked, and no longer are. */
  readonly mended: readonly FlowChange[];
  readonly opened: readonly ConnectionChange[];
  readonly closed: readonly ConnectionChange[];
}

/** @param isWanted The other pod groups are taken not to be there. */
export function compareModels(before: Model, after: Model, isWanted: GroupFilter = () => true): Comparison {
  const opened: ConnectionChange[] = [];
  const closed: ConnectionChange[] = [];
  for (const [from, to] of changedPairs(endsToCompare(before, after, isWanted))) {
    const was = accessAmong(from.before, to.before, before, to.host);
    const is = accessAmong(from.after, to.after, after, to.host);
    opened.push(...gained(from, to, was, is));
    closed.push(...gained(from, to, is, was));
  }
  return { ...flowChanges(before, after, isWanted), opened, closed };
}

export function isUnchanged({ broken, mended, opened, closed }: Comparison): boolean {
  return broken.length + mended.length + opened.length + closed.length === 0;
}

/** A verdict follows from its two ends alone, so the work grows with the change and not with the square of the pods. */
function* changedPairs(ends: readonly End[]): Generator<[End, End]> {
  const changed = ends.filter(({ isChanged }) => isChanged);
  for (const from of ends) {
    for (const to of from.isChanged ? ends : changed) {
      // No rule knows a caller by its domain.
      if (from.host !== undefined) continue;
      if (from === to ? from.isReplicated : from.isSubject || to.isSubject) yield [from, to];
    }
  }
}

/** Pods that are not there have no connection, and alternatives that disagree leave it unknown. */
function accessAmong(
  sources: readonly Endpoint[],
  destinations: readonly Endpoint[],
  model: Model,
  host?: string,
): Access {
  const accesses = sources.flatMap((from) =>
    destinations.filter((to) => canMeet(from, to, model)).map((to) => accessBetween(model, from, to, host)),
  );
  return accesses.length > 0 ? accesses.reduce(oneOf) : CLOSED;
}

function gained(from: End, to: End, was: Access, is: Access): ConnectionChange[] {
  const ports = is.sure.subtract(was.possible);
  const maybe = is.sure.subtract(was.sure).union(is.possible.subtract(was.possible)).subtract(ports);
  return ports.isEmpty && maybe.isEmpty ? [] : [{ from: from.id, to: to.id, ports, maybe }];
}

function flowChanges(before: Model, after: Model, isWanted: GroupFilter): Pick<Comparison, 'broken' | 'mended'> {
  const flows = flowsOf(after, isWanted);
  const blockedAmong = (all: readonly Flow[], model: Model): Set<string> =>
    new Set(all.filter((flow) => isBlocked(flow, model)).map(keyOf));
  const [was, is] = [blockedAmong(flowsOf(before, isWanted), before), blockedAmong(flows, after)];
  const onlyIn = (ours: ReadonlySet<string>, theirs: ReadonlySet<string>): FlowChange[] =>
    uniqueBy(flows, keyOf)
      .filter((flow) => ours.has(keyOf(flow)) && !theirs.has(keyOf(flow)))
      .sort((a, b) => compareText(keyOf(a), keyOf(b)))
      .map(({ from, to, ports, need, evidence }) => ({ from: from.id, to: to.id, ports, ...need, at: evidence }));
  return { broken: onlyIn(is, was), mended: onlyIn(was, is) };
}

function flowsOf(model: Model, isWanted: GroupFilter): Flow[] {
  const resources = unique(model.allPods().map(({ resource }) => resource));
  const flows = unique(resources.flatMap((resource) => model.flowsAt(resource)));
  return flows.filter(({ from, to }) => [from, to].filter(isPodGroup).every(isWanted));
}

function isBlocked(flow: Flow, model: Model): boolean {
  const { anyPort, ports, essential = ports } = flow;
  return blockadesOf(model, flow).some(({ closed }) => (anyPort ? closed.covers(ports) : closed.overlaps(essential)));
}

function keyOf({ from, to, ports, need }: Flow): string {
  return JSON.stringify([from.id, to.id, need.kind, ports]);
}

/** What a change does to connections: a pure comparison of two models. */
import { getIdentity } from '../../manifests/resource';
import { toVisibleSpan } from '../../manifests/source-file';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { summariseByEdit, type EditSummary, type TracedPair } from './causes';
import { findChangedPairs, type ChangedPorts, type Effect } from './connections';
import { EditFinder, type ResourceEdit } from './edits';
import { listEndsToCompare, type ComparedEnd, type ComparedModels, type GroupFilter } from './ends';
import { describeExposures, findExposures, type NewExposure } from './exposures';
import { describeFlows, findChangedFlows, toFlowChange, type FlowChange } from './flows';
import type { DiffReportLine } from './phrase';
import { findRenames } from './renames';
import { Narrator } from './statements';
import { findNewlyUnreadablePolicies, type UnreadableChange } from './unreadable';

export interface ConnectionChange extends ChangedPorts {
  /** A pod group id, `ip:RANGE`, `host:NAME`, `api-server`, `nodes`, or an imagined `pod:NAMESPACE[:key=value,…]`. */
  readonly from: string;
  readonly to: string;
}

export interface Rename {
  readonly from: string;
  readonly to: string;
}

export interface Comparison {
  /** Needed connections that are blocked now, and were open or not yet needed. */
  readonly broken: readonly FlowChange[];
  /** Needed connections that were blocked, and no longer are. */
  readonly mended: readonly FlowChange[];
  readonly opened: readonly ConnectionChange[];
  readonly closed: readonly ConnectionChange[];
  readonly exposed: readonly NewExposure[];
  readonly unreadable: readonly UnreadableChange[];
  readonly renamed: readonly Rename[];
  /** The comparison in words for a reviewer. */
  readonly summary: Summary;
}

export interface Summary {
  readonly broken: readonly DiffReportLine[];
  readonly mended: readonly DiffReportLine[];
  readonly exposed: readonly DiffReportLine[];
  readonly edits: readonly EditSummary[];
  /** How many of the connections only seem to change, because a policy could not be read. No line speaks of them. */
  readonly unknown: Readonly<Record<Effect, number>>;
}

export interface CompareOptions {
  /** Picks the pod groups to compare. The others are taken not to be there. */
  readonly isWanted?: GroupFilter;
  /** Leaves out the flows that only seem newly broken. */
  readonly pickNewBreaks?: (broken: FlowChange[], closed: readonly ConnectionChange[]) => FlowChange[];
  /** What the newer model lacks because it could no longer be read. */
  readonly unreadSources?: readonly UnreadableChange[];
}

export function compareModels(before: Model, after: Model, options: CompareOptions = {}): Comparison {
  const { isWanted = () => true, pickNewBreaks, unreadSources = [] } = options;
  const versions = { before, after };
  const newIds = findRenames(versions, isWanted);
  const finder = new EditFinder(versions);
  const { ends, pairs } = tracePairs(listEndsToCompare(versions, isWanted, newIds), versions, finder);
  const [opened, closed] = [listConnections(pairs, 'opened'), listConnections(pairs, 'closed')];

  const faulty = findNewlyUnreadablePolicies(versions);
  // An object that could not be read looks like one that was removed.
  const isLost = ({ verb }: ResourceEdit): boolean => verb === 'removes' && unreadSources.length > 0;
  const isFaulty = ({ of, resource }: ResourceEdit): boolean =>
    resource?.standsInFor !== undefined || (of === 'policy' && !!resource && faulty.has(getIdentity(resource)));
  const isUnread = (edit: ResourceEdit): boolean => isLost(edit) || isFaulty(edit);
  const isUnknown = ({ causes }: TracedPair): boolean => causes.some(isUnread);
  const [known, unknown] = [pairs.filter((pair) => !isUnknown(pair)), pairs.filter(isUnknown)];
  const byId = new Map(ends.map((end) => [end.id, end]));
  const policyEditsOn = ({ from, to }: Flow): ResourceEdit[] =>
    [byId.get(from.id), byId.get(to.id)].flatMap((end) => (end ? finder.findPolicyEditsOn(end) : []));

  const flows = findChangedFlows(versions, isWanted, newIds);
  const surelyBroken = flows.broken.filter((flow) => !policyEditsOn(flow).some(isLost)).map(toFlowChange);
  const broken = pickNewBreaks?.(surelyBroken, closed) ?? surelyBroken;
  const mended = flows.mended.filter((flow) => !policyEditsOn(flow).some(isUnread)).map(toFlowChange);
  const exposed = findExposures(known);
  return {
    broken,
    mended,
    opened,
    closed,
    exposed,
    unreadable: [...unreadSources, ...withoutRepeats(faulty, unreadSources)],
    renamed: Array.from(newIds, ([from, to]) => ({ from, to })),
    summary: {
      broken: describeFlows(broken, '!', ends),
      mended: describeFlows(mended, '*', ends),
      exposed: describeExposures(exposed, ends),
      edits: summariseByEdit(known, new Narrator(ends, versions)),
      unknown: { opened: listConnections(unknown, 'opened').length, closed: listConnections(unknown, 'closed').length },
    },
  };
}

/** Whether a comparison shows no change. A new name alone is none. */
export function isUnchanged({ broken, mended, opened, closed, unreadable }: Comparison): boolean {
  return broken.length + mended.length + opened.length + closed.length + unreadable.length === 0;
}

/** The changed pairs with their causes. Spare ends are kept only where an edit would otherwise seem to open nothing. */
function tracePairs(
  all: readonly ComparedEnd[],
  models: ComparedModels,
  finder: EditFinder,
): { ends: ComparedEnd[]; pairs: TracedPair[] } {
  const traced = findChangedPairs(all, models).map((pair) => ({ ...pair, causes: finder.findCauses(pair) }));
  const isPlain = ({ from, to }: TracedPair): boolean => !from.isSpare && !to.isSpare;
  const opening = new Set(
    traced.flatMap((pair) => (isPlain(pair) && pair.effect === 'opened' ? pair.causes.map(({ id }) => id) : [])),
  );
  const telling = traced.filter(
    (pair) => isPlain(pair) || (pair.effect === 'opened' && !pair.causes.some(({ id }) => opening.has(id))),
  );
  // Two spare ends say nothing new once one of them is shown with a plain end.
  const isMixed = ({ from, to }: TracedPair): boolean => from.isSpare !== to.isSpare;
  const told = new Set(telling.filter(isMixed).flatMap(({ from, to }) => (from.isSpare ? from : to)));
  const pairs = telling.filter((pair) => isMixed(pair) || !(told.has(pair.from) || told.has(pair.to)));
  const shown = new Set(pairs.flatMap(({ from, to }) => [from, to]));
  return { ends: all.filter((end) => !end.isSpare || shown.has(end)), pairs };
}

function listConnections(pairs: readonly TracedPair[], wanted: Effect): ConnectionChange[] {
  return pairs
    .filter(({ effect }) => effect === wanted)
    .map(({ from, to, ports, maybe }) => ({ from: from.id, to: to.id, ports, maybe }));
}

/** The faulty policies, without those in an unread file: a document that does not parse is one cause, not two. */
function withoutRepeats(
  faulty: ReadonlyMap<string, UnreadableChange>,
  sources: readonly UnreadableChange[],
): UnreadableChange[] {
  const paths = new Set(sources.map(({ at }) => toVisibleSpan(at).file.path));
  return [...faulty.values()].filter(({ state, at }) => state === 'invalid' || !paths.has(toVisibleSpan(at).file.path));
}

import type { RuleId } from '../../config/rule-ids';
import { isAtLeast } from '../../config/severity';
import type { Fix } from '../../manifests/edits/edit';
import { getNameSpan } from '../../manifests/resource';
import { isPodGroup } from '../../model/endpoints';
import type { Flow, FlowKind } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Blockade } from '../../reachability/blockades';
import { groupBy } from '../../util/collections';
import { capitalise } from '../../util/words';
import type { Report, Rule } from '../rule';
import { suggestAdmissionFixes } from './admit';
import { describeBlocked, getCause, getSeverity, noteFlows, notePolicies, pickWorst } from './wording';

export type Blockades = readonly [Blockade, ...Blockade[]];

export const UNPROVEN = { cost: 'opens a connection that the manifests only suggest' };

export interface BlockedFlowOptions {
  readonly id: RuleId;
  readonly kind: FlowKind;
  /**
   * The text that groups flows into one finding. Leave it out for a need that all pods share, such as DNS: then each
   * policy that blocks it is one finding, and the fix goes into that policy.
   */
  readonly about?: (flow: Flow) => string;
  readonly fixTitle: (worst: Blockade) => string;
  /** The fixes to offer after the one that admits just the blocked flows. */
  readonly moreFixes?: (blockades: readonly Blockade[], model: Model) => Iterable<Fix>;
  /** Changes the report, or drops it. */
  readonly refine?: (report: Report, blockades: Blockades, model: Model) => Report | undefined;
}

/** A rule that reports the blocked flows of one kind, and offers to admit them. */
export function defineBlockedFlowRule(options: BlockedFlowOptions): Rule {
  const { id, kind, about, refine = (report: Report): Report => report } = options;
  const keyOf = (blockade: Blockade): string => {
    if (about) return `${blockade.variant} ${about(blockade.flow)}`;
    const { file, start } = getCause(blockade).at;
    return `${start} ${file.path}`;
  };
  const report = (all: readonly Blockade[], model: Model): Report[] =>
    [...groupBy(all, keyOf).values()].flatMap((blockades) => {
      const refined = refine(buildReport(blockades, options, model), blockades, model);
      if (!refined) return [];
      const isSuggested =
        !isAtLeast(refined.severity, 'warning') && blockades.every(({ flow }) => flow.need.isInferred);
      return isSuggested
        ? { ...refined, message: `${refined.message} The manifests only suggest this need.` }
        : refined;
    });
  return { id, blocked: { kind, report } };
}

/** An `about` that gives one finding for each destination and port. */
export function byDestination({ to, ports }: Flow): string {
  return `${to.id} ${String(ports)}`;
}

/** Moves a report to the server, for a port that many objects can ask for: one rule there admits them all. */
export function moveToServer(report: Report, blockades: Blockades): Report {
  const { to, evidence } = pickWorst(blockades).flow;
  return report.at === evidence && isPodGroup(to) ? { ...report, at: getNameSpan(to.resource) } : report;
}

/** Drops the report when one port of several would do and some of them are open. */
export function dropIfPartlyOpen(report: Report, blockades: Blockades): Report | undefined {
  return blockades.every(({ flow, closed }) => flow.anyPort && !closed.covers(flow.ports)) ? undefined : report;
}

function buildReport(blockades: Blockades, options: BlockedFlowOptions, model: Model): Report {
  const worst = pickWorst(blockades);
  const cause = getCause(worst);
  const about = options.about?.(worst.flow);
  return {
    severity: getSeverity(worst),
    message: `${capitalise(describeBlocked(worst))}. ${cause.text}`,
    // Nobody would edit a default deny for one job, so then the finding goes where the need arises.
    at: cause.isGeneral && about !== undefined ? worst.flow.evidence : cause.at,
    about,
    related: [...noteFlows(blockades), ...notePolicies(blockades)],
    blockades,
    *fixes(all) {
      const shown = all.filter(({ flow }) => !flow.need.isInferred);
      const isInferred = shown.length === 0;
      for (const fix of suggestAdmissionFixes(options.fixTitle(worst), isInferred ? all : shown, model, {
        isSharedNeed: about === undefined,
      }))
        yield isInferred ? { ...fix, tradeOff: UNPROVEN } : fix;
      yield* options.moreFixes?.(all, model) ?? [];
    },
  };
}

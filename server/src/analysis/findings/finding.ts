/** What the user sees of the reports that are about one thing. */
import type { Note, Report } from '../../checking/rule';
import type { RuleId } from '../../config/rule-ids';
import { rankSeverity, type Severity } from '../../config/severity';
import type { Fix } from '../../manifests/edits/edit';
import { hideQuotedSecrets } from '../../manifests/secrets/shown-text';
import { makePlaceKey, toVisibleSpan, type Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import { groupBy, minBy, unique, uniqueBy } from '../../util/collections';
import { formatList, pluralise } from '../../util/words';
import type { Environment, RuleReport } from '../environment';

export const LOOSE_ENVIRONMENT = 'workspace';

const MOST_RELATED = 12;

/**
 * The rules that quote the text of any object or kustomization. The others speak of the model, which holds no Secret.
 */
export const QUOTING_RULES: readonly RuleId[] = ['invalid-manifest', 'input-skipped'];

export interface Finding {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly message: string;
  /** The place in a file that the user edits. The related places are in such files too. */
  readonly at: Span;
  readonly related: readonly Note[];
  /** The environments where the finding holds. Empty for a finding about the text of a file. */
  readonly environments: readonly string[];
  /** Tells the finding from others of its rule, wherever edits move it. */
  readonly about: string;
  /** The reports that the finding was merged from. */
  readonly reports: Readonly<ReportGroup>;
  /** A key for each flow that the finding reports as blocked, in one environment or in each. */
  readonly blockedFlows: (environment?: string) => string[];
  /** The fixes that might work. They are not proved yet: see `proveFixes`. */
  readonly candidates: () => Iterable<CandidateFix>;
}

/** A finding that is not shown, because of an ignore comment, `rules` or a baseline. */
export interface SuppressedFinding {
  readonly finding: Finding;
  readonly by: 'comment' | 'rules' | 'baseline';
}

export interface CandidateFix extends Fix {
  /** The environment whose report the fix comes from. */
  readonly environment: Environment | undefined;
}

/** The reports that become one finding. */
export type ReportGroup = [RuleReport, ...RuleReport[]];

export function findEnvironment(each: RuleReport): Environment | undefined {
  return each.environment;
}

/** @param isEverywhere The finding holds wherever its objects are, so its message need not name environments. */
export function mergeIntoFinding(group: ReportGroup, isEverywhere: boolean): Finding {
  // A report that names a blocked flow says more than the bare mistake behind it.
  const weight = ({ report }: RuleReport): number =>
    rankSeverity(report.severity) * 2 + Number(report.blockades !== undefined);
  const lead = minBy(group, (each) => -weight(each)) ?? group[0];
  const { rule, report } = lead;
  const at = toVisibleSpan(report.at);
  const byEnvironment = groupBy([lead, ...group.filter((each) => each !== lead)], findEnvironment);
  const environments = [...byEnvironment.keys()].flatMap((environment) => environment?.name ?? []).toSorted();
  const others = countOthersAffected(report, byEnvironment.get(findEnvironment(lead)) ?? []);
  const notes = [lead, ...group]
    .flatMap((each) => each.report.related ?? [])
    .map((note) => ({ at: toVisibleSpan(note.at), message: note.message }));
  return {
    rule,
    severity: report.severity,
    message: [
      QUOTING_RULES.includes(rule) ? hideQuotedSecrets(report.message, at) : report.message,
      others > 0 ? ` This also affects ${pluralise(others, 'other resource')}.` : '',
      isEverywhere || environments.length === 0 ? '' : ` (In ${formatList(environments, 'and', 5)}.)`,
    ].join(''),
    at,
    related: uniqueBy(notes, (note) => makePlaceKey(note.at))
      .filter((note) => makePlaceKey(note.at) !== makePlaceKey(at))
      .slice(0, MOST_RELATED),
    environments,
    about: report.about ?? '',
    reports: group,
    blockedFlows: (name) =>
      group.filter((each) => name === undefined || findEnvironment(each)?.name === name).flatMap(listBlockedFlows),
    *candidates() {
      for (const [environment, same] of byEnvironment) {
        const blockades = same.flatMap((each) => each.report.blockades ?? []);
        for (const fix of same[0].report.fixes?.(blockades) ?? []) yield { ...fix, environment };
      }
    },
  };
}

function listBlockedFlows(each: RuleReport): string[] {
  return (each.report.blockades ?? []).map(({ flow: { from, to, ports }, gate }) =>
    JSON.stringify([findEnvironment(each)?.name, from.id, to.id, ports, gate.direction]),
  );
}

/** How many more resources are affected. The pods' owners count, since several monitors can need one connection. */
function countOthersAffected(lead: Report, reports: readonly RuleReport[]): number {
  const needing = (report: Report): unknown[] =>
    (report.blockades ?? []).flatMap(({ flow }) =>
      [flow.from, flow.to].filter(isPodGroup).map(({ resource }) => resource),
    );
  return unique(reports.flatMap(({ report }) => needing(report))).length - unique(needing(lead)).length;
}

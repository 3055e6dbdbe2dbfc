/** Merges the reports of all rules and environments into what the user sees. */
import { isIgnored } from '../../checking/ignore-comments';
import type { Report } from '../../checking/rule';
import type { Config } from '../../config/schema';
import { capSeverity, rankSeverity } from '../../config/severity';
import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { toVisibleSpan } from '../../manifests/source-file';
import { compareText, groupBy, minBy, unique } from '../../util/collections';
import type { Environment, RuleReport } from '../environment';
import {
  findEnvironment,
  LOOSE_ENVIRONMENT,
  mergeIntoFinding,
  type Finding,
  type ReportGroup,
  type SuppressedFinding,
} from './finding';
import { standsAlone } from './partial-view';

/** How loose objects are shared among the environments. */
export interface LooseSharing {
  /** The other environments that have a loose object, or undefined if it is not loose. */
  listSharers(resource: Resource): readonly Environment[] | undefined;
  /** Whether a loose object is kept from the environment that it was written for. */
  isKeptApart(resource: Resource): boolean;
  hasLoosePods(namespace: string): boolean;
  /** Why an environment is probably deployed nowhere. */
  doubtAbout(environment: Environment): Doubt | undefined;
}

/** The findings of one file, in the order of their places. */
export function mergeReports(
  reports: readonly RuleReport[],
  config: Config,
  sharing: LooseSharing,
  onSuppressed: (suppressed: SuppressedFinding) => void,
): Finding[] {
  if (reports.length === 0) return [];
  const groups = groupBy(
    reports.map((each) => weighReport(each, sharing)),
    ({ rule, report }) => `${toVisibleSpan(report.at).start} ${rule} ${report.about ?? ''}`,
  );
  return joinAcrossEnvironments([...groups.values()])
    .flatMap((group) => judgeAcrossEnvironments(group, sharing))
    .flatMap((finding) => {
      const severity = config.rules?.[finding.rule];
      const rated = severity === undefined || severity === 'off' ? finding : { ...finding, severity };
      if (severity !== 'off' && !isIgnored(finding.rule, finding.at)) return rated;
      onSuppressed({ finding: rated, by: severity === 'off' ? 'rules' : 'comment' });
      return [];
    })
    .sort((a, b) => a.at.start - b.at.start || compareText(a.rule, b.rule) || compareText(a.about, b.about));
}

function weighReport(each: RuleReport, sharing: LooseSharing): RuleReport {
  const stray = each.environment && !standsAlone(each.rule) && sharing.doubtAbout(each.environment);
  const report = stray ? { ...each.report, doubts: [stray, ...(each.report.doubts ?? [])] } : each.report;
  return report.doubts?.length ? { ...each, report: weighDoubts(report) } : each;
}

/**
 * Joins groups that differ only in names. Overlays rename the objects of a base, and its fault is still one finding.
 */
function joinAcrossEnvironments(groups: readonly ReportGroup[]): readonly ReportGroup[] {
  if (groups.length === 1) return groups;
  const alike = groupBy(
    groups,
    ([{ rule, report }]) => `${toVisibleSpan(report.at).start} ${rule} ${report.message.replace(/"[^"]*"/g, '')}`,
  );
  return [...alike.values()].flatMap((candidates) => {
    const joined: ReportGroup[] = [];
    for (const group of candidates.toSorted(([a], [b]) => compareText(a.report.about ?? '', b.report.about ?? ''))) {
      const environments = new Set(group.map(findEnvironment));
      const host = joined.find((other) => !other.some((each) => environments.has(findEnvironment(each))));
      if (host) host.push(...group);
      else joined.push([...group]);
    }
    return joined;
  });
}

/**
 * The finding for a group of reports, if it holds. The loose environment is only a piece of those that its objects
 * join, so a finding about a loose object counts only if it holds in one of those. If it rests on absence it must hold
 * in all, and is only as sure as it is in the least complete.
 */
function judgeAcrossEnvironments(group: ReportGroup, sharing: LooseSharing): Finding[] {
  const loose = group.flatMap(({ resource, report, environment }) =>
    resource && environment?.name === LOOSE_ENVIRONMENT ? [{ resource, report }] : [],
  );
  const isAbsence = group.every(
    (each) => each.resource !== undefined && each.report.restsOnAbsence && sharing.listSharers(each.resource),
  );
  const reporting = new Set(group.map(findEnvironment));
  const holdsIn = (environment: Environment): boolean => reporting.has(environment);
  if (loose.length === 0) {
    // The silence of the loose environment says nothing where it has no pods to go by.
    const isMissedByAll = (each: RuleReport): boolean =>
      each.resource !== undefined &&
      !sharing.hasLoosePods(each.resource.namespace) &&
      (sharing.listSharers(each.resource) ?? []).every(holdsIn);
    return !isAbsence || group.every(isMissedByAll) ? [mergeIntoFinding(group, group[0].isEverywhere === true)] : [];
  }
  const sharers = loose.map(({ resource, report }) => {
    const all = sharing.listSharers(resource) ?? [];
    if (isAbsence || all.length === 0) return all;
    const policies = (report.blockades ?? []).flatMap(({ gate }) =>
      gate.policies.map((each) => each.resource.file.path),
    );
    const places = unique([toVisibleSpan(report.at).file.path, ...policies]);
    return all.filter((environment) => places.every((path) => environment.listSubjectsIn(path).length > 0));
  });
  const finding = (): Finding => mergeIntoFinding(group, sharers.flat().every(holdsIn));
  if (!isAbsence) return reporting.size > 1 || sharers.some(({ length }) => length === 0) ? [finding()] : [];
  if (!sharers.flat().every(holdsIn) || loose.every(({ resource }) => sharing.isKeptApart(resource))) return [];
  const surest = [...groupBy(group, findEnvironment).values()].map(
    (own) => minBy(own, ({ report }) => -rankSeverity(report.severity)) ?? own[0],
  );
  const weakest = minBy(surest, ({ report }) => rankSeverity(report.severity));
  return [{ ...finding(), ...(weakest && { severity: weakest.report.severity }) }];
}

/** Lowers a report's severity for its doubts, and names the strongest. No other place lowers a severity for a doubt. */
export function weighDoubts(report: Report): Report {
  const { doubts = [], severity, message } = report;
  const strongest = doubts.find(({ isSlight }) => !isSlight) ?? doubts[0];
  if (!strongest) return report;
  const lowered = capSeverity(severity, strongest.isSlight ? 'warning' : 'info');
  return { ...report, severity: lowered, message: `${message} ${strongest.cause}` };
}

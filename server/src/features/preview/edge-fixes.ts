import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings';
import { provedFixes, type ProvedFix } from '../../analysis/fixes/offers';
import type { Workspace } from '../../analysis/workspace';
import { contains, visibleSpan } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { resourceWithId } from './focus';
import { bundlesOf } from './graph';
import type { Link } from './links';

/** Proving is slow, and an edge that stands for many connections may have a finding for each. */
const MOST_FINDINGS = 3;

/** The proved fixes of the findings behind an edge of the graph as written, the preferred one first. */
export function edgeFixes(workspace: Workspace, targetId: string, edgeId: string): ProvedFix[] {
  const target = resourceWithId(workspace, targetId);
  const links = target && bundlesOf(target).bundles.find(({ id }) => id === edgeId)?.links;
  if (!links) return [];
  const findings = workspace.findings().filter(concerning(links, target.environment)).slice(0, MOST_FINDINGS);
  return uniqueBy(
    findings.flatMap((finding) => [...provedFixes(workspace, finding)]),
    ({ title }) => title,
  );
}

/** A finding concerns the flows that it reports as blocked, and the rule that it marks. */
function concerning(links: readonly Link[], environment: Environment): (finding: Finding) => boolean {
  const flows = new Set(links.flatMap((link) => link.flows));
  const rules = links.flatMap(({ rule }) => (rule ? [visibleSpan(rule.field.fullSpan)] : []));
  return ({ rule, at, about }) =>
    rules.some((span) => contains(span, at.file.path, at.start)) ||
    environment
      .reportsIn(at.file.path)
      .some(
        ({ rule: reportedRule, report }) =>
          reportedRule === rule &&
          (report.about ?? '') === about &&
          visibleSpan(report.at).start === at.start &&
          report.blockades?.some(({ flow }) => flows.has(flow)),
      );
}

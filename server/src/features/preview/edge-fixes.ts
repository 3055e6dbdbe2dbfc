import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings/finding';
import { proveFixes } from '../../analysis/fixes/offers';
import type { Workspace } from '../../analysis/workspace';
import { contains, toVisibleSpan } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { offerToDeclare, type Offer } from './declare-flow';
import { findTargetById } from './focus';
import { bundleTarget } from './graph';
import type { Link } from './links';
import type { OpenedFolds } from './view';

/** The most findings whose fixes are proved. Proving is slow, and an edge may have a finding for each connection. */
const MOST_FINDINGS = 3;

/** The proved fixes for the findings behind an edge, the preferred one first, then the offer to declare the edge. */
export function proveEdgeFixes(workspace: Workspace, targetId: string, edgeId: string, opened?: OpenedFolds): Offer[] {
  const target = findTargetById(workspace, targetId);
  const links = target && bundleTarget(target, opened).bundles.find(({ id }) => id === edgeId)?.links;
  if (!links) return [];
  const findings = workspace.listFindings().filter(makeConcernTest(links, target.environment)).slice(0, MOST_FINDINGS);
  // Proving a fix rebuilds parts of the model, so it comes last.
  const offers = offerToDeclare(
    links,
    target.environment.model,
    workspace.getConfigPath(target.environment),
    workspace,
  );
  const fixes = findings.flatMap((finding) => [...proveFixes(workspace, finding)]);
  return uniqueBy([...fixes, ...offers], ({ title }) => title);
}

/** Makes a test for the findings about some links: those that report their flows as blocked, or mark their rules. */
function makeConcernTest(links: readonly Link[], environment: Environment): (finding: Finding) => boolean {
  const flows = new Set(links.flatMap((link) => link.flows));
  const rules = links.flatMap(({ rule }) => (rule ? [toVisibleSpan(rule.field.fullSpan)] : []));
  return ({ rule, at, about }) =>
    rules.some((span) => contains(span, at.file.path, at.start)) ||
    environment
      .listReportsIn(at.file.path)
      .some(
        ({ rule: reportedRule, report }) =>
          reportedRule === rule &&
          (report.about ?? '') === about &&
          toVisibleSpan(report.at).start === at.start &&
          report.blockades?.some(({ flow }) => flows.has(flow)),
      );
}

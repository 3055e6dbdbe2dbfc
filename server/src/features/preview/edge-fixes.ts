import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings/finding';
import { proveFixes } from '../../analysis/fixes/offers';
import type { Target } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { contains, toVisibleSpan } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { offerToDeclare, type Offer } from './declare-flow';
import { findTargetById } from './focus';
import { bundleTarget } from './graph';
import type { Link } from './links';
import type { OpenedFolds } from './view';

/** Proving is slow, and an edge that stands for many connections may have a finding for each. */
const MOST_FINDINGS = 3;

/** The proved fixes of the findings behind an edge of the graph as written, the preferred one first, and then the offer to declare it. */
export function proveEdgeFixes(workspace: Workspace, targetId: string, edgeId: string, opened?: OpenedFolds): Offer[] {
  const target = findTargetById(workspace, targetId);
  const links = target && bundleTarget(target, opened).bundles.find(({ id }) => id === edgeId)?.links;
  if (!links) return [];
  const findings = workspace.listFindings().filter(makeConcernTest(links, target.environment)).slice(0, MOST_FINDINGS);
  // Proving a fix rebuilds parts of the model, so it comes last.
  const offers = offerToDeclare(links, target.environment.model, findSettings(target, workspace), workspace);
  const fixes = findings.flatMap((finding) => [...proveFixes(workspace, finding)]);
  return uniqueBy([...fixes, ...offers], ({ title }) => title);
}

/** A folder without settings takes those of the first that has some, and a new file there would hide them. */
function findSettings({ environment }: Target, workspace: Workspace): string {
  const own = (workspace.findGrouped(environment)?.plan.root ?? workspace.getRoot('')).configPath;
  const isSettings = (path: string): boolean => workspace.getRoot(path).configPath === path;
  return workspace.file(own) ? own : (workspace.listPaths().find(isSettings) ?? own);
}

/** A finding concerns the flows that it reports as blocked, and the rule that it marks. */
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

/** Makes a report that rests on live objects one about the workspace. */
import type { Note, Report } from '../../checking/rule';
import type { Config } from '../../config/schema';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { isLivePath, type Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import { doubtHiddenPolicies } from '../../model/hidden-policies';
import type { Model } from '../../model/model';
import { listSelections } from '../../model/selections';
import type { Blockade } from '../../reachability/blockades';
import { toGuarded } from '../../reachability/evaluate';
import { isDefined, unique, uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';
import type { LiveCluster } from './cluster';

export interface LiveContext {
  readonly live: LiveCluster;
  readonly model: Model;
  /** The configuration as it is written. */
  readonly stated: Config;
}

/** Moves a report to a place in the workspace. Undefined for one whose only subject is live objects. */
export function relateToWorkspace(report: Report, resource: Resource, context: LiveContext): Report | undefined {
  const { blockades = [], related = [] } = report;
  const at = [report.at, ...listOtherPlaces(report, resource)].find((span) => !isLive(span));
  if (!at) return undefined;
  const notes: Note[] = [
    ...(at === report.at ? [] : [{ at: report.at, message: 'The cause is here, in the cluster.' }]),
    ...related,
    ...blockades.flatMap((blockade) => listNamespaceNotes(blockade, context.model)),
    ...listTemplateNotes(blockades),
  ];
  const objects = [resource, ...blockades.flatMap(listEnds), ...notes.map(({ at }) => findResourceAt(at, context))]
    .filter(isDefined)
    .filter(({ provenance }) => provenance === 'cluster');
  const facts = unique([
    ...objects.map(describeResource),
    ...blockades.flatMap((each) => listPlatformFacts(each, context)),
  ]);
  const doubted = withHiddenPolicies(report, context.model);
  if (facts.length === 0) return doubted;
  const message = `${doubted.message} From the cluster "${context.live.snapshot.context}": ${formatList(facts)}.`;
  return { ...doubted, at, message, related: notes };
}

function withHiddenPolicies(report: Report, { config }: Model): Report {
  const { blockades = [], exposed, doubts = [] } = report;
  const guarded = [...blockades.map(({ gate }) => toGuarded(gate)), exposed].filter(isDefined);
  return { ...report, doubts: [...doubts, ...doubtHiddenPolicies(guarded, config.hiddenPolicies)] };
}

/** Other places for a report. A blocked flow concerns the workspace if that needs it, holds an end, or isolates one. */
function listOtherPlaces({ blockades = [], related = [] }: Report, resource: Resource): Span[] {
  const ofFlows = blockades.length === 0 ? [] : related.map(({ at }) => at);
  return [
    ...blockades.map(({ flow }) => flow.evidence),
    getNameSpan(resource),
    ...ofFlows,
    ...blockades.flatMap(listEnds).map(getNameSpan),
  ];
}

function listEnds({ flow: { from, to } }: Blockade): Resource[] {
  return [from, to].flatMap((end) => (end.kind === 'pods' ? (end.resource ?? []) : []));
}

function listNamespaceNotes({ gate: { other, policies } }: Blockade, model: Model): Note[] {
  if (other.kind !== 'pods') return [];
  const namespace = model.objects.resolve(other.resource, 'Namespace', '', other.namespace);
  const asksForLabels = policies
    .flatMap(listSelections)
    .some(
      ({ scope }) => typeof scope !== 'string' && scope.requirements.some(({ key }) => key !== NAMESPACE_NAME_LABEL),
    );
  return namespace?.provenance === 'cluster' && asksForLabels
    ? [{ at: namespace.root.get('metadata', 'labels').span, message: 'The Namespace has these labels in the cluster.' }]
    : [];
}

/**
 * Notes on the live templates, such as training runtimes, from which the pods of the workspace's jobs are predicted.
 */
function listTemplateNotes(blockades: readonly Blockade[]): Note[] {
  const templates = blockades
    .flatMap(({ flow: { from, to } }) => [from, to].filter(isPodGroup))
    .flatMap(({ resource, template }) => (resource.provenance === 'cluster' ? [] : template.keySpan));
  return uniqueBy(templates.filter(isLive), ({ file }) => file.path).map((at) => ({
    at,
    message: 'The pods are made from this template in the cluster.',
  }));
}

function listPlatformFacts({ flow: { need } }: Blockade, { live, stated }: LiveContext): string[] {
  if (need.kind === 'dns') return live.dnsServers && !stated.cluster?.dns ? ['the DNS pods'] : [];
  const isObserved = live.snapshot.apiServer && !stated.cluster?.apiServer?.addresses;
  return isObserved && (need.kind === 'api-server' || need.kind === 'webhook') ? ["the API server's endpoints"] : [];
}

function findResourceAt({ file }: Span, { live }: LiveContext): Resource | undefined {
  return live.findResourceAt(file.path);
}

function isLive({ file }: Span): boolean {
  return isLivePath(file.path);
}

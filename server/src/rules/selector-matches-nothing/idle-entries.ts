/** Entries of `flows` and `never` with an end that selects nothing, which is most often a slip. */
import type { Report } from '../../checking/rule';
import type { Ban, DeclaredFlow } from '../../config/intent';
import type { RuleId } from '../../config/rule-ids';
import type { Config } from '../../config/schema';
import type { Doubt } from '../../manifests/doubt';
import type { PodGroup } from '../../model/endpoints';
import { describeEnd, matchEnd, resolveEnds, type ResolvedEnd } from '../../model/ends';
import type { Model } from '../../model/model';
import { PLATFORM_NAMESPACE } from '../../model/platform';
import { findClosestTypo } from '../../util/words';

const ROLES = ['from', 'to'] as const;
type EntryRole = (typeof ROLES)[number];

const INCOMPLETE: Doubt = {
  cause: 'An environment is incomplete, and what is left out may settle this.',
  remedy: 'Mend or render the rest.',
};

/** @param models The models of all the environments, since an entry need only mean something in one. */
export function reportIdleEntries(
  { flows = [], never = [] }: Config,
  models: readonly Model[],
  isIncomplete: boolean,
): { rule: RuleId; report: Report }[] {
  return [...flows.flatMap((entry) => checkFlow(entry, models)), ...never.flatMap((ban) => checkBan(ban, models))].map(
    (report) => ({
      rule: 'selector-matches-nothing',
      report: { ...report, restsOnAbsence: true, doubts: isIncomplete ? [INCOMPLETE] : [] },
    }),
  );
}

function checkFlow(entry: DeclaredFlow, models: readonly Model[]): Report[] {
  const [{ config } = { config: {} }] = models;
  const ends = resolveEnds(entry, config);
  const selectsPods = (role: EntryRole): boolean =>
    ends[role].pods !== undefined &&
    models.some((model) => model.listAllPods().some((group) => maySelect(ends[role], group, model)));
  const idle = ROLES.filter((role) => ends[role].pods && !selectsPods(role));
  const isAnchored = ROLES.some((role) => (ends[role].pods ? !idle.includes(role) : ends[role].except.length > 0));
  const unexpected = idle.filter((role) => entry[role].destination === undefined && !isOutside(entry[role], models));
  const blamed = unexpected.length > 0 || isAnchored ? unexpected : [idle[0] ?? 'from'];
  return blamed.map((role) => {
    const advice = ends[role].pods ? adviseOnEntry(entry[role].namespace, models) : ' Name pods at one of its ends.';
    const message = `This flow is declared for ${describeEnd(entry[role])}, and the files have no such pods.${advice}`;
    return reportEnd(entry, role, 'warning', message);
  });
}

/** Whether an end may select a group. A templated label may match, but a runtime's pod template is no pod yet. */
function maySelect(end: ResolvedEnd, group: PodGroup, { objects }: Model): boolean {
  const truth = matchEnd(end, group, objects);
  if (truth !== 'unknown' || group.hypothetical) return truth === 'yes';
  // Pods in a namespace whose labels no file shows get no flow, and only this finding says so.
  return !end.pods?.namespaceLabels || !objects.getNamespaceLabels(group.namespace, group.resource).open;
}

/**
 * Checks a promise. It is also about pods that do not exist yet, so only a namespace that no file knows gets a note.
 */
function checkBan(ban: Ban, models: readonly Model[]): Report[] {
  return ROLES.flatMap((role) => {
    const { namespace } = ban[role];
    if (namespace === undefined || isKnown(namespace, models)) return [];
    const message = `This promise is about namespace "${namespace}", which no file has.${adviseOnEntry(namespace, models)}`;
    return reportEnd(ban, role, 'info', message);
  });
}

function reportEnd(entry: Ban | DeclaredFlow, role: EntryRole, severity: Report['severity'], message: string): Report {
  return { severity, message, at: entry.field.get(role).span, about: `${role} ${JSON.stringify(entry[role])}` };
}

/** Whether an end's namespace is known to exist, while all that runs there is deployed from somewhere else. */
function isOutside({ namespace }: DeclaredFlow['from'], models: readonly Model[]): boolean {
  return namespace !== undefined && isKnown(namespace, models) && !hasPods(namespace, models);
}

function hasPods(namespace: string, models: readonly Model[]): boolean {
  return models.some((model) => model.listPodsIn(namespace).length > 0);
}

function isKnown(namespace: string, models: readonly Model[]): boolean {
  return (
    PLATFORM_NAMESPACE.test(namespace) ||
    hasPods(namespace, models) ||
    models.some(
      (model) => !model.objects.getNamespaceLabels(namespace).open || model.listPoliciesIn(namespace).length > 0,
    )
  );
}

function adviseOnEntry(namespace: string | undefined, models: readonly Model[]): string {
  if (namespace === undefined || isKnown(namespace, models)) return '';
  const meant = findClosestTypo(
    namespace,
    models.flatMap((model) => model.listPodNamespaces()),
  );
  return meant === undefined
    ? ' If the namespace is deployed from somewhere else, list it under cluster.namespaces.'
    : ` Did you mean "${meant}"?`;
}

/** What a reviewer has to see, and only the findings or the settings of both versions show. */
import type { Finding } from '../../analysis/findings/finding';
import type { Workspace } from '../../analysis/workspace';
import type { Report } from '../../checking/rule';
import type { RuleId } from '../../config/rule-ids';
import { isAtLeast } from '../../config/severity';
import { contains } from '../../manifests/source-file';
import { serializeMeaning } from '../../model/meaning';
import { groupBy, unique } from '../../util/collections';
import type { Alert, DiffSection } from './report';
import type { Deployment } from './unreadable';
import { findWeakenedPromises } from './weakened';

const PROMISE_RULE: RuleId = 'forbidden-flow-open';
const WATCHED_RULES: readonly RuleId[] = [PROMISE_RULE, 'unauthenticated-port-exposed', 'status-server-exposed'];

export interface ComparedDeployment {
  readonly before: Deployment;
  readonly after: Deployment;
  readonly section: DiffSection;
}

/** One report of a finding, in one environment. */
interface Sighting {
  readonly rule: RuleId;
  readonly report: Report;
  readonly isCommentedOut: boolean;
  /** The promise, or the way in which a port is exposed. */
  readonly topic: string;
}

export function findAlerts(compared: readonly ComparedDeployment[]): Alert[] {
  const all = compared.flatMap((each) => [
    ...compareSightings(each),
    ...findWeakenedPromises(each.before.environment.model.config, each.after.environment.model.config),
  ]);
  const alike = groupBy(all, ({ kind, message, at }) => JSON.stringify([kind, message, at.file.path, at.start]));
  return Array.from(alike.values(), (same) => ({
    ...same[0],
    environments: unique(same.flatMap(({ environments }) => environments)),
  }));
}

function compareSightings({ before, after, section }: ComparedDeployment): Alert[] {
  const [was, is] = [listSightings(before), listSightings(after)];
  const newIds = new Map(section.renamed.map(({ from, to }) => [from, to]));
  const keyOf = ({ topic, report: { about, exposed, message }, rule }: Sighting): string => {
    const pods = exposed && (newIds.get(exposed.pods.id) ?? exposed.pods.id);
    return JSON.stringify([topic, rule === PROMISE_RULE ? about : (pods ?? message)]);
  };
  const [old, kept] = [new Map(was.map((each) => [keyOf(each), each])), new Set(is.map(keyOf))];
  const vanished = was.filter((each) => !kept.has(keyOf(each)));
  // Where nothing opens, a finding that takes the place of another is that one, renamed or narrowed.
  const takePredecessor = ({ topic }: Sighting): Sighting | undefined => {
    const at = section.opened.length > 0 ? -1 : vanished.findIndex((each) => each.topic === topic);
    return at < 0 ? undefined : vanished.splice(at, 1)[0];
  };
  const told = new Set(section.exposed.map(({ pods }) => pods));
  return is.flatMap((sighting): Alert | [] => {
    const { rule, report, isCommentedOut } = sighting;
    const earlier = old.get(keyOf(sighting)) ?? takePredecessor(sighting);
    const alert = { message: report.message, at: report.at, environments: section.environments };
    if (rule !== PROMISE_RULE) {
      const isTold = !isPublished(report) && (told.has(report.exposed?.pods.id ?? '') || section.unreadable.length > 0);
      return earlier || isCommentedOut || isTold ? [] : { ...alert, kind: 'exposure' };
    }
    if (!isCommentedOut) return earlier ? [] : { ...alert, kind: 'broken-promise' };
    if (earlier?.isCommentedOut) return [];
    return { ...alert, kind: 'weakened-promise', message: `A comment now hides this: ${report.message}` };
  });
}

function listSightings({ workspace, environment }: Deployment): Sighting[] {
  const { never = [] } = environment.model.config;
  return listWatchedFindings(workspace).flatMap(({ finding: { rule, reports }, isCommentedOut }) =>
    reports
      .filter((each) => each.environment === environment)
      .filter(({ report }) => rule === PROMISE_RULE || isAtLeast(report.severity, 'warning') || isPublished(report))
      .map(({ report }) => {
        const places = [report, ...(report.related ?? [])].map(({ at }) => at);
        const ban = never.find(({ field }) => places.some((at) => contains(field.span, at.file.path, at.start)));
        const topic = serializeMeaning([rule, rule === PROMISE_RULE ? { ...ban, reason: undefined } : report.about]);
        return { rule, report, isCommentedOut, topic };
      }),
  );
}

function isPublished({ about }: Report): boolean {
  return about === 'published' || about === 'routed';
}

const WATCHED = new WeakMap<Workspace, { finding: Finding; isCommentedOut: boolean }[]>();

/**
 * The findings of the watched rules. They are cached, as each environment asks and a compared workspace never changes.
 */
function listWatchedFindings(workspace: Workspace): { finding: Finding; isCommentedOut: boolean }[] {
  const watched =
    WATCHED.get(workspace) ??
    [...workspace.listFindings().map((finding) => ({ finding, by: undefined })), ...workspace.listSuppressed()]
      .filter(({ finding, by }) => WATCHED_RULES.includes(finding.rule) && by !== 'rules')
      .map(({ finding, by }) => ({ finding, isCommentedOut: by === 'comment' }));
  WATCHED.set(workspace, watched);
  return watched;
}

/** Policies admit only what JobNet saw, so it writes none while something that bears on them is unread. */
import { CONFIG_FILE } from '../../config/schema';
import { toPosition, type Span } from '../../manifests/source-file';
import { unique, uniqueBy } from '../../util/collections';
import { runToEnd } from '../../util/steps';
import { formatList } from '../../util/words';
import type { UnreadSource } from '../coverage/unbuilt';
import { listUnreadSources } from '../coverage/unread';
import type { Environment } from '../environment';
import { findExclusionPattern, printExcludeLine } from '../files/exclusions';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import type { AnyTarget } from '../targets';
import type { Workspace } from '../workspace';
import { getPath } from './placement';

const MOST_NAMED = 5;

/**
 * Why no policies may be generated for some targets, and how to mend that, in paragraphs.
 * @param targets If empty, every environment counts, since the unread files may hold the only jobs.
 */
export function findRefusalToGenerate(workspace: Workspace, targets: readonly AnyTarget[]): string[] | undefined {
  const unread = listUnreadFor(workspace, targets);
  const mistakes = [
    ...unread.flatMap(({ kind, cause }) => (kind === 'settings' ? cause : [])),
    ...listConfigMistakes(workspace),
  ];
  if (mistakes.length > 0) {
    return [
      'No policies were generated, because a setting that is left out could widen them.',
      ...listFirst(mistakes),
      `Correct ${CONFIG_FILE}.`,
    ];
  }
  if (workspace.isPartial)
    return ['No policies were generated, because not all files of the workspace have been read.'];
  const blocking = unread.filter(({ kind }) => kind !== 'unsupported');
  if (blocking.length === 0) return undefined;
  const problems = uniqueBy(blocking, ({ at }) => at.file.path).map(({ at, kind, cause }) =>
    kind === 'file' || kind === 'document'
      ? cause
      : `${workspace.getRoot(at.file.path).toRelative(at.file.path)}: ${cause}`,
  );
  const patterns = unique(
    blocking.flatMap(({ at }) => findExclusionPattern(at.file, workspace.getRoot(at.file.path)) ?? []),
  );
  const exclusion = `, or, if it holds neither, add this to ${CONFIG_FILE}: ${printExcludeLine(patterns)}`;
  return [
    'No policies were generated, because something that could hold a client or a policy was not read.',
    ...listFirst(problems),
    `Mend that${patterns.length > 0 ? exclusion : '.'}`,
  ];
}

/** The note on sources that JobNet never reads. They are no reason to refuse, but the policies know nothing of them. */
export function listNotesOnUnread(workspace: Workspace, targets: readonly AnyTarget[]): string[] {
  const places = listUnreadFor(workspace, targets)
    .filter(({ kind }) => kind === 'unsupported')
    .map(({ at }) => describeLine(at, workspace));
  if (places.length === 0) return [];
  return [
    `What is remote and not fetched, or made by a plugin or from a live system, was not read, so no rule admits a client that comes from ${formatList(places, 'or')}.`,
  ];
}

function listConfigMistakes(workspace: Workspace): string[] {
  const roots = unique(['', ...workspace.listPaths()].map((path) => workspace.getRoot(path)));
  return roots.flatMap(({ settings }) =>
    settings.problems.map(({ at, message }) => `${describeLine(at, workspace)}: ${message}`),
  );
}

function listUnreadFor(workspace: Workspace, targets: readonly AnyTarget[]): UnreadSource[] {
  const affected = unique(targets.flatMap((target) => listEnvironmentsAffected(target, workspace)));
  // What was not read shows no ties, so any of it may be related to a loose manifest.
  const isOpenEnded = targets.length === 0 || affected.some(({ name }) => name === LOOSE_ENVIRONMENT);
  return runToEnd(listUnreadSources(workspace, isOpenEnded ? workspace.listEnvironments() : affected));
}

/**
 * The environments that a target's policies will apply in: every one that has its pods, from a loose file or a base.
 */
function listEnvironmentsAffected(target: AnyTarget, workspace: Workspace): Environment[] {
  const { environment } = target;
  const resources =
    'resource' in target
      ? [target.resource]
      : environment.model.listAllPods().flatMap((pods) => (pods.namespace === target.namespace ? pods.resource : []));
  return [environment, ...unique(resources.map(getPath)).flatMap((path) => workspace.listEnvironmentsOf(path))];
}

function listFirst(sentences: readonly string[]): string[] {
  const more = sentences.length - MOST_NAMED;
  return [...sentences.slice(0, MOST_NAMED), ...(more > 0 ? [`And ${more} more.`] : [])];
}

function describeLine({ file, start }: Span, workspace: Workspace): string {
  return `${workspace.getRoot(file.path).toRelative(file.path)}:${toPosition(file, start).line + 1}`;
}

/** Policies admit only what JobNet saw, so it writes none while something that bears on them is unread. */
import { CONFIG_FILE } from '../../config/schema';
import { positionAt, type Span } from '../../manifests/source-file';
import { unique, uniqueBy } from '../../util/collections';
import { finish } from '../../util/steps';
import { listed } from '../../util/words';
import type { UnreadSource } from '../coverage/unbuilt';
import { unreadSources } from '../coverage/unread';
import type { Environment } from '../environment';
import { excludeLine, exclusionOf } from '../files/exclusions';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import type { AnyTarget } from '../targets';
import type { Workspace } from '../workspace';
import { pathOf } from './placement';

const MOST_NAMED = 5;

/**
 * Why no policies may be generated for some targets, and how to mend that.
 * @param targets With none, every environment counts, since the unread files may hold the only jobs.
 */
export function refusalToGenerate(workspace: Workspace, targets: readonly AnyTarget[]): string | undefined {
  const unread = unreadFor(workspace, targets);
  const mistakes = [
    ...unread.flatMap(({ kind, cause }) => (kind === 'settings' ? cause : [])),
    ...configMistakes(workspace),
  ];
  if (mistakes.length > 0) {
    return `No policies were generated, because a setting that is left out could widen them. ${firstOf(mistakes)} Correct ${CONFIG_FILE}.`;
  }
  if (workspace.isPartial) return 'No policies were generated, because not all files of the workspace have been read.';
  const blocking = unread.filter(({ kind }) => kind !== 'unsupported');
  if (blocking.length === 0) return undefined;
  const problems = uniqueBy(blocking, ({ at }) => at.file.path).map(({ at, kind, cause }) =>
    kind === 'file' || kind === 'document'
      ? cause
      : `${workspace.rootOf(at.file.path).relative(at.file.path)}: ${cause}`,
  );
  const patterns = unique(blocking.flatMap(({ at }) => exclusionOf(at.file, workspace.rootOf(at.file.path)) ?? []));
  const exclusion = `, or, if it holds neither, add this to ${CONFIG_FILE}: ${excludeLine(patterns)}`;
  return `No policies were generated, because something that could hold a client or a policy was not read. ${firstOf(problems)} Mend that${patterns.length > 0 ? exclusion : '.'}`;
}

/** What JobNet never reads is no reason to refuse, but the policies know nothing of it. */
export function notesOnUnread(workspace: Workspace, targets: readonly AnyTarget[]): string[] {
  const places = unreadFor(workspace, targets)
    .filter(({ kind }) => kind === 'unsupported')
    .map(({ at }) => describeLine(at, workspace));
  if (places.length === 0) return [];
  return [
    `What is remote and not fetched, or made by a plugin or from a live system, was not read, so no rule admits a client that comes from ${listed(places, 'or')}.`,
  ];
}

function configMistakes(workspace: Workspace): string[] {
  const roots = unique(['', ...workspace.paths()].map((path) => workspace.rootOf(path)));
  return roots.flatMap(({ settings }) =>
    settings.problems.map(({ at, message }) => `${describeLine(at, workspace)}: ${message}`),
  );
}

function unreadFor(workspace: Workspace, targets: readonly AnyTarget[]): UnreadSource[] {
  const affected = unique(targets.flatMap((target) => environmentsAffected(target, workspace)));
  // What was not read shows no ties, so any of it may be related to a loose manifest.
  const isOpenEnded = targets.length === 0 || affected.some(({ name }) => name === LOOSE_ENVIRONMENT);
  return finish(unreadSources(workspace, isOpenEnded ? workspace.environments() : affected));
}

/** Policies that are saved beside a loose manifest or in a base apply in every environment that has those pods. */
function environmentsAffected(target: AnyTarget, workspace: Workspace): Environment[] {
  const { environment } = target;
  const resources =
    'resource' in target
      ? [target.resource]
      : environment.model.allPods().flatMap((pods) => (pods.namespace === target.namespace ? pods.resource : []));
  return [environment, ...unique(resources.map(pathOf)).flatMap((path) => workspace.environmentsOf(path))];
}

function firstOf(sentences: readonly string[]): string {
  const more = sentences.length - MOST_NAMED;
  return [...sentences.slice(0, MOST_NAMED), ...(more > 0 ? [`And ${more} more.`] : [])].join(' ');
}

function describeLine({ file, start }: Span, workspace: Workspace): string {
  return `${workspace.rootOf(file.path).relative(file.path)}:${positionAt(file, start).line + 1}`;
}

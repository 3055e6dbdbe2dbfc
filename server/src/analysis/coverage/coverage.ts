/** What was read, and what was not checked. */
import type { Doubt } from '../../manifests/doubt';
import { visibleSpan } from '../../manifests/source-file';
import { compareText } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';
import { vitalKinds } from './contents';
import { Tally } from './tally';
import { unreadSources, type UnreadSource } from './unread';

export interface Coverage {
  readonly objects: number;
  /** Those that hold an object. */
  readonly environments: number;
  readonly flows: number;
  /** Those of the flows that something unknown could decide. */
  readonly uncheckedFlows: number;
  /** One for each cause, in the order of their places. */
  readonly gaps: readonly CoverageGap[];
}

export interface CoverageGap extends Doubt {
  /** The flows that it leaves unchecked. */
  readonly flows: number;
  /** The kinds of policy, job and webhook in a local source that could not be read. With any, the check has failed. */
  readonly lostKinds: readonly string[];
}

const PARTIAL_READ: Doubt = {
  cause: 'Not all files of the workspace were read.',
  remedy: 'Choose "Read the Rest", or reload the window.',
};

/** Start again after a change of the workspace. */
export function* measureCoverage(workspace: Workspace, environments: readonly Environment[]): Steps<Coverage> {
  const [objects, flows, unchecked] = [new Tally(), new Tally(), new Tally()];
  const gaps: CoverageGap[] = [];
  for (const source of yield* unreadSources(workspace, environments)) {
    gaps.push({ ...source, flows: 0, lostKinds: lostKindsOf(source, workspace) });
  }
  if (workspace.isPartial) gaps.push({ ...PARTIAL_READ, flows: 0, lostKinds: [] });
  let inUse = 0;
  for (const environment of environments) {
    const subjects = environment.subjects();
    if (subjects.length > 0) inUse += 1;
    for (const { resource } of subjects) objects.add(environment, resource);
    yield;
  }
  return {
    objects: objects.total,
    environments: inUse,
    flows: flows.total,
    uncheckedFlows: unchecked.total,
    gaps: gaps.sort(comparePlaces),
  };
}

function lostKindsOf({ kind, kinds, at }: UnreadSource, workspace: Workspace): string[] {
  // A syntax error that is reported fails the check already, as the finding that it is.
  const isReported =
    kind === 'document' &&
    workspace
      .findingsIn(at.file.path)
      .some((finding) => finding.rule === 'yaml-syntax' && finding.at.start === at.start);
  return isReported || kind === 'pending' ? [] : vitalKinds(kinds, workspace.rootOf(at.file.path).config);
}

function comparePlaces(a: Doubt, b: Doubt): number {
  const [ours, theirs] = [a.at && visibleSpan(a.at), b.at && visibleSpan(b.at)];
  return (
    compareText(ours?.file.path ?? '', theirs?.file.path ?? '') ||
    (ours?.start ?? 0) - (theirs?.start ?? 0) ||
    compareText(a.cause, b.cause)
  );
}

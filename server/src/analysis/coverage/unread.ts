/** The sources of a workspace that were not read, as `check` lists them and as generation refuses over them. */
import { getText } from '../../manifests/documents';
import { makePlaceKey, toPosition } from '../../manifests/source-file';
import type { Gap } from '../../model/gaps';
import { uniqueBy } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import { glimpseContents } from '../files/contents';
import { describeRemedyOrExclusion } from '../files/exclusions';
import type { Root } from '../files/root';
import { doubtFile } from '../files/stand-ins';
import { findUnreadable, type FileState } from '../files/state';
import type { Workspace } from '../workspace';
import { listUnbuiltSources, type UnreadSource } from './unbuilt';

/** The unread sources, except those that are excluded or that plainly hold nothing that bears on traffic. */
export function* listUnreadSources(workspace: Workspace, environments: readonly Environment[]): Steps<UnreadSource[]> {
  const unbuilt = yield* listUnbuiltSources(workspace, environments);
  const found: UnreadSource[] = [];
  for (const state of workspace.listFaultyFilesIn(environments)) {
    found.push(...describeFile(state, workspace.getRoot(state.file.path)));
    yield;
  }
  for (const { model } of environments) {
    for (const gap of model.listGapsIn(undefined))
      if (gap.skipped === 'limit') found.push(...describeSkipped(gap, workspace.getRoot(gap.at.file.path)));
    yield;
  }
  // A broken patch is both a failed build and a broken document.
  const places = new Set(unbuilt.map(({ at }) => makePlaceKey(at)));
  return [
    ...unbuilt,
    ...uniqueBy(found, ({ at }) => makePlaceKey(at)).filter(({ at }) => !places.has(makePlaceKey(at))),
  ];
}

function describeFile(state: FileState, root: Root): UnreadSource[] {
  const [{ file, manifests }, unreadable] = [state, findUnreadable(state)];
  const name = root.toRelative(file.path);
  if (unreadable && file.path === root.configPath) {
    const cause = `The settings in ${name} were not read: ${unreadable.cause}.`;
    return [{ ...doubtFile(file, unreadable, root), cause, kind: 'settings', kinds: [] }];
  }
  if (root.excludes(file.path)) return [];
  if (unreadable) {
    const { kinds, mayMatter } = unreadable.contents;
    return mayMatter ? [{ ...doubtFile(file, unreadable, root), kind: 'file', kinds }] : [];
  }
  const { broken = [] } = manifests.value;
  return broken.flatMap(({ document, error }): UnreadSource | [] => {
    const { kinds, mayMatter } = glimpseContents(getText(document));
    if (!mayMatter) return [];
    const line = toPosition(file, error.start).line + 1;
    return {
      cause: `A document in ${name} was not analysed: line ${line} is not valid YAML.`,
      remedy: describeRemedyOrExclusion('Correct it', file, root),
      at: error,
      kind: 'document',
      document,
      kinds,
    };
  });
}

/** The unread source for an object, or a whole file, whose pods turn out to be past a limit. */
function describeSkipped({ cause, at }: Gap, root: Root): UnreadSource[] {
  if (root.excludes(at.file.path)) return [];
  const remedy = describeRemedyOrExclusion('Split it into smaller parts', at.file, root);
  return [{ cause, remedy, at, kind: 'pods', kinds: [] }];
}

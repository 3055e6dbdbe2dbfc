/** The builds and charts that an environment lacks, as unread sources. */
import { posix } from 'node:path';
import { CONFIG_FILE } from '../../config/schema';
import type { Doubt } from '../../manifests/doubt';
import { hideQuotedSecrets } from '../../manifests/secrets/shown-text';
import { makePlaceKey, type Span } from '../../manifests/source-file';
import { CHART_FILE } from '../../rendering/helm/release';
import { isKustomization } from '../../rendering/kustomize/kustomization';
import { groupBy, unique } from '../../util/collections';
import { isWithin } from '../../util/paths';
import type { Steps } from '../../util/steps';
import { formatList, pluralise } from '../../util/words';
import type { Environment } from '../environment';
import { glimpseContents, joinContents, UNKNOWN_CONTENTS, type Contents } from '../files/contents';
import { describeRemedyOrExclusion } from '../files/exclusions';
import { isBuildFile } from '../files/root';
import { groupByCause } from '../grouping/build-gaps';
import type { PlacedBuildGap } from '../grouping/grouped-environment';
import type { Workspace } from '../workspace';

export interface UnreadSource extends Doubt {
  readonly at: Span;
  /**
   * Why the source was not read:
   * - `file`: it could not be opened, or is past a limit.
   * - `pods`: an object or a file has more pods than the limits allow.
   * - `settings`: `.jobnet.yaml` could not be opened.
   * - `document`: it is not valid YAML.
   * - `failed`: a build or a chart failed.
   * - `pending`: Helm has yet to finish.
   * - `unsupported`: JobNet never reads such a thing, as with a remote base or a plugin.
   */
  readonly kind: 'file' | 'pods' | 'settings' | 'document' | 'failed' | 'pending' | 'unsupported';
  /** The kinds of object that the source visibly holds. */
  readonly kinds: readonly string[];
  /** The whole of a document that does not parse. */
  readonly document?: Span;
  /** The one gap for all the sources that have this cause, if they are many. */
  readonly sharedGap?: Doubt | undefined;
}

/** One gap, with what all the builds that share it show of their objects. */
interface Unbuilt extends PlacedBuildGap {
  readonly kind: Exclude<PlacedBuildGap['kind'], 'secret' | 'optional'>;
  readonly contents: Contents;
}

export function* listUnbuiltSources(workspace: Workspace, environments: readonly Environment[]): Steps<UnreadSource[]> {
  const buildGaps = workspace
    .listBuildGapsIn(environments)
    .filter(({ at: { file } }) => !workspace.getRoot(file.path).excludes(file.path));
  const unbuilt: Unbuilt[] = [];
  for (const same of groupBy(buildGaps, ({ at, cause }) => `${makePlaceKey(at)} ${cause}`).values()) {
    const [{ kind, ...first }] = same;
    if (kind === 'secret' || kind === 'optional') continue;
    const contents =
      kind === 'unsupported' || kind === 'remote' ? UNKNOWN_CONTENTS : yield* glimpseContentsBehind(same, workspace);
    if (contents.mayMatter) unbuilt.push({ ...first, kind, contents });
  }
  return groupByCause(unbuilt).flatMap((same) => {
    const isShared = same.some(({ at }) => makePlaceKey(at) !== makePlaceKey(same[0].at));
    const sharedGap = isShared ? describeSharedGap(same, workspace) : undefined;
    // Generation refuses nothing over unsupported sources, so they need no sentence each.
    if (sharedGap && same[0].kind !== 'failed' && same[0].kind !== 'pending')
      return same.map(({ at }): UnreadSource => ({ ...sharedGap, at, kind: 'unsupported', kinds: [], sharedGap }));
    return same.map((each) => ({ ...describeUnbuilt(each, workspace), sharedGap }));
  });
}

function describeUnbuilt(
  { at, kind, cause, remedy, contents, entryPoint }: Unbuilt,
  workspace: Workspace,
): UnreadSource {
  const { file } = at;
  const name = getName(file.path, workspace);
  const build = isKustomization(file.path) ? `The kustomization in ${name}` : (entryPoint?.replace(/^t/, 'T') ?? name);
  const sentence =
    posix.basename(file.path) === CHART_FILE
      ? `In ${name}, ${cause}`
      : `${build} ${kind === 'failed' ? 'does not build' : 'was read in part'}: ${hideQuotedSecrets(cause, at)}`;
  return {
    cause: `${sentence.replace(/\.$/, '')}.`,
    remedy: kind === 'pending' ? `${remedy}.` : describeRemedyOrExclusion(remedy, file, workspace.getRoot(file.path)),
    at,
    kind: kind === 'remote' ? 'unsupported' : kind,
    kinds: contents.kinds,
  };
}

function describeSharedGap(same: readonly [Unbuilt, ...Unbuilt[]], workspace: Workspace): UnreadSource['sharedGap'] {
  const [{ at, kind, cause, remedy }] = same;
  const names = formatList(unique(same.map((each) => getName(each.at.file.path, workspace))));
  if (kind === 'remote')
    return { at, cause: `${same.length} remote sources have not been fetched, in ${names}.`, remedy: `${remedy}.` };
  if (same.some((each) => each.cause !== cause)) {
    const first = describeUnbuilt(same[0], workspace);
    return {
      at,
      cause: `${first.cause} ${pluralise(same.length - 1, 'other entry', 'other entries')} of it fail too.`,
      remedy: first.remedy,
    };
  }
  const rest = same.every((each) => each.remedy === remedy) ? '' : ' and likewise for the others';
  return {
    at,
    cause: `${same.length} sources were not read whole, in ${names}: ${hideQuotedSecrets(cause, at).replace(/\.$/, '')}.`,
    remedy: kind === 'pending' ? `${remedy}.` : `${remedy}${rest}, or list them under "exclude" in ${CONFIG_FILE}.`,
  };
}

/** How a gap names a source: by its path or, for a chart or a kustomization, by its folder. */
function getName(path: string, workspace: Workspace): string {
  return workspace.getRoot(path).toRelative(isBuildFile(path) ? posix.dirname(path) : path) || '.';
}

/**
 * What a failed source seems to hold. A chart shows its templates; a build shows what it read, and may lack anything.
 */
function* glimpseContentsBehind(
  same: readonly [PlacedBuildGap, ...PlacedBuildGap[]],
  workspace: Workspace,
): Steps<Contents> {
  const [{ at, chart }] = same;
  const paths = new Set(chart === undefined ? same.flatMap(({ inputs }) => [...inputs]) : []);
  const folder = chart ?? posix.dirname(at.file.path);
  // A kustomization that does not parse has read nothing, so the files beside it stand for what it lists.
  const isListed = (path: string): boolean =>
    chart === undefined
      ? isKustomization(at.file.path) && posix.dirname(path) === folder
      : /^(templates|charts)\//.test(posix.relative(folder, path));
  for (const path of workspace.listPaths()) if (isWithin(folder, path) && isListed(path)) paths.add(path);
  const isWhole =
    chart !== undefined &&
    paths.size > 0 &&
    !/^dependencies *:/m.test(workspace.file(posix.join(chart, CHART_FILE))?.text ?? '');
  const parts = isWhole ? [] : [UNKNOWN_CONTENTS];
  for (const path of paths) {
    const text = workspace.file(path)?.text ?? '';
    const contents = workspace.findUnreadableContents(path) ?? glimpseContents(text);
    // A template that shows no kind takes its objects from elsewhere.
    const isOpaque = contents.kinds.length === 0 && path.includes('/templates/') && text.includes('{{');
    parts.push(isOpaque ? UNKNOWN_CONTENTS : contents);
    yield;
  }
  return joinContents(parts);
}

/** What an unread file may hold joins its environments as incomplete objects, so that it is unknown and not absent. */
import type { Doubt } from '../../manifests/doubt';
import { Field } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { ANY } from '../../manifests/placeholders';
import { readResources, type Resource } from '../../manifests/resource';
import type { SourceFile, Span } from '../../manifests/source-file';
import { STANDARD_TYPE } from '../../policy/dialects';
import { unique } from '../../util/collections';
import { describeRemedyOrExclusion } from './exclusions';
import type { Root } from './root';
import { findUnreadable, type FileState, type Unreadable } from './state';

const [POLICY_KIND = '', ...POLICY_GROUP] = STANDARD_TYPE.split('.');
const POLICY = { apiVersion: `${POLICY_GROUP.join('.')}/v1`, kind: POLICY_KIND };
const POD = { apiVersion: 'v1', kind: 'Pod' };

/** The incomplete objects for an unread file. A kustomization may move those of a build input to any namespace. */
export function listStandInsFor(state: FileState, root: Root, isBuildInput: boolean): Resource[] {
  const unreadable = findUnreadable(state);
  if (!unreadable || root.excludes(state.file.path) || state.file.path === root.configPath) return [];
  const doubt = doubtFile(state.file, unreadable, root);
  const defaultNamespace = root.config.defaultNamespace ?? 'default';
  const standIns = (type: typeof POD, namespaces: readonly (string | undefined)[]): Resource[] =>
    unique(namespaces.map((namespace) => (isBuildInput ? ANY : namespace))).flatMap((namespace) => {
      const node = deriveNode({ ...type, metadata: { name: root.toRelative(state.file.path), namespace } }, doubt.at);
      const resources = readResources(Field.root(node), { defaultNamespace, incomplete: true });
      return resources.map((resource) => ({ ...resource, standsInFor: doubt }));
    });
  const { policyNamespaces, otherNamespaces } = unreadable.contents;
  return [...standIns(POLICY, policyNamespaces), ...standIns(POD, otherNamespaces)];
}

export function doubtFile(file: SourceFile, { cause, contents }: Unreadable, root: Root): Doubt & { at: Span } {
  const action = contents.kinds.length > 0 ? 'Split it into smaller parts' : 'Make it readable';
  return {
    cause: `${root.toRelative(file.path)} was not analysed: ${cause}.`,
    remedy: describeRemedyOrExclusion(action, file, root),
    at: { file, start: 0, end: 0 },
  };
}

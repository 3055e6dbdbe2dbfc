/** What an unread file may hold joins its environments as incomplete objects, so that it is unknown and not absent. */
import { Field } from '../../manifests/field';
import { derivedNode } from '../../manifests/nodes';
import { ANY } from '../../manifests/placeholders';
import { resourcesIn, type Resource } from '../../manifests/resource';
import { STANDARD_TYPE } from '../../policy/dialects';
import { unique } from '../../util/collections';
import { unreadableOf, type FileState } from '../file-state';
import type { Root } from '../files';
import { doubtFile } from './unread';

const [POLICY_KIND = '', ...POLICY_GROUP] = STANDARD_TYPE.split('.');
const POLICY = { apiVersion: `${POLICY_GROUP.join('.')}/v1`, kind: POLICY_KIND };
const POD = { apiVersion: 'v1', kind: 'Pod' };

/** @param isBuildInput A kustomization may move the objects to any namespace. */
export function standInsFor(state: FileState, root: Root, isBuildInput: boolean): Resource[] {
  const unreadable = unreadableOf(state);
  if (!unreadable || root.excludes(state.file.path) || state.file.path === root.configPath) return [];
  const doubt = doubtFile(state.file, unreadable, root);
  const defaultNamespace = root.config.defaultNamespace ?? 'default';
  const standIns = (type: typeof POD, namespaces: readonly (string | undefined)[]): Resource[] =>
    unique(namespaces.map((namespace) => (isBuildInput ? ANY : namespace))).flatMap((namespace) => {
      const node = derivedNode({ ...type, metadata: { name: root.relative(state.file.path), namespace } }, doubt.at);
      const resources = resourcesIn(Field.root(node), { defaultNamespace, incomplete: true });
      return resources.map((resource) => ({ ...resource, standsInFor: doubt }));
    });
  const { policyNamespaces, otherNamespaces } = unreadable.contents;
  return [...standIns(POLICY, policyNamespaces), ...standIns(POD, otherNamespaces)];
}

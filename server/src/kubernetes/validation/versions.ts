/**
 * Checks the versions of custom resources. A version that JobNet does not know may be a later one, so it is no error.
 */
import type { Doubt } from '../../manifests/doubt';
import { describeResource, getHeaderField, getType, type Resource } from '../../manifests/resource';
import { quoteText, warnOfField, type Problem } from './problem';

/**
 * The versions of policies, by type or group, the usual one first. Cilium's go by type, as Tetragon shares its group.
 */
const VERSIONS = new Map([
  ['CiliumNetworkPolicy.cilium.io', ['v2']],
  ['CiliumClusterwideNetworkPolicy.cilium.io', ['v2']],
  ['CiliumCIDRGroup.cilium.io', ['v2', 'v2alpha1']],
  ['projectcalico.org', ['v3']],
  ['crd.projectcalico.org', ['v1']],
  ['policy.networking.k8s.io', ['v1alpha1', 'v1alpha2']],
]);

export function doubtVersion(resource: Resource, known = listPolicyVersions(resource)): Doubt | undefined {
  const { group, version, provenance, incomplete, name, root } = resource;
  if (!known || known.includes(version) || provenance === 'cluster' || incomplete || name === '') return undefined;
  return {
    cause: `${describeResource(resource)} may never be applied: JobNet knows no version ${quoteText(version)} of this kind.`,
    remedy: `Unless your cluster serves it, use one that it does, such as ${group}/${known[0] ?? ''}.`,
    at: getHeaderField(root, 'apiVersion').span,
  };
}

export function checkVersion(resource: Resource, problems: Problem[], known?: readonly string[]): void {
  const doubt = doubtVersion(resource, known);
  if (doubt) problems.push(warnOfField(getHeaderField(resource.root, 'apiVersion'), `${doubt.cause} ${doubt.remedy}`));
}

function listPolicyVersions(resource: Resource): readonly string[] | undefined {
  return VERSIONS.get(getType(resource)) ?? VERSIONS.get(resource.group);
}

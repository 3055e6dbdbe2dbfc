/** Judges the legacy chain from a pod's service account to a PodSecurityPolicy that admits the pod. */
import { adviseNodeAgent, describePrivilegedInit, makeNoteAt } from '../../checking/admission/sidecars';
import type { Report } from '../../checking/rule';
import { UNWRITTEN_NAMESPACE } from '../../checking/selectors/unwritten-namespace';
import type { Doubt } from '../../manifests/doubt';
import { setField, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import {
  getGrants,
  getRoleName,
  listBindingsPossiblyIn,
  listForbiddenSettings,
  POD_SECURITY_POLICY,
} from '../../model/admission/psp-grants';
import { getAccountName, type PodGroup, type PspGrant } from '../../model/endpoints';
import type { Sidecar } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import { findClosestTypo, formatList } from '../../util/words';
import { findMissingLink, mayBeBoundOnceApplied, suggestGrant, type Chain, type MissingLink } from './psp-links';

/** A chain that leads to no policy that would do. */
interface Broken extends Chain {
  readonly group: PodGroup;
  /** The policies of the workspace. */
  readonly policies: readonly Resource[];
  /** The names of the policies that the account may use. */
  readonly usable: readonly string[];
  readonly link: MissingLink | undefined;
  readonly doubts: readonly Doubt[];
}

/** Reports a broken chain. PodSecurityPolicy is gone from current clusters, so the workspace must hold or name one. */
export function reportChain(group: PodGroup, objects: Objects): Report | undefined {
  const { resource, namespace, mesh } = group;
  const given = group.account?.pspGrant;
  const policies = objects.ofType(POD_SECURITY_POLICY).filter((policy) => objects.areTogether(resource, policy));
  if (!given && policies.length === 0) return undefined;
  const named = given?.policyAt.text() || undefined;
  const sidecar = mesh?.sidecar?.usesNodeAgent() === 'yes' ? undefined : mesh?.sidecar;
  const account = { name: getAccountName(group).name, namespace, user: resource };
  if ((!sidecar && named === undefined) || !isLiteral(account.name + (named ?? ''))) return undefined;

  const admits = (policy: Resource): boolean =>
    !sidecar || listForbiddenSettings(policy, sidecar.privilegedInit.capabilities).length === 0;
  const adequate = policies.filter(admits).map(({ name }) => name);
  const isDefined = (name: string): boolean => policies.some((policy) => policy.name === name);
  const grants = getGrants(account, objects);
  const usable = named !== undefined && given?.grantee === account.name ? [named, ...grants.policies] : grants.policies;
  // A policy that is not in the workspace may allow anything, unless its name is a slip for one that is.
  const mayDo = (name: string): boolean =>
    isDefined(name) ? adequate.includes(name) : !findClosestTypo(name, adequate);
  if (usable.some(mayDo)) return undefined;

  const chain = { account, grants, wanted: named === undefined ? adequate : [named], objects };
  const doubts = listBindingsPossiblyIn(account, objects).flatMap((binding) => {
    const { policies: granted, dangling } = getGrants(account, objects, [binding]);
    return granted.some(mayDo) || dangling.length > 0 ? doubtBinding(binding, account.name) : [];
  });
  if (mayBeBoundOnceApplied(account, objects)) doubts.push(UNWRITTEN_NAMESPACE);
  const broken = { ...chain, group, policies, usable, link: findMissingLink(chain), doubts };
  const isUnproven = !broken.link && grants.dangling.length > 0;
  if (given && named !== undefined) {
    if (!usable.includes(named))
      return isUnproven
        ? reportUnproven(broken, `PodSecurityPolicy "${named}"`)
        : reportNotGranted(broken, given, named);
    const meant = isDefined(named) ? undefined : findClosestTypo(named, adequate);
    if (meant !== undefined) return reportMisspelt(broken, given, meant);
  }
  if (!sidecar) return undefined;
  if (!isUnproven) return reportTooStrict(broken, sidecar, adequate);
  return reportUnproven(broken, `a PodSecurityPolicy that admits ${describePrivilegedInit(sidecar)}`);
}

function doubtBinding(binding: Resource, account: string): Doubt {
  return {
    cause: `${describeResource(binding)} may apply to ServiceAccount "${account}", but a template hides the namespace of one of them.`,
    remedy: 'Write the namespace in the file, or check the rendered manifests.',
    at: getNameSpan(binding),
  };
}

/** A note on a chain through a Role that no file holds. A missing ClusterRole is usually installed by someone else. */
function reportUnproven(broken: Broken, needed: string): Report | undefined {
  const { account, grants, group, wanted } = broken;
  const [binding] = grants.dangling;
  const isLocal = grants.dangling.every(({ root }) => root.get('roleRef', 'kind').text() === 'Role');
  if (!binding || !isLocal || wanted.length === 0) return undefined;
  return {
    ...locateReport(broken),
    severity: 'info',
    message: `${describeResource(binding)} refers to Role "${getRoleName(binding)}", which is not in the workspace. Unless that lets ServiceAccount "${account.name}" use ${needed}, ${describeRejection(group)}.`,
  };
}

function reportNotGranted(broken: Broken, { grantee }: PspGrant, named: string): Report {
  const { account, group, link } = broken;
  return {
    ...locateReport(broken),
    severity: 'warning',
    message: `ServiceAccount "${account.name}" may not use PodSecurityPolicy "${named}", so ${describeRejection(group)}. The operator's RoleBinding is only for the account that it would generate, "${grantee}", and ${link?.text ?? 'no other RoleBinding grants it'}.`,
    fixes: () => [...(link?.fixes ?? []), suggestGrant(account, named)],
  };
}

function reportMisspelt(broken: Broken, { policyAt }: PspGrant, meant: string): Report {
  return {
    ...locateReport(broken),
    severity: 'warning',
    message: `The workspace has no PodSecurityPolicy "${policyAt.text() ?? ''}", but it has "${meant}". Unless the first exists elsewhere, ${describeRejection(broken.group)}.`,
    at: policyAt.span,
    fixes: () => [{ title: `Change to "${meant}"`, edits: [setField(policyAt, meant)] }],
  };
}

function reportTooStrict(broken: Broken, sidecar: Sidecar, adequate: readonly string[]): Report {
  const { account, group, policies, usable, link } = broken;
  const refusals = policies
    .filter(({ name }) => usable.includes(name))
    .map(
      (each) =>
        `${describeResource(each)} forbids ${formatList(listForbiddenSettings(each, sidecar.privilegedInit.capabilities))}`,
    );
  const cause = link?.text ?? (refusals.length > 0 ? formatList(refusals) : 'no RoleBinding grants it any');
  const isEnforced = policies.length > 0;
  const grant = (policy: string): Fix =>
    group.account?.pspGrant?.grantee === account.name
      ? { title: `Use PodSecurityPolicy "${policy}"`, edits: [setField(group.account.pspGrant.policyAt, policy)] }
      : suggestGrant(account, policy);
  const tradeOff = { cost: 'grants privileges that no file asks for', isLastResort: true };
  return {
    ...locateReport(broken),
    severity: link || (isEnforced && sidecar.usesNodeAgent() === 'no') ? 'warning' : 'info',
    message: `ServiceAccount "${account.name}" may use no PodSecurityPolicy that admits ${describePrivilegedInit(sidecar)}: ${cause}. So ${isEnforced ? '' : 'wherever PodSecurityPolicy is enforced, '}${describeRejection(group)}. ${adviseNodeAgent(sidecar)}`,
    // Without an attempt at the chain, nothing shows that these pods were meant to have such privileges.
    fixes: () => [...(link?.fixes ?? []), ...adequate.map(grant).map((fix) => (link ? fix : { ...fix, tradeOff }))],
  };
}

function locateReport({
  group,
  account,
  policies,
  wanted,
  usable,
  link,
  doubts,
}: Broken): Pick<Report, 'at' | 'about' | 'related' | 'doubts'> {
  const { field } = getAccountName(group);
  const involved = policies.filter(({ name }) => wanted.includes(name) || usable.includes(name));
  return {
    at: field?.exists ? field.span : getNameSpan(group.resource),
    about: `account ${account.name}`,
    doubts,
    related: [
      ...makeNoteAt(link?.at, 'The chain breaks here.'),
      ...involved.map((policy) => ({
        at: getNameSpan(policy),
        message: `${describeResource(policy)} is defined here.`,
      })),
    ],
  };
}

function describeRejection({ resource }: PodGroup): string {
  return `the pods of ${describeResource(resource)} are rejected`;
}

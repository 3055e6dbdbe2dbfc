import { set } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, nameSpan, type Resource } from '../manifests/resource';
import { forbiddenBy, grantsOf, POD_SECURITY_POLICY, type ServiceAccount } from '../model/admission/psp-grants';
import type { PodGroup } from '../model/endpoints';
import type { Sidecar } from '../model/mesh';
import type { Objects } from '../model/objects';
import { uniqueBy } from '../util/collections';
import { closestTypo, listed } from '../util/words';
import { grantFix, missingLinkOf } from './support/psp-links';
import type { Report, Rule } from './support/rule';
import { injectionNote, remediesFor, withSidecars, type Injected } from './support/sidecars';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

export const podSecurityRejectsPod: Rule = {
  id: 'pod-security-rejects-pod',
  *check({ prediction: { pods = [] } }, { objects }) {
    const injected = withSidecars(pods);
    yield* byLevel(injected, objects);
    const concerned = [
      ...injected.map(({ group }) => group),
      ...pods.filter(({ account }) => account?.policyAt.text()),
    ];
    for (const group of uniqueBy(concerned, (each) => accountOf(each).name)) yield* byPolicy(group, objects);
  },
};

function* byLevel(injected: readonly Injected[], objects: Objects): Iterable<Report> {
  const [first] = injected;
  if (!first) return;
  const { group, sidecar } = first;
  const { resource, namespace } = group;
  const { value: level = '', origin } = objects.namespaceLabels(namespace, resource).get(ENFORCE) ?? {};
  if (level !== 'baseline' && level !== 'restricted') return;
  const label = typeof origin === 'object' ? origin : undefined;
  const agent = sidecar.usesNodeAgent();
  const enforces = `Namespace "${namespace}" enforces the ${level} Pod Security level`;
  if (agent !== 'yes') {
    const title = `Enforce the privileged level, which lifts all limits in namespace "${namespace}"`;
    yield {
      severity: agent === 'no' ? 'error' : 'info',
      message: `${enforces}, which rejects ${describeInit(sidecar)}, so pods that get a sidecar, such as those of ${describeResource(resource)}, are never created. ${adviceOf(sidecar)}`,
      at: label?.span ?? nameSpan(resource),
      related: [{ at: nameSpan(resource), message: 'Its pods are rejected.' }, injectionNote(first)],
      fixes: () => [
        ...remediesFor(injected, ['opt-out']),
        ...(label ? [{ title, edits: [set(label, 'privileged')], tradeOff: {} }] : []),
      ],
    };
  }
  const profiles = injected
    .filter((each) => level === 'restricted' && agent !== 'no' && each.group.template.get('spec', 'containers').exists)
    .map((each) => each.group.template.get('spec', 'securityContext', 'seccompProfile', 'type'))
    .filter(({ exists }) => !exists);
  if (profiles.length === 0) return;
  yield {
    severity: 'warning',
    message: `${enforces}, which demands a seccomp profile. The containers that ${first.mesh.name} adds set none by default and the pods of ${describeResource(resource)} set none for them, so they are rejected even with ${sidecar.nodeAgent}.`,
    at: nameSpan(resource),
    about: 'seccomp',
    related: [...(label ? [{ at: label.span, message: 'The level is set here.' }] : []), injectionNote(first)],
    fixes: () => [
      {
        title: 'Set the RuntimeDefault seccomp profile on the pods',
        edits: profiles.map((type) => set(type, 'RuntimeDefault')),
      },
    ],
  };
}

/** PodSecurityPolicy is gone from current clusters, so it only counts where the workspace holds or names one. */
function* byPolicy(group: PodGroup, objects: Objects): Iterable<Report> {
  const { resource, mesh, account: given } = group;
  const named = given?.policyAt.text() || undefined;
  const policies = objects.ofType(POD_SECURITY_POLICY).filter((policy) => objects.together(resource, policy));
  if (!given && policies.length === 0) return;
  const sidecar = mesh?.sidecar?.usesNodeAgent() === 'yes' ? undefined : mesh?.sidecar;
  const account = accountOf(group);
  if ((!sidecar && named === undefined) || !isLiteral(account.name + (named ?? ''))) return;

  const forbidden = (policy: Resource): string[] =>
    sidecar ? forbiddenBy(policy, sidecar.privilegedInit.capabilities) : [];
  const adequate = policies.filter((policy) => forbidden(policy).length === 0).map(({ name }) => name);
  const defined = (name: string): Resource | undefined => policies.find((policy) => policy.name === name);
  const wanted = named === undefined ? adequate : [named];
  const grants = grantsOf(account, objects);
  const usable = [...grants.policies, ...(named !== undefined && given?.grantee === account.name ? [named] : [])];
  // A policy that is not in the workspace may allow anything, unless its name is a slip for one that is.
  const mayDo = (name: string): boolean => (defined(name) ? adequate.includes(name) : !closestTypo(name, adequate));
  if (usable.some(mayDo) || (!sidecar && usable.length > 0 && usable.every(defined))) return;

  const link = missingLinkOf({ account, grants, wanted, objects });
  const subject = `ServiceAccount "${account.name}"`;
  const report = {
    at: (given?.field.exists ? given.field : accountField(group))?.span ?? nameSpan(resource),
    about: `account ${account.name}`,
    related: [
      ...policies
        .filter(({ name }) => wanted.includes(name) || usable.includes(name))
        .map((policy) => ({ at: nameSpan(policy), message: 'The PodSecurityPolicy.' })),
      ...(link ? [{ at: link.at, message: 'The chain breaks here.' }] : []),
    ],
  };
  const rejected = `so the pods of ${describeResource(resource)} are rejected`;
  if (given && named !== undefined && !usable.includes(named)) {
    yield {
      ...report,
      severity: 'warning',
      message: `${subject} may not use PodSecurityPolicy "${named}", ${rejected}. The operator's RoleBinding is only for the account that it would generate, "${given.grantee}", and ${link?.text ?? 'no other RoleBinding grants it'}.`,
      fixes: () => [...(link?.fixes ?? []), grantFix(account, named)],
    };
    return;
  }
  const meant = named === undefined || defined(named) ? undefined : closestTypo(named, adequate);
  if (given && meant !== undefined) {
    yield {
      ...report,
      severity: 'warning',
      message: `The workspace has no PodSecurityPolicy "${String(named)}", but it has "${meant}". Unless the first exists elsewhere, the pods of ${describeResource(resource)} are rejected.`,
      at: given.policyAt.span,
      fixes: () => [{ title: `Change to "${meant}"`, edits: [set(given.policyAt, meant)] }],
    };
    return;
  }
  if (!sidecar || (!link && grants.dangling.length > 0)) return;
  const tooStrict = usable
    .flatMap((name) => defined(name) ?? [])
    .map((policy) => `${describeResource(policy)} forbids ${listed(forbidden(policy))}`);
  const cause = link?.text ?? (tooStrict.length > 0 ? listed(tooStrict) : 'no RoleBinding grants it any');
  const isKnown = policies.length > 0 && sidecar.usesNodeAgent() === 'no';
  const outcome =
    policies.length > 0
      ? rejected
      : `so wherever PodSecurityPolicy is enforced the pods of ${describeResource(resource)} are rejected`;
  yield {
    ...report,
    severity: link || isKnown ? 'warning' : 'info',
    message: `${subject} may use no PodSecurityPolicy that admits ${describeInit(sidecar)}: ${cause}, ${outcome}. ${adviceOf(sidecar)}`,
    *fixes() {
      yield* link?.fixes ?? [];
      for (const policy of adequate) {
        const fix =
          given?.grantee === account.name
            ? { title: `Use PodSecurityPolicy "${policy}"`, edits: [set(given.policyAt, policy)] }
            : grantFix(account, policy);
        // Nothing shows that these pods were meant to have those privileges.
        yield link ? fix : { ...fix, tradeOff: {} };
      }
    },
  };
}

function accountField({ template }: PodGroup): Field | undefined {
  return ['serviceAccountName', 'serviceAccount'].map((key) => template.get('spec', key)).find((field) => field.text());
}

function accountOf(group: PodGroup): ServiceAccount {
  const name = group.account?.name ?? accountField(group)?.text() ?? 'default';
  return { name, namespace: group.namespace, user: group.resource };
}

function describeInit({ privilegedInit: { name, capabilities } }: Sidecar): string {
  return `the injected init container ${name} (root, with ${listed(capabilities)})`;
}

function adviceOf(sidecar: Sidecar): string {
  const advice = `${sidecar.nodeAgent} needs no such container.`;
  return sidecar.usesNodeAgent() === 'no' ? advice : `${advice} If the cluster has it, state that in .jobnet.yaml.`;
}

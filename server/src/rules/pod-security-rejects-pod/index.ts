import {
  adviseNodeAgent,
  describePrivilegedInit,
  makeNoteAt,
  noteInjection,
  suggestRemedies,
  withSidecars,
  type InjectedPods,
} from '../../checking/admission/sidecars';
import type { Report, Rule } from '../../checking/rule';
import { setField } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { describeResource, getNameSpan } from '../../manifests/resource';
import { getAccountName } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { uniqueBy } from '../../util/collections';
import { reportChain } from './psp-chain';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** The injected groups of one resource, in a namespace that enforces a level. */
interface Enforced {
  readonly injected: readonly [InjectedPods, ...InjectedPods[]];
  /** A clause that names the namespace and the level. */
  readonly enforces: string;
  /** The namespace's label that sets the level. Undefined when the level comes from the configuration. */
  readonly label: Field | undefined;
}

export const podSecurityRejectsPod: Rule = {
  id: 'pod-security-rejects-pod',
  concerns: 'pods',
  *check({ prediction: { pods = [] } }, { objects }) {
    const [first, ...rest] = withSidecars(pods);
    if (first) yield* reportLevel([first, ...rest], objects);
    const concerned = pods.filter(({ mesh, account }) => mesh?.sidecar ?? account?.pspGrant?.policyAt.text());
    yield* uniqueBy(concerned, (group) => getAccountName(group).name).flatMap(
      (group) => reportChain(group, objects) ?? [],
    );
  },
};

function* reportLevel(injected: Enforced['injected'], objects: Objects): Iterable<Report> {
  const [{ group, sidecar }] = injected;
  const { value: level, origin } = objects.getNamespaceLabels(group.namespace, group.resource).get(ENFORCE) ?? {};
  if (level !== 'baseline' && level !== 'restricted') return;
  const enforces = `Namespace "${group.namespace}" enforces the ${level} Pod Security level`;
  const enforced = { injected, enforces, label: typeof origin === 'object' ? origin : undefined };
  if (sidecar.usesNodeAgent() !== 'yes') yield reportPrivilegedInit(enforced);
  if (sidecar.usesNodeAgent() !== 'no' && level === 'restricted') yield* reportMissingSeccomp(enforced);
}

function reportPrivilegedInit({ injected, enforces, label }: Enforced): Report {
  const [{ group, sidecar }] = injected;
  const { resource, namespace } = group;
  const tradeOff = { cost: `lifts all limits in namespace "${namespace}"`, isLastResort: true };
  return {
    severity: sidecar.usesNodeAgent() === 'no' ? 'error' : 'info',
    message: `${enforces}, which rejects ${describePrivilegedInit(sidecar)}, so pods that get a sidecar, such as those of ${describeResource(resource)}, are never created. ${adviseNodeAgent(sidecar)}`,
    at: label?.span ?? getNameSpan(resource),
    related: [{ at: getNameSpan(resource), message: 'Its pods are rejected.' }, noteInjection(injected[0])],
    fixes: () => [
      ...suggestRemedies(injected, ['opt-out']),
      ...(label ? [{ title: 'Enforce the privileged level', edits: [setField(label, 'privileged')], tradeOff }] : []),
    ],
  };
}

/**
 * Reports pods with no seccomp profile. Those with no template are skipped, as an operator sets their security context.
 */
function* reportMissingSeccomp({ injected, enforces, label }: Enforced): Iterable<Report> {
  const [{ group, mesh, sidecar }] = injected;
  const missing = injected
    .map((each) => each.group.template.get('spec'))
    .filter((spec) => spec.get('containers').exists)
    .map((spec) => spec.get('securityContext', 'seccompProfile', 'type'))
    .filter(({ exists }) => !exists);
  if (missing.length === 0 || sidecar.hasSeccompProfile()) return;
  const edits = missing.map((type) => setField(type, 'RuntimeDefault'));
  yield {
    severity: 'warning',
    message: `${enforces}, which demands a seccomp profile. The containers that ${mesh.name} adds have none by default, and ${describeResource(group.resource)} sets none for the whole pod, so its pods are rejected even with ${sidecar.nodeAgent}.`,
    at: getNameSpan(group.resource),
    about: 'seccomp',
    related: [...makeNoteAt(label?.span, 'The level is set here.'), noteInjection(injected[0])],
    fixes: () => [{ title: 'Set the RuntimeDefault seccomp profile on the pods', edits }],
  };
}

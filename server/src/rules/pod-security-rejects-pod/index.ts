import {
  describePrivilegedInit,
  injectionNote,
  nodeAgentAdvice,
  noteAt,
  remediesFor,
  withSidecars,
  type Injected,
} from '../../checking/admission/sidecars';
import type { Report, Rule } from '../../checking/rule';
import { set } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { describeResource, nameSpan } from '../../manifests/resource';
import { accountNameOf } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { uniqueBy } from '../../util/collections';
import { chainReport } from './psp-chain';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** The injected groups of one resource, in a namespace that enforces a level. */
interface Enforced {
  readonly injected: readonly [Injected, ...Injected[]];
  /** A clause that names the namespace and the level. */
  readonly enforces: string;
  /** Undefined when the level comes from the configuration. */
  readonly label: Field | undefined;
}

export const podSecurityRejectsPod: Rule = {
  id: 'pod-security-rejects-pod',
  onlyWith: 'pods',
  *check({ prediction: { pods = [] } }, { objects }) {
    const [first, ...rest] = withSidecars(pods);
    if (first) yield* levelReports([first, ...rest], objects);
    const concerned = pods.filter(({ mesh, account }) => mesh?.sidecar ?? account?.pspGrant?.policyAt.text());
    yield* uniqueBy(concerned, (group) => accountNameOf(group).name).flatMap(
      (group) => chainReport(group, objects) ?? [],
    );
  },
};

function* levelReports(injected: Enforced['injected'], objects: Objects): Iterable<Report> {
  const [{ group, sidecar }] = injected;
  const { value: level, origin } = objects.namespaceLabels(group.namespace, group.resource).get(ENFORCE) ?? {};
  if (level !== 'baseline' && level !== 'restricted') return;
  const enforces = `Namespace "${group.namespace}" enforces the ${level} Pod Security level`;
  const enforced = { injected, enforces, label: typeof origin === 'object' ? origin : undefined };
  if (sidecar.usesNodeAgent() !== 'yes') yield privilegedInit(enforced);
  if (sidecar.usesNodeAgent() !== 'no' && level === 'restricted') yield* missingSeccomp(enforced);
}

function privilegedInit({ injected, enforces, label }: Enforced): Report {
  const [{ group, sidecar }] = injected;
  const { resource, namespace } = group;
  const tradeOff = { cost: `lifts all limits in namespace "${namespace}"`, isLastResort: true };
  return {
    severity: sidecar.usesNodeAgent() === 'no' ? 'error' : 'info',
    message: `${enforces}, which rejects ${describePrivilegedInit(sidecar)}, so pods that get a sidecar, such as those of ${describeResource(resource)}, are never created. ${nodeAgentAdvice(sidecar)}`,
    at: label?.span ?? nameSpan(resource),
    related: [{ at: nameSpan(resource), message: 'Its pods are rejected.' }, injectionNote(injected[0])],
    fixes: () => [
      ...remediesFor(injected, ['opt-out']),
      ...(label ? [{ title: 'Enforce the privileged level', edits: [set(label, 'privileged')], tradeOff }] : []),
    ],
  };
}

/** Pods with no template of their own get their security context from an operator, which the files do not show. */
function* missingSeccomp({ injected, enforces, label }: Enforced): Iterable<Report> {
  const [{ group, mesh, sidecar }] = injected;
  const missing = injected
    .map((each) => each.group.template.get('spec'))
    .filter((spec) => spec.get('containers').exists)
    .map((spec) => spec.get('securityContext', 'seccompProfile', 'type'))
    .filter(({ exists }) => !exists);
  if (missing.length === 0 || sidecar.hasSeccompProfile()) return;
  const edits = missing.map((type) => set(type, 'RuntimeDefault'));
  yield {
    severity: 'warning',
    message: `${enforces}, which demands a seccomp profile. The containers that ${mesh.name} adds have none by default, and ${describeResource(group.resource)} sets none for the whole pod, so its pods are rejected even with ${sidecar.nodeAgent}.`,
    at: nameSpan(group.resource),
    about: 'seccomp',
    related: [...noteAt(label?.span, 'The level is set here.'), injectionNote(injected[0])],
    fixes: () => [{ title: 'Set the RuntimeDefault seccomp profile on the pods', edits }],
  };
}

/** Calls to the API server, and which pods make them, whatever their system. */
import { Labels, makeAddedLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { findRole, getRoleName } from '../../model/admission/psp-grants';
import { findFlag, isSwitchedOn, listSettings, readCommandLine } from '../../model/containers';
import type { PodGroup, Pods } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { computeApiServerPorts, getApiServer, makeStandIn } from '../../model/platform';
import { listSelections } from '../../model/selections';
import { findPlatforms } from '../platform-signs';
import { findAccount, isAccountOfItsOwn, type UsedAccount } from './service-accounts';

/** A selector for these pods works on OpenShift unless the control plane is hosted, so the verdict is unknown. */
const OPENSHIFT_API: Pods = {
  ...makeStandIn(
    "OpenShift's API server",
    'openshift-kube-apiserver',
    Labels.NONE.with(makeAddedLabels('the platform', { app: 'openshift-kube-apiserver', apiserver: 'true' })),
  ),
  hostNetwork: true,
};

export function predictApiServerFlow(from: PodGroup, need: Omit<Need, 'kind'>, evidence: Span, model: Model): Flow {
  const { config } = model;
  return {
    from,
    to: getApiServer(config),
    ports: computeApiServerPorts(config),
    anyPort: config.cluster?.apiServer?.ports === undefined,
    need: { ...need, kind: 'api-server' },
    resource: from.resource,
    evidence,
    ...(namesOpenShiftApi(from, model) && { alternatives: [{ to: OPENSHIFT_API, ports: PortSet.of(6443) }] }),
  };
}

function namesOpenShiftApi(from: PodGroup, model: Model): boolean {
  if (!findPlatforms(model.objects).includes('openshift')) return false;
  return model
    .listPoliciesOn(from)
    .flatMap(listSelections)
    .filter(
      ({ within, scope }) =>
        within?.direction === 'egress' && (typeof scope === 'string' || scope.requirements.length > 0),
    )
    .some((selection) => model.selects(selection, OPENSHIFT_API) === 'yes');
}

const NEED = {
  severity: 'error',
  reason: 'The controller watches and changes objects through the API server.',
  consequence: 'it reconciles nothing',
} as const;

/**
 * A call to the API server is only inferred: the binding may be in another repository, or the client be for another
 * cluster.
 */
const CALLING = markInferred({
  severity: 'warning',
  reason: 'The pods run a client of the API server, or name its Service.',
  consequence: 'their calls to it time out',
} as const);

/** The kubelet and admission exercise these roles on a pod's behalf. */
const NOT_FOR_CALLS = /^system:(openshift:scc:|image-puller$)|(^|[:.-])psp([:.-]|$)|podsecuritypolicy/;
/** The verbs that a running program asks for. Charts grant `get` and `list` just in case a feature is turned on. */
const ACTIVE_VERB = /^(watch|create|update|patch|delete|\*)$/;
const CALLS_API = /(^|[\s/;&|(])(kubectl|oc|helm)(\s|$)/;

export function predictApiServerCalls(group: PodGroup, model: Model): Flow[] {
  const known = predictControllerFlows(group, model);
  return known.length > 0 ? known : predictBoundAccountFlows(group, model);
}

/** The flow to the API server of a known operator, or of anything that elects a leader through it. */
function predictControllerFlows(group: PodGroup, model: Model): Flow[] {
  if (group.role !== undefined) return [];
  if (model.objects.isOperator(group.resource))
    return [predictApiServerFlow(group, NEED, getNameSpan(group.resource), model)];
  const words = group.containers.flatMap(readCommandLine);
  const flag = findFlag(words, 'leader-elect') ?? findFlag(words, 'enable-leader-election');
  return flag && isSwitchedOn(flag) === 'yes' ? [predictApiServerFlow(group, NEED, flag.field.span, model)] : [];
}

function predictBoundAccountFlows(group: PodGroup, model: Model): Flow[] {
  const { objects } = model;
  const account = group.account?.isInherited ? undefined : findAccount(group, objects);
  if (!account || !mountsToken(group, account)) return [];
  const bindings = objects
    .listUsers(account)
    .filter((binding) => objects.areTogether(group.resource, binding) && permitsCalls(binding, objects));
  const active = bindings.find((binding) => isActive(binding, objects));
  const binding = active ?? bindings[0];
  const evidence = account.field?.span ?? getNameSpan(group.resource);
  if (!binding)
    return runsClient(group) || namesApiServer(group) ? [predictApiServerFlow(group, CALLING, evidence, model)] : [];
  const need = {
    severity: 'warning',
    reason: `ServiceAccount "${account.name}" is bound to a role, and its token is mounted.`,
    consequence: `nothing can use the role "${getRoleName(binding)}" of ServiceAccount "${account.name}"`,
  } as const;
  const isPlain = runsClient(group) || (active !== undefined && isAccountOfItsOwn(group, account, model));
  return [predictApiServerFlow(group, isPlain ? need : markInferred(need), evidence, model)];
}

/** Whether pods get a token for the API server. The pod's setting wins, and a token with an audience is for another. */
function mountsToken({ template }: PodGroup, { resource }: UsedAccount): boolean {
  const own = template.get('spec', 'automountServiceAccountToken');
  const setting = own.exists ? own : resource?.root.get('automountServiceAccountToken');
  if (setting?.boolean() !== false) return true;
  return template
    .get('spec', 'volumes')
    .items()
    .flatMap((volume) => volume.get('projected', 'sources').items())
    .some(
      (source) => source.get('serviceAccountToken').exists && !source.get('serviceAccountToken', 'audience').exists,
    );
}

function permitsCalls(binding: Resource, objects: Objects): boolean {
  const role = findRole(binding, objects);
  if (!role) return !NOT_FOR_CALLS.test(getRoleName(binding));
  const rules = role.root.get('rules');
  if (role.root.get('aggregationRule').exists || rules.unknown) return true;
  return listVerbs(rules).some((verb) => verb !== 'use');
}

function isActive(binding: Resource, objects: Objects): boolean {
  const role = findRole(binding, objects);
  if (!role) return /^(cluster-admin|admin|edit)$/.test(getRoleName(binding));
  return listVerbs(role.root.get('rules')).some((verb) => ACTIVE_VERB.test(verb));
}

function listVerbs(rules: Field): string[] {
  return rules.items().flatMap((rule) => rule.get('verbs').texts());
}

function runsClient({ containers }: PodGroup): boolean {
  return containers.flatMap(readCommandLine).some((word) => CALLS_API.test(word.text() ?? ''));
}

function namesApiServer({ containers }: PodGroup): boolean {
  return containers.flatMap(listSettings).some((setting) => setting.text()?.includes('://kubernetes.default'));
}

/** The policies that KubeRay derives from `networkPolicy` in a cluster spec. */
import type { LabelMap } from '../../kubernetes/labels';
import { validateRuleList, type Problem } from '../../kubernetes/validation';
import { setField } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { isLiteral } from '../../manifests/placeholders';
import { derivePolicy, STANDARD_TYPE } from '../../policy/dialects';
import { DIRECTIONS, type Direction, type Policy } from '../../policy/policy';
import { doubtPolicy, putInDoubt } from '../../policy/unread';
import { capitalise, findClosestTypo, formatList } from '../../util/words';
import { KUBERAY } from './operator';
import { findPort, USUAL_PORTS } from './ports';
import { findLaterField } from './releases';
import { CLUSTER_LABEL, GROUP_LABEL, NODE_TYPE_LABEL, type NodeSpec, type RayCluster } from './spec';

const MODES = new Map<string, readonly Direction[]>([
  ['DenyAll', DIRECTIONS],
  ['DenyAllIngress', ['ingress']],
  ['DenyAllEgress', ['egress']],
]);

interface NativePolicies {
  readonly policies: readonly Policy[];
  readonly problems: readonly Problem[];
}

export function findNativePolicyField(cluster: RayCluster): Field | undefined {
  return findLaterField(cluster, cluster.spec, 'networkPolicy');
}

/** @param submitter The labels by which the head's policy admits the submitter of the RayJob that owns it. */
export function predictNativePolicies(cluster: RayCluster, submitter: LabelMap | undefined): NativePolicies {
  const field = findNativePolicyField(cluster);
  if (!field) return { policies: [], problems: [] };
  const directions = MODES.get(field.get('mode').text() ?? 'DenyAll');
  const problems = [...findModeProblems(field, directions), ...findGroupProblems(field, cluster)];
  const derived = [cluster.head, ...cluster.workers].map((node) =>
    predictNodePolicy(cluster, node, { field, directions: directions ?? DIRECTIONS, submitter }),
  );
  if (!directions || field.unknown || problems.some(({ severity }) => severity === 'error')) {
    const doubt = doubtPolicy(
      cluster.resource,
      'its networkPolicy field is not valid, or is not known',
      'Correct that field.',
    );
    return { policies: derived.map((policy) => putInDoubt(policy, doubt, ['allow'])), problems };
  }
  const collides = ({ resource: { namespace }, name }: Policy): boolean =>
    // An object that was read from a cluster is the derived policy itself.
    (cluster.objects.resolve(cluster.resource, STANDARD_TYPE, namespace, name)?.provenance ?? 'cluster') !== 'cluster';
  const taken = derived.find(collides);
  if (!taken) return { policies: derived, problems };
  const message = `A NetworkPolicy "${taken.name}" already exists, so KubeRay creates neither its own of that name nor those of later worker groups. Rename yours.`;
  return {
    policies: derived.slice(0, derived.indexOf(taken)),
    problems: [...problems, { severity: 'warning', at: field.keySpan, message }],
  };
}

interface NativePolicySettings {
  readonly field: Field;
  readonly directions: readonly Direction[];
  readonly submitter: LabelMap | undefined;
}

function predictNodePolicy(
  cluster: RayCluster,
  node: NodeSpec,
  { field, directions, submitter }: NativePolicySettings,
): Policy {
  const isHead = node.type === 'head';
  const own = { [CLUSTER_LABEL]: cluster.name };
  const peers = [{ podSelector: { matchLabels: own } }];
  const ingress: Json[] = [{ from: peers }];
  if (isHead && submitter) {
    const port = findPort(node, 'dashboard-port') ?? USUAL_PORTS.dashboard;
    ingress.push({ from: [{ podSelector: { matchLabels: submitter } }], ports: [{ port }] });
  }
  // An entry for a group replaces the rules for all workers, in both directions.
  const entry = listGroupEntries(field).find((each) => each.get('groupName').text() === node.groupName);
  const custom = isHead ? field.get('head') : (entry ?? field.get('worker'));
  const role = { [NODE_TYPE_LABEL]: node.type, [GROUP_LABEL]: isHead ? undefined : node.groupName };
  return derivePolicy(cluster.resource, {
    name: isHead ? `${cluster.name}-head` : `${cluster.name}-workers-${node.groupName}`,
    createdBy: KUBERAY.name,
    cause: field,
    spec: {
      podSelector: { matchLabels: { ...own, ...role } },
      policyTypes: directions.map(capitalise),
      ingress,
      egress: [{ to: peers }],
    },
    userRules: { ingress: custom.get('ingressRules'), egress: custom.get('egressRules') },
  });
}

function listGroupEntries(field: Field): Field[] {
  return field.get('workerGroups').items();
}

function findModeProblems(field: Field, directions: readonly Direction[] | undefined): Problem[] {
  const mode = field.get('mode');
  if (!directions && !mode.unknown) {
    return [reportUnknownValue(mode, [...MODES.keys()], 'The API server rejects this mode')];
  }
  return [field.get('head'), field.get('worker'), ...listGroupEntries(field)].flatMap((holder) =>
    DIRECTIONS.flatMap((direction): readonly Problem[] => {
      const rules = holder.get(`${direction}Rules`);
      if (!rules.exists) return [];
      if (!directions || directions.includes(direction) || !rules.get(0).exists) {
        return validateRuleList(rules, direction);
      }
      const message = `KubeRay rejects ${direction} rules in a mode that leaves ${direction} open, and creates no pods.`;
      const fix = { title: 'Change the mode to DenyAll', edits: [setField(mode, 'DenyAll')] };
      return [{ severity: 'error', at: rules.keySpan, message, fix }];
    }),
  );
}

function findGroupProblems(field: Field, { workers }: RayCluster): Problem[] {
  const names = workers.map(({ groupName }) => groupName);
  if (!names.every(isLiteral)) return [];
  return listGroupEntries(field)
    .map((entry) => entry.get('groupName'))
    .filter((name) => name.exists && !name.unknown && !names.includes(name.text() ?? ''))
    .map((name) => reportUnknownValue(name, names, 'KubeRay creates no pods, because no worker group has this name'));
}

function reportUnknownValue(field: Field, valid: readonly string[], what: string): Problem {
  const meant = findClosestTypo(field.text() ?? '', valid);
  return {
    severity: 'error',
    at: field.span,
    message: valid.length > 0 ? `${what}. Use ${formatList(valid, 'or')}.` : `${what}.`,
    fix: meant === undefined ? undefined : { title: `Change to "${meant}"`, edits: [setField(field, meant)] },
  };
}

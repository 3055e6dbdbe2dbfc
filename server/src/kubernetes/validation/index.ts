/** What the API server would say to an object: all of a policy or webhook, and the labels and selectors of the rest. */
import type { Field } from '../../manifests/field';
import { getType, type Resource } from '../../manifests/resource';
import { compareText } from '../../util/collections';
import { labels, selector } from './labels';
import { networkPolicy, RULE_LISTS } from './network-policy';
import type { Check, Problem } from './problem';
import { checkVersion } from './versions';
import { mutatingWebhooks, validatingWebhooks } from './webhook';
import { controllerSpec, embeddedTemplates, jobSpec, metadata, podSpec, template, within } from './workloads';

export type { Problem };

export interface CustomApi {
  /** The known versions, the usual one first. */
  readonly versions?: readonly string[];
  /** The operator copies the labels of each `template` in the spec to pods, where the API server checks them. */
  readonly hasPodTemplates?: boolean;
}

/** The kinds of which every field is checked, in version `v1`. */
const WHOLE = new Map<string, Check>([
  ['NetworkPolicy.networking.k8s.io', networkPolicy],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', mutatingWebhooks],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', validatingWebhooks],
]);

const SPECS = new Map<string, Check>([
  ['Pod', podSpec],
  ['Service', within({ selector: labels })],
  ['ReplicationController', within({ selector: labels, template })],
  ['Deployment.apps', controllerSpec],
  ['ReplicaSet.apps', controllerSpec],
  ['StatefulSet.apps', controllerSpec],
  ['DaemonSet.apps', controllerSpec],
  ['Job.batch', jobSpec],
  ['CronJob.batch', within({ jobTemplate: within({ spec: jobSpec }) })],
  ['PodDisruptionBudget.policy', within({ selector })],
]);

/** The most problems that are reported for one object. */
const MOST_PROBLEMS = 100;

/** A cache of valid objects. Each policy is validated twice, and nearly all are valid. */
const knownValid = new WeakSet<Resource>();

export function validateResource(resource: Resource): readonly Problem[] {
  const problems: Problem[] = [];
  if (resource.incomplete || knownValid.has(resource)) return problems;
  const { root, version } = resource;
  const type = getType(resource);
  const whole = version === 'v1' && !resource.hasMisspeltKey ? WHOLE.get(type) : undefined;
  if (whole) {
    whole(root, problems);
    if (problems.length === 0) knownValid.add(resource);
  } else {
    checkVersion(resource, problems);
    metadata(root.get('metadata'), problems);
    SPECS.get(type)?.(root.get('spec'), problems);
  }
  return problems.length > MOST_PROBLEMS ? keepWorst(problems) : problems;
}

/** Checks what `validate` cannot know about an operator's resource: its version and its pod templates. */
export function validateCustom(resource: Resource, { versions, hasPodTemplates }: CustomApi): readonly Problem[] {
  const problems: Problem[] = [];
  if (versions) checkVersion(resource, problems, versions);
  if (hasPodTemplates) embeddedTemplates(resource.root.get('spec'), problems);
  return problems.length > MOST_PROBLEMS ? keepWorst(problems) : problems;
}

/** Validates a list of NetworkPolicy rules that another object embeds. */
export function validateRuleList(rules: Field, direction: 'ingress' | 'egress'): readonly Problem[] {
  const problems: Problem[] = [];
  RULE_LISTS[direction](rules, problems);
  return problems;
}

function keepWorst(problems: readonly Problem[]): Problem[] {
  return problems.toSorted((a, b) => compareText(a.severity, b.severity)).slice(0, MOST_PROBLEMS);
}

import { makeAddedLabels, makeOptionalLabels, readLabels, toLabelMap, type Label } from '../../kubernetes/labels';
import { composeField } from '../../manifests/compose';
import type { Field } from '../../manifests/field';
import { ANY, isLiteral, makePlaceholder, TIME } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { PodDraft } from '../../model/pod-groups';
import { groupBy } from '../../util/collections';
import type { AdapterContext } from '../system';
import { ARGO, findWorkflowSetting, getSpec, type Workflow, type WorkflowTemplate } from './workflow';

export const WORKFLOW_LABEL = 'workflows.argoproj.io/workflow';
const COMPONENT = 'workflows.argoproj.io/component';
const OCCASIONAL_LABELS = makeOptionalLabels(ARGO.name, {
  'workflows.argoproj.io/on-exit': 'true',
  'workflows.argoproj.io/controller-instanceid': ANY,
});

/** By kind, the label that tells what a Workflow was made from. */
const ORIGIN_LABELS: Readonly<Record<string, string>> = {
  CronWorkflow: 'workflows.argoproj.io/cron-workflow',
  WorkflowTemplate: 'workflows.argoproj.io/workflow-template',
  ClusterWorkflowTemplate: 'workflows.argoproj.io/cluster-workflow-template',
};

const POD_TYPES = ['container', 'script', 'containerSet', 'resource', 'data'];
const POD_SETTINGS = ['serviceAccountName', 'automountServiceAccountToken', 'hostNetwork', 'dnsPolicy', 'volumes'];

/** Beyond this many groups, steps with the same labels form one group, since no policy can tell them apart. */
const MOST_STEP_GROUPS = 50;

export interface WorkflowPods {
  readonly group: PodGroup;
  /** The templates that these pods run, or whose artifacts they delete. */
  readonly templates: readonly WorkflowTemplate[];
  readonly type: 'step' | 'agent' | 'clean-up';
}

export function predictWorkflowPods(workflow: Workflow, { pods }: AdapterContext): WorkflowPods[] {
  const having = (keys: readonly string[]): WorkflowTemplate[] =>
    workflow.templates.filter(({ field }) => keys.some((key) => field.get(key).exists));
  const steps = having(POD_TYPES);
  const keyOf = ({ field }: WorkflowTemplate): unknown =>
    steps.length > MOST_STEP_GROUPS ? JSON.stringify(field.get('metadata', 'labels').json()) : field;
  const all = Array.from(groupBy(steps, keyOf).values(), (templates): WorkflowPods => {
    return { group: pods(draftStepPods(workflow, templates)), templates, type: 'step' };
  });
  if (workflow.unresolved.length > 0) {
    const draft = { ...draftCommonPods(workflow, listPodMetadata(workflow), []), role: 'steps', partlyUnknown: true };
    all.push({ group: pods(draft), templates: [], type: 'step' });
  }
  const requests = having(['http', 'plugin']);
  if (requests.length > 0)
    all.push({
      group: pods(draftHelperPods(workflow, 'agent', listPodMetadata(workflow))),
      templates: requests,
      type: 'agent',
    });
  const collected = steps.filter((template) => listCollectedArtifacts(workflow, template).length > 0);
  if (collected.length > 0) {
    const metadata = workflow.specs.map((spec) => spec.get('artifactGC', 'podMetadata')).reverse();
    all.push({
      group: pods(draftHelperPods(workflow, 'artifact-gc', metadata)),
      templates: collected,
      type: 'clean-up',
    });
  }
  return all;
}

/** The outputs of a template that Argo deletes again, with a pod of its own. */
export function listCollectedArtifacts(workflow: Workflow, { field }: WorkflowTemplate): Field[] {
  const usual = findWorkflowSetting(workflow, 'artifactGC', 'strategy')?.text();
  return field
    .get('outputs', 'artifacts')
    .items()
    .filter((artifact) => (artifact.get('artifactGC', 'strategy').text() ?? usual ?? 'Never').startsWith('On'));
}

export function isTemplate({ kind }: Resource): boolean {
  return kind.endsWith('Template');
}

/** The `podMetadata` of each spec, the strongest last. */
function listPodMetadata({ specs }: Workflow): Field[] {
  return specs.map((spec) => spec.get('podMetadata')).reverse();
}

function draftStepPods(workflow: Workflow, templates: readonly [WorkflowTemplate, ...WorkflowTemplate[]]): PodDraft {
  const [{ name, field }] = templates;
  const defaults = findWorkflowSetting(workflow, 'templateDefaults', 'metadata');
  const own = [...(defaults ? [defaults] : []), field.get('metadata')];
  const draft = draftCommonPods(
    workflow,
    listPodMetadata(workflow),
    templates.map((template) => template.field),
  );
  const labels = own.flatMap(listLabelsIn);
  return {
    ...draft,
    role: name,
    overrides: [...(draft.overrides ?? []), ...labels],
    annotations: [...(draft.annotations ?? []), ...own.map((metadata) => metadata.get('annotations'))],
    identity: { ...draft.identity, role: toLabelMap(labels.filter(({ key, value }) => isLiteral(key + value))) },
    replicated: !field.get('daemon').exists,
  };
}

function draftHelperPods(workflow: Workflow, component: string, metadata: readonly Field[]): PodDraft {
  const draft = draftCommonPods(workflow, metadata, []);
  return {
    ...draft,
    role: component,
    defaults: [...(draft.defaults ?? []), ...makeAddedLabels(ARGO.name, { [COMPONENT]: component })],
    identity: { ...draft.identity, role: { [COMPONENT]: component } },
    replicated: false,
  };
}

/** What all pods of a workflow share. They lack `runsToCompletion`, since Argo itself ends even injected sidecars. */
function draftCommonPods(workflow: Workflow, metadata: readonly Field[], templates: readonly Field[]): PodDraft {
  const { resource } = workflow;
  const owner = { [WORKFLOW_LABEL]: getRunName(resource) };
  const settings = POD_SETTINGS.map((key) => {
    const own = templates.map((template) => template.get(key)).find(({ exists }) => exists);
    return [key, own ?? findWorkflowSetting(workflow, key)] as const;
  });
  const containers = templates.flatMap((template) => [
    template.get('container'),
    template.get('script'),
    ...template.get('containerSet', 'containers').items(),
    ...template.get('sidecars').items(),
  ]);
  const initContainers = templates.flatMap((template) => template.get('initContainers').items());
  return {
    template: composeField(
      { spec: { ...Object.fromEntries(settings), containers, initContainers } },
      getNameSpan(resource),
    ),
    defaults: [
      ...makeAddedLabels(ARGO.name, { ...owner, 'workflows.argoproj.io/completed': 'false' }),
      ...OCCASIONAL_LABELS,
    ],
    overrides: metadata.flatMap(listLabelsIn),
    // The steps of a mere library of templates get the labels of whichever workflow calls them.
    partlyUnknown: isTemplate(resource) && !findWorkflowSetting(workflow, 'entrypoint'),
    labelsAt: metadata.at(-1)?.get('labels'),
    annotations: metadata.map((each) => each.get('annotations')),
    parents: { 'the Workflow': listLabelsOfRuns(resource) },
    identity: { owner },
    replicated: true,
    hypothetical: isTemplate(resource),
    namespace: resource.namespace || ANY,
  };
}

/** The labels of the Workflows that are made from a resource. */
function listLabelsOfRuns(resource: Resource): Field[] {
  const key = ORIGIN_LABELS[resource.kind];
  const origin = composeField(key === undefined ? {} : { [key]: resource.name }, getNameSpan(resource));
  return [
    origin,
    ...[getSpec(resource), resource.root.get('spec')].map((spec) => spec.get('workflowMetadata', 'labels')),
  ];
}

function getRunName(resource: Resource): string {
  if (isTemplate(resource)) return makePlaceholder('Workflow');
  return resource.kind === 'CronWorkflow' ? `${resource.name}-${TIME}` : resource.name;
}

/**
 * The labels in some metadata, with placeholders for Argo's expressions, which are plain text in the output of Helm.
 */
function listLabelsIn(metadata: Field): Label[] {
  return readLabels(metadata.get('labels')).map((label) =>
    isLiteral(label.value) ? { ...label, value: label.value.replace(/\{\{.*?\}\}/g, makePlaceholder) } : label,
  );
}

/** Argo Workflows needs code rather than a description, because its pods follow from references between templates. */
import type { Doubt } from '../../manifests/doubt';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import type { ObjectName, Objects } from '../../model/objects';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { predictUrlFlows } from '../../traffic/calls/flows';
import { defineFamilies } from '../described/family';
import type { Adapter, System } from '../system';
import { predictArtifactFlows } from './artifacts';
import { predictDaemonFlows } from './daemons';
import { listCreatedObjects, listCreatingTemplates, listDocumentsIn } from './manifests';
import { isTemplate, predictWorkflowPods, WORKFLOW_LABEL, type WorkflowPods } from './pods';
import { predictStepFlows } from './programs';
import {
  ARGO,
  ARGO_GROUP,
  getNameIn,
  getSpec,
  isWorkflow,
  listCallsIn,
  readWorkflow,
  withInlined,
  WORKFLOW_TYPES,
  type Workflow,
} from './workflow';

const REPORTING = {
  reason: 'The executor in every pod of a workflow reports its result to the API server.',
  consequence: 'no step completes',
};

const predictWorkflow: Adapter = (resource, context) => {
  if (isTemplate(resource) && runsThroughOthers(resource, context.objects)) return { doubts: doubtManifests(resource) };
  const workflow = readWorkflow(resource, context.objects);
  const all = predictWorkflowPods(workflow, context);
  return {
    // Policies live in a namespace, so none can be generated for a cluster-wide template.
    isJob: resource.namespace !== '' && all.length > 0,
    pods: all.map(({ group }) => group),
    doubts: [...doubtReferences(workflow), ...doubtManifests(resource)],
    flows: (model) => [
      ...all.flatMap((pods) => predictFlows(workflow, pods, model)),
      ...predictDaemonFlows(workflow, all),
    ],
  };
};

export const argo: System = {
  ...ARGO,
  kinds: {
    ...Object.fromEntries(WORKFLOW_TYPES.map((type) => [type, predictWorkflow])),
    [`WorkflowEventBinding.${ARGO_GROUP}`]: () => ({}),
  },
  apis: Object.fromEntries(
    WORKFLOW_TYPES.map((type) => [type, { versions: ['v1alpha1'], isClusterScoped: type.startsWith('Cluster') }]),
  ),
  jobTypes: WORKFLOW_TYPES,
  expand: listCreatedObjects,
  uses: (resource) => (isWorkflow(resource) ? listTemplatesUsedBy(resource) : undefined),
  families: defineFamilies(
    ARGO,
    {
      kind: `Workflow.${ARGO_GROUP}`,
      labels: { [WORKFLOW_LABEL]: '$(name)' },
      pods: { step: {} },
      flows: [{ from: 'step', to: 'api-server', ...REPORTING }],
    },
    { noun: 'Argo workflow', alsoFor: WORKFLOW_TYPES.slice(1) },
  ),
};

function predictFlows(workflow: Workflow, pods: WorkflowPods, model: Model): Flow[] {
  const { resource } = workflow;
  const { group, templates, type } = pods;
  // No file shows that a workflow template is ever run, so its needs are only warnings.
  const need: Omit<Need, 'kind'> = { ...REPORTING, severity: isTemplate(resource) ? 'warning' : 'error' };
  const urls = templates.map(({ field }) => field.get('http', 'url'));
  return [
    predictApiServerFlow(group, need, getNameSpan(resource), model),
    ...(type === 'agent'
      ? urls.flatMap((url) => predictUrlFlows(group, url.text() ?? '', url, model))
      : predictArtifactFlows(workflow, pods, model)),
    ...(type === 'step' ? predictStepFlows(workflow, pods, model) : []),
  ];
}

function listTemplatesUsedBy(resource: Resource): ObjectName[] {
  const spec = getSpec(resource);
  const calls = [
    ...spec.get('hooks').entries(),
    ...spec.get('templates').items().flatMap(withInlined).flatMap(listCallsIn),
  ];
  return [spec.get('workflowTemplateRef'), ...calls.map((call) => call.get('templateRef'))]
    .filter(({ exists }) => exists)
    .map((reference) => getNameIn(reference, resource));
}

/**
 * Whether a template only runs through other workflows. Its pods are then predicted with the labels of each of them.
 */
function runsThroughOthers(template: Resource, objects: Objects): boolean {
  const users = objects.listUsers(template).filter((user) => user !== template);
  if (!getSpec(template).get('entrypoint').exists) return users.length > 0;
  return users.some((user) => getSpec(user).get('workflowTemplateRef', 'name').text() === template.name);
}

function doubtReferences({ resource, unresolved }: Workflow): Doubt[] {
  return unresolved.map((reference) => {
    const { kind, name } = getNameIn(reference, resource);
    return {
      cause: `${describeResource(resource)} runs steps from ${kind} "${name}", which the workspace does not show.`,
      remedy: 'Add the manifest of that template.',
      at: reference.span,
    };
  });
}

function doubtManifests(resource: Resource): Doubt[] {
  return listCreatingTemplates(resource)
    .filter((each) => !listDocumentsIn(each.get('manifest')).some(({ root }) => root?.kind === 'map'))
    .map((each) => ({
      cause: `${describeResource(resource)} creates an object whose manifest is only known when it runs.`,
      remedy: 'Write the object under "manifest", or keep a copy of it in the workspace.',
      at: each.span,
    }));
}

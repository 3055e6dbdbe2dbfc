/** Argo Workflows is code, because its pods follow from references between templates. */
import type { Doubt } from '../../manifests/doubt';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import type { ObjectName, Objects } from '../../model/objects';
import { apiServerFlow } from '../../traffic/accounts/api-server';
import { urlFlows } from '../../traffic/calls/flows';
import { describedFamilies } from '../described/family';
import type { Adapter, System } from '../system';
import { artifactFlows } from './artifacts';
import { daemonFlows } from './daemons';
import { createdObjects, creatingTemplates, documentsIn } from './manifests';
import { isTemplate, WORKFLOW_LABEL, workflowPods, type WorkflowPods } from './pods';
import { stepFlows } from './programs';
import {
  ARGO,
  callsIn,
  GROUP,
  isWorkflow,
  nameIn,
  readWorkflow,
  specOf,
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
  const all = workflowPods(workflow, context);
  return {
    // Policies live in a namespace, so none can be generated for a cluster-wide template.
    isJob: resource.namespace !== '' && all.length > 0,
    pods: all.map(({ group }) => group),
    doubts: [...doubtReferences(workflow), ...doubtManifests(resource)],
    flows: (model) => [...all.flatMap((pods) => flowsOf(workflow, pods, model)), ...daemonFlows(workflow, all)],
  };
};

export const argo: System = {
  ...ARGO,
  kinds: {
    ...Object.fromEntries(WORKFLOW_TYPES.map((type) => [type, predictWorkflow])),
    [`WorkflowEventBinding.${GROUP}`]: () => ({}),
  },
  apis: Object.fromEntries(
    WORKFLOW_TYPES.map((type) => [type, { versions: ['v1alpha1'], isClusterScoped: type.startsWith('Cluster') }]),
  ),
  jobTypes: WORKFLOW_TYPES,
  expand: createdObjects,
  uses: (resource) => (isWorkflow(resource) ? templatesUsedBy(resource) : undefined),
  families: describedFamilies(
    ARGO,
    {
      kind: `Workflow.${GROUP}`,
      labels: { [WORKFLOW_LABEL]: '$(name)' },
      pods: { step: {} },
      flows: [{ from: 'step', to: 'api-server', ...REPORTING }],
    },
    { noun: 'Argo workflow', alsoFor: WORKFLOW_TYPES.slice(1) },
  ),
};

function flowsOf(workflow: Workflow, pods: WorkflowPods, model: Model): Flow[] {
  const { resource } = workflow;
  const { group, templates, type } = pods;
  // No file shows that a template is ever run.
  const need: Omit<Need, 'kind'> = { ...REPORTING, severity: isTemplate(resource) ? 'warning' : 'error' };
  const urls = templates.map(({ field }) => field.get('http', 'url'));
  return [
    apiServerFlow(group, need, nameSpan(resource), model),
    ...(type === 'agent'
      ? urls.flatMap((url) => urlFlows(group, url.text() ?? '', url, model))
      : artifactFlows(workflow, pods, model)),
    ...(type === 'step' ? stepFlows(workflow, pods, model) : []),
  ];
}

function templatesUsedBy(resource: Resource): ObjectName[] {
  const spec = specOf(resource);
  const calls = [
    ...spec.get('hooks').entries(),
    ...spec.get('templates').items().flatMap(withInlined).flatMap(callsIn),
  ];
  return [spec.get('workflowTemplateRef'), ...calls.map((call) => call.get('templateRef'))]
    .filter(({ exists }) => exists)
    .map((reference) => nameIn(reference, resource));
}

/** The pods of such a template are predicted with the labels of each workflow that uses it. */
function runsThroughOthers(template: Resource, objects: Objects): boolean {
  const users = objects.usersOf(template).filter((user) => user !== template);
  if (!specOf(template).get('entrypoint').exists) return users.length > 0;
  return users.some((user) => specOf(user).get('workflowTemplateRef', 'name').text() === template.name);
}

function doubtReferences({ resource, unresolved }: Workflow): Doubt[] {
  return unresolved.map((reference) => {
    const { kind, name } = nameIn(reference, resource);
    return {
      cause: `${describeResource(resource)} runs steps from ${kind} "${name}", which the workspace does not show.`,
      remedy: 'Add the manifest of that template.',
      at: reference.span,
    };
  });
}

function doubtManifests(resource: Resource): Doubt[] {
  return creatingTemplates(resource)
    .filter((each) => !documentsIn(each.get('manifest')).some(({ root }) => root?.kind === 'map'))
    .map((each) => ({
      cause: `${describeResource(resource)} creates an object whose manifest is only known when it runs.`,
      remedy: 'Write the object under "manifest", or keep a copy of it in the workspace.',
      at: each.span,
    }));
}

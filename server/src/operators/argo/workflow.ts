/** Finds the specs that a workflow runs with, and the templates that it can reach. */
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field, Step } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { getType, type Resource } from '../../manifests/resource';
import { findFlag, readCommandLine } from '../../model/containers';
import type { ObjectName, Objects } from '../../model/objects';
import { uniqueBy } from '../../util/collections';

export const ARGO_GROUP = 'argoproj.io';
export const ARGO = {
  id: 'argo',
  name: 'Argo Workflows',
  // The image also matches the Argo server, which needs the API server as much as the controller does.
  operator: { image: /argoproj\/(workflow-controller|argocli)([:@]|$)/, labels: { app: 'workflow-controller' } },
};

export const WORKFLOW_TYPES = ['Workflow', 'CronWorkflow', 'WorkflowTemplate', 'ClusterWorkflowTemplate'].map(
  (kind) => `${kind}.${ARGO_GROUP}`,
);

export interface Workflow {
  readonly resource: Resource;
  /** The workflow's own spec, that of its `workflowTemplateRef` and the controller's defaults, the strongest first. */
  readonly specs: readonly Field[];
  /** The workflow's own templates, and those that they lead to. */
  readonly templates: readonly WorkflowTemplate[];
  /** The references to templates that the workspace does not hold. */
  readonly unresolved: readonly Field[];
  /** The template that a step, a task or a hook calls. */
  readonly calledBy: (call: Field) => WorkflowTemplate | undefined;
}

export interface WorkflowTemplate {
  readonly name: string;
  readonly field: Field;
}

/** The templates that a plain name can refer to. */
interface Library {
  readonly prefix: string;
  readonly templates: readonly Field[];
}

export function isWorkflow(resource: Resource): boolean {
  return resource.group === ARGO_GROUP && WORKFLOW_TYPES.includes(getType(resource));
}

export function getSpec({ kind, root }: Resource): Field {
  return kind === 'CronWorkflow' ? root.get('spec', 'workflowSpec') : root.get('spec');
}

export function readWorkflow(resource: Resource, objects: Objects): Workflow {
  const unresolved: Field[] = [];
  const resolve = (reference: Field): Resource | undefined => {
    const { kind, namespace, name } = getNameIn(reference, resource);
    const found = objects.resolve(resource, `${kind}.${ARGO_GROUP}`, namespace, name);
    if (!found) unresolved.push(reference);
    return found;
  };
  const own = getSpec(resource);
  const base = own.get('workflowTemplateRef').exists ? resolve(own.get('workflowTemplateRef')) : undefined;
  const defaults = findControllerSetting(resource, 'workflowDefaults', objects)?.get('spec');
  const specs = [own, base && getSpec(base), defaults].filter((spec) => spec !== undefined);
  const written = specs.flatMap((spec) => spec.get('templates').items());

  const found = new Map<Node | undefined, WorkflowTemplate & { readonly library: Library }>();
  const called = new Map<Node | undefined, WorkflowTemplate>();
  const add = (
    field: Field,
    library: Library,
    name = library.prefix + (field.get('name').text() ?? field.key),
  ): WorkflowTemplate => {
    const template = found.get(field.node) ?? { name, field, library };
    found.set(field.node, template);
    return template;
  };
  const follow = (call: Field, library: Library, caller: string): WorkflowTemplate | undefined => {
    if (call.get('inline').exists)
      return add(call.get('inline'), library, `${caller}.${call.get('name').text() ?? call.key}`);
    const reference = call.get('templateRef');
    const source = reference.exists ? resolve(reference) : undefined;
    if (reference.exists && !source) return undefined;
    const from = source ? { prefix: `${source.name}.`, templates: getSpec(source).get('templates').items() } : library;
    const name = (source ? reference : call).get('template').text() ?? call.text();
    const field = from.templates.find((each) => each.get('name').text() === name);
    if (!field && source) unresolved.push(reference);
    return field && add(field, from);
  };

  const library = {
    prefix: '',
    templates: uniqueBy(written, (template) => template.get('name').text() ?? template.path),
  };
  for (const field of library.templates) add(field, library);
  for (const hook of specs.flatMap((spec) => spec.get('hooks').entries())) follow(hook, library, 'hooks');
  // The iteration also visits the templates that it adds.
  for (const { field, library: scope, name } of found.values()) {
    for (const call of listCallsIn(field)) {
      const template = follow(call, scope, name);
      if (template) called.set(call.node, template);
    }
  }
  return { resource, specs, templates: [...found.values()], unresolved, calledBy: (call) => called.get(call.node) };
}

/** The steps or tasks of a template, with their hooks and exit handlers. */
export function listCallsIn(template: Field): Field[] {
  const steps = template
    .get('steps')
    .items()
    .flatMap((parallel) => parallel.items());
  return [...steps, ...template.get('dag', 'tasks').items()].flatMap((call) => [
    call,
    ...call.get('hooks').entries(),
    ...(call.get('onExit').exists ? [call.get('onExit')] : []),
  ]);
}

/** A template that is written in a resource, with those that are written inside its steps. */
export function withInlined(template: Field): Field[] {
  const inlined = listCallsIn(template).map((call) => call.get('inline'));
  return [template, ...inlined.filter(({ exists }) => exists).flatMap(withInlined)];
}

/** The object that a `workflowTemplateRef` or a `templateRef` names. */
export function getNameIn(reference: Field, { namespace }: Resource): ObjectName {
  const name = reference.get('name').text() ?? '';
  return reference.get('clusterScope').boolean() === true
    ? { kind: 'ClusterWorkflowTemplate', namespace: '', name }
    : { kind: 'WorkflowTemplate', namespace, name };
}

/** A field from the strongest of the workflow's specs that sets it. */
export function findWorkflowSetting({ specs }: Workflow, ...path: readonly Step[]): Field | undefined {
  return specs.map((spec) => spec.get(...path)).find(({ exists }) => exists);
}

/** A setting from the controller's ConfigMap, which holds each under its own key, or all of them under `config`. */
export function findControllerSetting(from: Resource, key: string, objects: Objects): Field | undefined {
  const controllers = objects.listOperators(ARGO.id, from).map(({ namespace, root }) => {
    const words = root.get('spec', 'template', 'spec', 'containers').items().flatMap(readCommandLine);
    return { namespace, name: findFlag(words, 'configmap')?.value };
  });
  for (const { namespace, name } of [...controllers, { namespace: 'argo', name: undefined }]) {
    const data = objects
      .resolve(from, 'ConfigMap', namespace, name ?? 'workflow-controller-configmap')
      ?.root.get('data');
    const setting =
      data &&
      [parseEmbeddedYaml(data.get(key)), parseEmbeddedYaml(data.get('config')).get(key)].find(({ exists }) => exists);
    if (setting) return setting;
  }
  return undefined;
}

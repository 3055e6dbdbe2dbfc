import { Labels, makeAddedLabels, makeOptionalLabels } from '../kubernetes/labels';
import { ANY } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import type { Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import { makeConfiguredPods, makeStandIn } from '../model/platform';
import type { SystemIdentity } from './system';

/** Caches the stand-in for each operator, since the flows of every job hold on to it. */
const USUAL_PODS = new WeakMap<SystemIdentity, Pods>();

/** Whether a resource is the workload that runs a system's operator. */
export function runsOperator({ operator }: SystemIdentity, resource: Resource): boolean {
  if (!operator || resource.group !== 'apps') return false;
  const template = resource.root.get('spec', 'template');
  const labels = Object.entries(operator.labels ?? {});
  if (labels.length > 0 && labels.every(([key, value]) => template.get('metadata', 'labels', key).text() === value)) {
    return true;
  }
  const containers = template.get('spec', 'containers').items();
  return containers.some((container) => operator.image.test(container.get('image').text() ?? ''));
}

/** The operator's pods: those in the workspace, else as configured, else its well-known labels in any namespace. */
export function listOperatorPods(system: SystemIdentity, from: Resource | undefined, model: Model): Pods[] {
  const found = model.objects.listOperators(system.id, from).flatMap((operator) => model.listPods(operator));
  if (found.length > 0) return found;
  const usual = getUsualOperatorPods(system);
  const configured = model.config.peers?.operators?.[system.id];
  if (configured?.labels)
    return [{ ...makeConfiguredPods(configured, ANY, usual.id), installation: usual.installation }];
  return [configured?.namespace === undefined ? usual : { ...usual, namespace: configured.namespace }];
}

export function getUsualOperatorPods(system: SystemIdentity): Pods {
  const usual = USUAL_PODS.get(system) ?? imagineOperator(system);
  USUAL_PODS.set(system, usual);
  return usual;
}

function imagineOperator({ id, name, operator }: SystemIdentity): Pods {
  const labels = Labels.NONE.with(
    makeOptionalLabels(name, operator?.sometimes ?? {}),
    makeAddedLabels(name, operator?.labels ?? {}),
  );
  const installation = { system: id, name, namespaces: operator?.namespaces ?? [] };
  return { ...makeStandIn(`the ${name} operator`, ANY, labels), installation };
}

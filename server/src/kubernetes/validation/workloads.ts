/** Checks the labels and selectors of pods and workloads. JobNet leaves their other fields alone. */
import type { Field } from '../../manifests/field';
import { labels, selector } from './labels';
import { rejectField, type Check, type Problem } from './problem';
import { isEmpty } from './shapes';

/** Checks the named fields of a map, and leaves the others alone. */
export function within(fields: Readonly<Record<string, Check>>): Check {
  const checks = Object.entries(fields);
  return (field, problems) => {
    for (const [name, check] of checks) {
      const child = field.get(name);
      if (child.exists) check(child, problems);
    }
  };
}

function each(check: Check): Check {
  return (list, problems) => {
    for (const item of list.items()) check(item, problems);
  };
}

const affinityTerm = within({ labelSelector: selector, namespaceSelector: selector });
const podAffinity = within({
  requiredDuringSchedulingIgnoredDuringExecution: each(affinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(within({ podAffinityTerm: affinityTerm })),
});

export const podSpec = within({
  nodeSelector: labels,
  affinity: within({ podAffinity, podAntiAffinity: podAffinity }),
  topologySpreadConstraints: each(within({ labelSelector: selector })),
});

export const metadata = within({ labels });
export const template = within({ metadata, spec: podSpec });
export const jobSpec = within({ selector, template });
export const controllerSpec = within({ selector: controllerSelector, template });

/** Checks every pod template below a field. Custom resources keep them at many depths, but always under `template`. */
export function embeddedTemplates(field: Field, problems: Problem[]): void {
  for (const child of field.node?.kind === 'list' ? field.items() : field.entries()) {
    if (child.step === 'template') template(child, problems);
    if (child.node?.kind !== 'scalar' && !/containers$|^volumes$/i.test(child.key)) embeddedTemplates(child, problems);
  }
}

function controllerSelector(field: Field, problems: Problem[]): void {
  const before = problems.length;
  selector(field, problems);
  const isBlank = (part: Field): boolean => isEmpty(part) || (part.node?.kind === 'map' && !part.node.entries[0]);
  if (problems.length === before && field.node?.kind === 'map' && field.entries().every(isBlank)) {
    problems.push(rejectField(field, 'the selector of a workload must not be empty'));
  }
}

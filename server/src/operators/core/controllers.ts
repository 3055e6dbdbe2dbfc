import { nameSpan } from '../../manifests/resource';
import { commandLineOf, findFlag, isSwitchedOn } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { apiServerFlow } from './needs';

const NEED = {
  severity: 'error',
  reason: 'The controller watches and changes objects through the API server.',
  consequence: 'it reconciles nothing',
} as const;

/** A known operator needs the API server, and so does anything that elects a leader through it. */
export function controllerFlows(group: PodGroup, model: Model): Flow[] {
  if (group.role !== undefined) return [];
  if (model.objects.isOperator(group.resource)) return [apiServerFlow(group, NEED, nameSpan(group.resource), model)];
  const words = group.containers.flatMap(commandLineOf);
  const flag = findFlag(words, 'leader-elect') ?? findFlag(words, 'enable-leader-election');
  return flag && isSwitchedOn(flag) === 'yes' ? [apiServerFlow(group, NEED, flag.field.span, model)] : [];
}

import type { Resource } from '../../manifests/resource';
import type { Model } from '../../model/model';
import type { Outline } from './outline';

/** The cursor, in a Kubernetes object as it reads at this moment. */
export interface Site extends Outline {
  readonly resource: Resource;
  readonly model: Model;
}

/** A key or a value that may stand at the cursor. */
export interface Suggestion {
  readonly kind: 'key' | 'value';
  readonly value: string | number;
  readonly detail: string;
  /** Within a text, what is inserted if that is more than the value. */
  readonly text?: string;
}

/** Whether the last steps to a field are these. `#` stands for any index. */
export function endsWith(field: Site['field'] | undefined, ...steps: readonly string[]): boolean {
  const last = steps.at(-1);
  if (last === undefined) return true;
  const isSame = last === '#' ? typeof field?.step === 'number' : field?.step === last;
  return isSame && endsWith(field?.parent, ...steps.slice(0, -1));
}

import { set, type Edit } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';

export function annotationOf({ annotations }: PodGroup, key: string): Field | undefined {
  return annotations.map((map) => map.get(key)).findLast(({ exists }) => exists);
}

/** No edit for pods that users cannot label, since they cannot annotate them either. */
export function annotate(group: PodGroup, key: string, value: string): Edit[] {
  const field = annotationOf(group, key) ?? group.annotations.at(-1)?.get(key);
  return field && group.labelsAt ? [set(field, value)] : [];
}

import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import type { BuildFailure } from '../failure';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const FIELDS: Record<Node['kind'], string> = {
  scalar: 'apiVersion kind namespace namePrefix nameSuffix',
  map: 'metadata openapi commonLabels commonAnnotations generatorOptions helmGlobals sortOptions',
  list:
    'resources bases components crds configurations labels patches patchesStrategicMerge patchesJson6902 images ' +
    'imageTags replacements replicas vars configMapGenerator secretGenerator helmCharts helmChartInflationGenerator ' +
    'generators transformers validators buildMetadata',
};
const SHAPES = { scalar: 'text', map: 'a map', list: 'a list' };
const KINDS = new Map(
  (['scalar', 'map', 'list'] as const).flatMap((kind) =>
    FIELDS[kind].split(' ').map((name) => [name.toLowerCase(), kind] as const),
  ),
);

export function isKustomization(path: string): boolean {
  return KUSTOMIZATION_NAMES.includes(posix.basename(path));
}

/** A setting of a kustomization. Kustomize matches these keys without regard to case. */
export function readSetting(field: Field, name: string): Field {
  return field.entries().find(({ key }) => key.toLowerCase() === name.toLowerCase()) ?? field.get(name);
}

/** The items of several lists of settings, one after the other. */
export function readSettingItems(field: Field, ...names: readonly string[]): Field[] {
  return names.flatMap((name) => readSetting(field, name).items());
}

/** Failures for the fields that Kustomize would refuse. The build skips those fields, and must say so. */
export function listMalformedFields(kustomization: Field): BuildFailure[] {
  if (kustomization.node?.kind !== 'map')
    return [{ at: kustomization.span, cause: 'a kustomization must be a map', kind: 'failed' }];
  return kustomization.entries().flatMap((field): BuildFailure[] => {
    const kind = KINDS.get(field.key.toLowerCase());
    if (!kind)
      return [{ at: field.keySpan, cause: `"${field.key}" is not a field of a kustomization`, kind: 'failed' }];
    const fits = !field.exists || field.node?.kind === kind;
    return fits ? [] : [{ at: field.keySpan, cause: `"${field.key}" must be ${SHAPES[kind]}`, kind: 'failed' }];
  });
}

export function isRemote(reference: string): boolean {
  return /^(git::|[\w+]+:\/\/|[\w.-]+@[\w.-]+[:/]|(github\.com|gitlab\.com|bitbucket\.org)[:/])|\?(ref|version)=/i.test(
    reference,
  );
}

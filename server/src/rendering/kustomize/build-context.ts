import type { Field } from '../../manifests/field';
import type { Inputs } from '../inputs';
import type { BuildObject } from './objects';

/** What a kustomization has gathered so far. A component works on that of the kustomization that names it. */
export interface GatheredObjects {
  objects: BuildObject[];
  readonly configurations: Set<Field>;
  /** By name: the object that each entry of `vars` reads from, once the build has given it its last name. */
  readonly vars: Map<string, { readonly object: BuildObject; readonly path: Field }>;
}

/** What the steps of one kustomization work with. */
export interface BuildContext {
  readonly folder: string;
  /** The `namespace` of this kustomization, or else of the nearest one that builds on it. */
  readonly namespace: string | undefined;
  readonly gathered: GatheredObjects;
  readonly inputs: Inputs;
}

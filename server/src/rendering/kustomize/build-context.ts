import type { Field } from '../../manifests/field';
import type { Inputs } from '../inputs';
import type { BuildObject } from './objects';

/** What a kustomization has gathered so far. A component works on what the kustomization that names it has gathered. */
export interface GatheredObjects {
  objects: BuildObject[];
  readonly configurations: Set<Field>;
  /** The source of each entry of `vars`, by name. It is read only once the object has its final name. */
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

import { getType, type Resource } from '../manifests/resource';
import { application } from './argo/application';
import { applicationSet } from './argo/sets/application-set';
import type { Deployer } from './deployer';
import { helmRelease } from './flux/helm-release';
import { fluxInstance } from './flux/instance';
import { fluxKustomization } from './flux/kustomization';

/** The deployer of each type of entry point, by `Kind.group`. */
const DEPLOYERS = new Map<string, Deployer>(
  Object.entries({
    'Application.argoproj.io': application,
    'ApplicationSet.argoproj.io': applicationSet,
    'Kustomization.kustomize.toolkit.fluxcd.io': fluxKustomization,
    'HelmRelease.helm.toolkit.fluxcd.io': helmRelease,
    'FluxInstance.fluxcd.controlplane.io': fluxInstance,
  }),
);

export const ENTRY_POINT_TYPES: readonly string[] = [...DEPLOYERS.keys()];

/** A text that does not match holds no entry point, and so need not be parsed. */
export const ENTRY_POINT_SIGN = /fluxcd\.|argoproj\.io/;

/** The deployer for a resource. Undefined unless the resource is an entry point that was read whole. */
export function findDeployer(resource: Resource): Deployer | undefined {
  return resource.incomplete ? undefined : DEPLOYERS.get(getType(resource));
}

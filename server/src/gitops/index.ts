import { getType, type Resource } from '../manifests/resource';
import { application } from './argo/application';
import { applicationSet } from './argo/sets/application-set';
import type { Deployer } from './deployer';
import { helmRelease } from './flux/helm-release';
import { fluxInstance } from './flux/instance';
import { fluxKustomization } from './flux/kustomization';

/** By `Kind.group`. */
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

/** A text without this holds no entry point, and need not be parsed to tell. */
export const ENTRY_POINT_SIGN = /fluxcd\.|argoproj\.io/;

/** Undefined unless the resource is an entry point. */
export function findDeployer(resource: Resource): Deployer | undefined {
  return resource.incomplete ? undefined : DEPLOYERS.get(getType(resource));
}

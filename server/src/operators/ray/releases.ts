/** What depends on the release of KubeRay. An operator whose release is not known is taken to be a current one. */
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { isBefore, type Version } from '../installation';
import type { KubeRayInstallation } from './operator';

/** The release that first reads each field. The schema of v1alpha1 has none of them. */
export const FIRST_RELEASES = {
  numOfHosts: [1, 1, 0],
  submissionMode: [1, 1, 0],
  excludeHeadPodFromServeSvc: [1, 3, 0],
  gcsFaultToleranceOptions: [1, 3, 0],
  labels: [1, 5, 0],
  authOptions: [1, 5, 1],
  enableK8sTokenAuth: [1, 6, 0],
  backend: [1, 7, 0],
  historyServerOptions: [1, 7, 0],
  networkPolicy: [1, 7, 0],
  tlsOptions: [1, 7, 0],
} as const satisfies Record<string, Version>;

const DEPLOYS_THROUGH_DASHBOARD: Version = [1, 1, 0];
const VALIDATES_NAMES: Version = [1, 4, 0];

/** A resource, with the operator that reads it. */
export interface ManagedResource {
  readonly resource: Resource;
  readonly operator: KubeRayInstallation | undefined;
}

/**
 * Reads a field that came after KubeRay 1.0. Undefined if it is absent, or if the API server or the operator drops it.
 */
export function findLaterField(
  { resource, operator }: ManagedResource,
  holder: Field | undefined,
  key: keyof typeof FIRST_RELEASES,
): Field | undefined {
  const field = holder?.get(key);
  const isRead = field?.exists && resource.version !== 'v1alpha1' && !isBefore(operator?.version, FIRST_RELEASES[key]);
  return isRead ? field : undefined;
}

/**
 * Whether this is a RayService under KubeRay 1.0, which manages it through the dashboard agent and checks every node.
 */
export function deploysThroughAgent({ resource, operator }: ManagedResource): boolean {
  return resource.kind === 'RayService' && isBefore(operator?.version, DEPLOYS_THROUGH_DASHBOARD);
}

export function shortensNames({ operator }: ManagedResource): boolean {
  return isBefore(operator?.version, VALIDATES_NAMES);
}

export function getServiceName(managed: ManagedResource, name: string): string {
  return shortensNames(managed) && isLiteral(name) ? name.slice(-50).replace(/^[^a-z]/i, 'r') : name;
}

export function fitLabelValue(value: string): string {
  return value.length > 63 && isLiteral(value) ? value.slice(-63).replace(/^[-.]/, 'r') : value;
}

/** Reads the cluster spec that all four kinds share. */
import { toTruth, type Truth } from '../../kubernetes/truth';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import type { Objects } from '../../model/objects';
import { findCodeFlareFor, type CodeFlare } from './codeflare';
import { findInstallationFor, type KubeRayInstallation } from './operator';
import { findLaterField } from './releases';
import { findOwnStartCommand, type RayStart } from './start-parameters';

export const CLUSTER_LABEL = 'ray.io/cluster';
export const NODE_TYPE_LABEL = 'ray.io/node-type';
export const GROUP_LABEL = 'ray.io/group';
export const SERVE_LABEL = 'ray.io/serve';

/** A cluster spec, with what surrounds it. */
export interface RayCluster {
  readonly resource: Resource;
  readonly spec: Field;
  /** The name that KubeRay gives the RayCluster. */
  readonly name: string;
  readonly head: NodeSpec;
  readonly workers: readonly NodeSpec[];
  readonly operator: KubeRayInstallation | undefined;
  readonly codeFlare: CodeFlare | undefined;
  readonly objects: Objects;
}

/** The head group or a worker group. */
export interface NodeSpec extends RayStart {
  readonly type: 'head' | 'worker';
  readonly groupName: string;
  /** The container that runs Ray, which is the first, whatever its name. */
  readonly container: Field;
}

export function readRayCluster(resource: Resource, spec: Field, name: string, objects: Objects): RayCluster {
  const node = (type: NodeSpec['type'], groupName: string, field: Field): NodeSpec => {
    const container = field.get('template', 'spec', 'containers', 0);
    return { type, groupName, field, container, ownCommand: findOwnStartCommand(resource, field, container) };
  };
  return {
    resource,
    spec,
    name,
    head: node('head', 'headgroup', spec.get('headGroupSpec')),
    workers: spec
      .get('workerGroupSpecs')
      .items()
      .map((group) => node('worker', group.get('groupName').text() ?? '', group)),
    operator: findInstallationFor(resource, objects),
    codeFlare: findCodeFlareFor(resource, objects),
    objects,
  };
}

export function getClusterAnnotation({ root }: Resource, key: string): Field {
  return root.get('metadata', 'annotations', key);
}

export function isRayService({ resource }: RayCluster): boolean {
  return resource.kind === 'RayService';
}

/** Whether KubeRay puts a Service in front of Ray Serve on all the nodes. */
export function hasServeService(cluster: RayCluster): boolean {
  return (
    isRayService(cluster) || getClusterAnnotation(cluster.resource, 'ray.io/enable-serve-service').text() === 'true'
  );
}

export function isMultiHost(cluster: RayCluster, { field }: NodeSpec): Truth {
  const hosts = findLaterField(cluster, field, 'numOfHosts')?.integer() ?? 1;
  return isUnknown(hosts) ? 'unknown' : toTruth(hosts > 1);
}

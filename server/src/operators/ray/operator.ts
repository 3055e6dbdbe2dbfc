/** The KubeRay operator, and the settings of it that change what a Ray resource becomes. */
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { ANY, isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { findFlag, readCommandLine } from '../../model/containers';
import { listMountedFiles, type Objects } from '../../model/objects';
import {
  findImageTag,
  isBefore,
  parseVersion,
  pickContainerRunning,
  readAlphaGate,
  type Version,
} from '../installation';

export const KUBERAY = {
  id: 'kuberay',
  name: 'KubeRay',
  operator: {
    image: /kuberay[/-]operator\b/,
    labels: { 'app.kubernetes.io/component': 'kuberay-operator' },
    sometimes: { 'app.kubernetes.io/name': ANY, 'app.kubernetes.io/instance': ANY },
    // `config/default` and a plain `helm install` use `default`. The docs and `config/default-with-webhooks` use
    // `ray-system`.
    namespaces: ['ray-system', 'default'],
  },
};

/** The first release of KubeRay that JobNet does not know. It may turn on a gate that is off by default today. */
const FIRST_UNREAD_VERSION: Version = [1, 8, 0];

/** The operator as the workspace installs it. */
export interface KubeRayInstallation {
  readonly container: Field;
  readonly version: Version | undefined;
  /** The operator's configuration file, if a ConfigMap in the workspace holds it. */
  readonly configuration: Field | undefined;
}

export function findInstallationFor(resource: Resource, objects: Objects): KubeRayInstallation | undefined {
  const [workload] = objects.listOperators(KUBERAY.id, resource);
  if (!workload) return undefined;
  const container = pickContainerRunning(workload, KUBERAY.operator.image);
  // The tag of an image that does not name Ray is the version of someone's own build.
  const tag = /(\b|kube)ray\b/.test(container.get('image').text() ?? '') ? findImageTag(container) : undefined;
  return { container, version: parseVersion(tag), configuration: findConfiguration(workload, objects) };
}

/**
 * The text that shows a feature gate to be off. Undefined if it is on or may be.
 * @param offBefore The first release in which the gate is on by default, or may be.
 */
export function findClosedGate(
  installation: KubeRayInstallation | undefined,
  gate: string,
  offBefore = FIRST_UNREAD_VERSION,
): Span | undefined {
  if (!installation) return undefined;
  const words = readCommandLine(installation.container);
  const isOpaque = words.map((word) => word.text() ?? '').some((text) => !isLiteral(text) || text.includes('$'));
  const mayBeOnByDefault = isOpaque || !isBefore(installation.version, offBefore);
  if (readAlphaGate(words, gate) ?? mayBeOnByDefault) return undefined;
  return (findFlag(words, 'feature-gates')?.field ?? installation.container.get('image')).span;
}

/** A setting that can be a flag or a key of the configuration file, which replaces the flags. */
export function findSetting(
  { container, configuration }: KubeRayInstallation,
  flag: string,
  key: string,
): string | undefined {
  if (configuration) return configuration.get(key).text();
  const value = findFlag(readCommandLine(container), flag)?.value;
  return value === '' ? 'true' : value;
}

function findConfiguration(workload: Resource, objects: Objects): Field | undefined {
  return listMountedFiles(workload.root.get('spec', 'template'), workload, objects)
    .map(parseEmbeddedYaml)
    .find((file) => file.get('apiVersion').text()?.startsWith('config.ray.io/'));
}

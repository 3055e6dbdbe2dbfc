/** The KubeRay operator, and the settings of it that change what a Ray resource becomes. */
import { embeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { ANY, isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { commandLineOf, findFlag } from '../../model/containers';
import { mountedFiles, type Objects } from '../../model/objects';
import { alphaGateIn, containerRunning, imageTag, isBefore, parseVersion, type Version } from '../installation';

export const KUBERAY = {
  id: 'kuberay',
  name: 'KubeRay',
  operator: {
    image: /kuberay[/-]operator\b/,
    labels: { 'app.kubernetes.io/component': 'kuberay-operator' },
    sometimes: { 'app.kubernetes.io/name': ANY, 'app.kubernetes.io/instance': ANY },
    // `config/default` and a plain `helm install` use `default`. The docs and `config/default-with-webhooks` use `ray-system`.
    namespaces: ['ray-system', 'default'],
  },
};

/** A later release may turn on a gate that is off by default today. */
const FIRST_UNREAD_VERSION: Version = [1, 8, 0];

/** The operator as the workspace installs it. */
export interface Installation {
  readonly container: Field;
  readonly version: Version | undefined;
  /** Its configuration file, if a ConfigMap in the workspace holds it. */
  readonly configuration: Field | undefined;
}

export function installationFor(resource: Resource, objects: Objects): Installation | undefined {
  const [workload] = objects.operatorsOf(KUBERAY.id, resource);
  if (!workload) return undefined;
  const container = containerRunning(workload, KUBERAY.operator.image);
  // The tag of an image that does not name Ray is the version of someone's own build.
  const tag = /(\b|kube)ray\b/.test(container.get('image').text() ?? '') ? imageTag(container) : undefined;
  return { container, version: parseVersion(tag), configuration: configurationOf(workload, objects) };
}

/**
 * The text that shows a gate to be off. Undefined if it is on or may be.
 * @param offBefore The first release in which it is on by default, or may be.
 */
export function closedGate(
  installation: Installation | undefined,
  gate: string,
  offBefore = FIRST_UNREAD_VERSION,
): Span | undefined {
  if (!installation) return undefined;
  const words = commandLineOf(installation.container);
  const isOpaque = words.map((word) => word.text() ?? '').some((text) => !isLiteral(text) || text.includes('$'));
  const mayBeOnByDefault = isOpaque || !isBefore(installation.version, offBefore);
  if (alphaGateIn(words, gate) ?? mayBeOnByDefault) return undefined;
  return (findFlag(words, 'feature-gates')?.field ?? installation.container.get('image')).span;
}

/** A setting that can be a flag or a key of the configuration file, which replaces the flags. */
export function settingOf({ container, configuration }: Installation, flag: string, key: string): string | undefined {
  if (configuration) return configuration.get(key).text();
  const value = findFlag(commandLineOf(container), flag)?.value;
  return value === '' ? 'true' : value;
}

function configurationOf(workload: Resource, objects: Objects): Field | undefined {
  return mountedFiles(workload.root.get('spec', 'template'), workload, objects)
    .map(embeddedYaml)
    .find((file) => file.get('apiVersion').text()?.startsWith('config.ray.io/'));
}

/** What `.jobnet.yaml` and Istio's own manifests say about the mesh as a whole. */
import { some, toTruth, type Truth } from '../../kubernetes/truth';
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { isLiteral, isPlaceholder } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { readEnvValue } from '../../model/containers';
import type { Objects } from '../../model/objects';
import { isDefined } from '../../util/collections';
import { findImageTag, isBefore, parseVersion, pickContainerRunning, type Version } from '../installation';

export const ISTIO = {
  id: 'istio',
  name: 'Istio',
  operator: {
    image: /(^|\/)istio(-[a-z]+)?\/(.*\/)?pilot([:@]|$)/,
    labels: { app: 'istiod' },
    namespaces: ['istio-system'],
  },
};

const CNI_IMAGE = /istio.*\/install-cni\b/;
/** The name of the injector's ConfigMap, to which a revision adds its own name. */
const INJECTOR = 'istio-sidecar-injector';
const HOLD = /holdApplicationUntilProxyStarts"?\s*:\s*"?([^\s",}]+)/;

/** The namespace where istiod runs, and where policies for the whole mesh are. */
export function getRootNamespace(from: Resource | undefined, objects: Objects): string {
  const [istiod] = objects.listOperators(ISTIO.id, from);
  return istiod?.namespace ?? objects.config.peers?.operators?.[ISTIO.id]?.namespace ?? 'istio-system';
}

/** Whether Istio is older than a version. False unless the workspace shows which one is installed. */
export function isOlderThan(version: Version, from: Resource, objects: Objects): boolean {
  const requested = listInstallRequests(from, objects).map((spec) => spec.get('tag').text());
  const installed = [...listIstiodContainers(from, objects).map(findImageTag), ...requested]
    .map(parseVersion)
    .filter(isDefined);
  return installed.length > 0 && installed.every((each) => isBefore(each, version));
}

/** Whether sidecars are native by default. From 1.27 that depends on the nodes' versions, which no manifest shows. */
export function isNativeByDefault(from: Resource, objects: Objects): Truth {
  const configured = objects.config.cluster?.istio?.nativeSidecars;
  if (configured !== undefined) return toTruth(configured === true);
  const variable = 'ENABLE_NATIVE_SIDECARS';
  const setting = [
    ...listIstiodContainers(from, objects).map((container) => readEnvValue(container, variable)),
    ...listInstallRequests(from, objects).flatMap((spec) => [
      spec.get('values', 'pilot', 'env', variable).text(),
      readEnvValue(spec.get('components', 'pilot', 'k8s'), variable),
    ]),
  ].find((value) => value !== undefined);
  if (setting === 'true' || setting === 'false') return toTruth(setting === 'true');
  return isOlderThan([1, 27, 0], from, objects) ? 'no' : 'unknown';
}

export function usesCni(from: Resource, objects: Objects): Truth {
  const configured = objects.config.cluster?.istio?.cni;
  if (configured !== undefined) return toTruth(configured);
  const requests = listInstallRequests(from, objects);
  if (objects.ofType('DaemonSet.apps').some(isCniAgent)) return 'yes';
  const isAsked = some(requests, asksForCni);
  if (isAsked !== 'no') return isAsked;
  // An installation that only adds gateways says nothing about the control plane.
  return requests.some((spec) => spec.get('profile').text() !== 'empty') ? 'no' : 'unknown';
}

export function holdsByDefault(from: Resource, objects: Objects): boolean {
  const meshConfig = objects
    .resolve(from, 'ConfigMap', getRootNamespace(from, objects), 'istio')
    ?.root.get('data', 'mesh');
  const texts = [meshConfig?.text(), ...listInstallRequests(from, objects).map((spec) => JSON.stringify(spec.json()))];
  return texts.some((text) => readHoldSetting(text ?? ''));
}

/** Whether the injector gives the containers that it adds a seccomp profile, or a template may have it do so. */
export function injectsSeccompProfile(from: Resource, objects: Objects): boolean {
  const injectors = objects
    .ofType('ConfigMap', getRootNamespace(from, objects))
    .filter((map) => map.name.startsWith(INJECTOR) && objects.areTogether(from, map))
    .map(({ root }) => parseEmbeddedYaml(root.get('data', 'values')));
  return [...injectors, ...listInstallRequests(from, objects).map((spec) => spec.get('values'))].some((values) => {
    const profile = values.get('global', 'proxy', 'seccompProfile');
    return profile.unknown !== undefined || (profile.get('type').text() ?? 'Unconfined') !== 'Unconfined';
  });
}

/** Reads `holdApplicationUntilProxyStarts` from YAML or JSON in a string. What a template fills in may turn it on. */
export function readHoldSetting(text: string): boolean | undefined {
  if (isPlaceholder(text.trim())) return true;
  const [, value] = HOLD.exec(text.replace(/^[ \t]*#.*$/gm, '')) ?? [];
  // In a block scalar, a variable stays as it was written.
  return value === undefined ? undefined : value === 'true' || !isLiteral(value) || value.startsWith('$');
}

function asksForCni(spec: Field): Truth {
  const profiles = [spec.get('profile'), spec.get('values', 'global', 'platform')];
  const switches = [spec.get('components', 'cni'), spec.get('values', 'pilot', 'cni'), spec.get('values', 'istio_cni')];
  if (profiles.some((profile) => /ambient|openshift/.test(profile.text() ?? ''))) return 'yes';
  return some(switches, (part) => toTruth(part.get('enabled').boolean() ?? false));
}

function isCniAgent(daemonSet: Resource): boolean {
  const image = pickContainerRunning(daemonSet, CNI_IMAGE).get('image').text() ?? '';
  return daemonSet.name === 'istio-cni-node' || CNI_IMAGE.test(image);
}

function listIstiodContainers(from: Resource, objects: Objects): Field[] {
  return objects.listOperators(ISTIO.id, from).map((istiod) => pickContainerRunning(istiod, ISTIO.operator.image));
}

function listInstallRequests(from: Resource, objects: Objects): Field[] {
  return objects
    .ofType('IstioOperator.install.istio.io')
    .filter((request) => objects.areTogether(from, request))
    .map(({ root }) => root.get('spec'));
}

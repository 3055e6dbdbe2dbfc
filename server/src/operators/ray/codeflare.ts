/** The CodeFlare operator, which adds policies, mutual TLS and a proxy to every Ray cluster, with no opt-in. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field, Unknown } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { HASH, isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { assumeIfUnknown } from '../../manifests/unknown';
import { findFlag, readCommandLine } from '../../model/containers';
import type { Listener } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { derivePolicy } from '../../policy/dialects';
import type { Policy } from '../../policy/policy';
import { sha256 } from '../../util/digest';
import { findImageTag, isBefore, parseVersion, pickContainerRunning, type Version } from '../installation';
import { KUBERAY } from './operator';

export const CODEFLARE = {
  id: 'codeflare',
  name: 'CodeFlare',
  operator: { image: /codeflare-operator\b/, guardedGroups: ['ray.io'] },
};

export const OAUTH_PROXY: Listener = {
  name: "the dashboard's OAuth proxy",
  port: 8443,
  purpose: 'client',
  runsCode: true,
  authenticated: true,
};

/** Earlier releases isolate the head without admitting its own workers on all ports. */
const FIRST_SOUND_VERSION: Version = [1, 4, 1];
const OPENSHIFT_NAMESPACES = ['opendatahub', 'redhat-ods-applications'];

export interface CodeFlare {
  readonly mutualTls: boolean | Unknown;
  readonly oauth: boolean | Unknown;
  readonly ingressDomain: string | undefined;
  readonly hasFaultyPolicy: boolean;
}

/** CodeFlare's settings. Undefined unless it is in the workspace or configured. The configuration has the last word. */
export function findCodeFlareFor(resource: Resource, objects: Objects): CodeFlare | undefined {
  const configured = objects.config.codeflare;
  const [workload] = objects.listOperators(CODEFLARE.id, resource);
  const isDeclared = configured ?? objects.config.peers?.operators?.[CODEFLARE.id];
  if (configured?.enabled === false || (!workload && !isDeclared)) return undefined;
  const container = workload && pickContainerRunning(workload, CODEFLARE.operator.image);
  const settings = workload && container && findSettings(workload, container, objects);
  return {
    mutualTls: configured?.mTLSEnabled ?? settings?.get('mTLSEnabled').boolean() ?? true,
    oauth: configured?.rayDashboardOAuthEnabled ?? settings?.get('rayDashboardOAuthEnabled').boolean() ?? true,
    ingressDomain: settings?.get('ingressDomain').text(),
    hasFaultyPolicy: isBefore(
      parseVersion(configured?.version ?? (container && findImageTag(container))),
      FIRST_SOUND_VERSION,
    ),
  };
}

/** The policies that CodeFlare creates. Their ports are fixed, wherever `rayStartParams` move the listeners. */
export function predictCodeFlarePolicies(
  resource: Resource,
  name: string,
  settings: CodeFlare,
  objects: Objects,
): Policy[] {
  const policy = (policyName: string, nodeType: string, ingress: readonly Json[]): Policy =>
    derivePolicy(resource, {
      name: policyName,
      createdBy: CODEFLARE.name,
      cause: resource.root.get('metadata', 'name'),
      spec: { podSelector: { matchLabels: { 'ray.io/cluster': name, 'ray.io/node-type': nodeType } }, ingress },
    });
  const neighbours = [{ podSelector: {} }];
  const operatorNamespaces = settings.hasFaultyPolicy ? OPENSHIFT_NAMESPACES : listKubeRayNamespaces(resource, objects);
  const operator = { podSelector: { matchLabels: KUBERAY.operator.labels }, ...makeNamespacePeer(operatorNamespaces) };
  const outsiders = [
    { from: [operator], ports: makeTcpPorts(8265, 10001) },
    { from: [makeNamespacePeer(['openshift-monitoring'])], ports: makeTcpPorts(8080) },
    {
      ports: assumeIfUnknown(settings.mutualTls, true)
        ? makeTcpPorts(OAUTH_PROXY.port, 10001)
        : makeTcpPorts(OAUTH_PROXY.port),
    },
  ];
  if (settings.hasFaultyPolicy) {
    return [policy(name, 'head', [{ from: neighbours, ports: makeTcpPorts(6379, 10001, 8080, 8265) }, ...outsiders])];
  }
  const within = { from: [{ podSelector: { matchLabels: { 'ray.io/cluster': name } } }] };
  return [
    policy(appendHash(`${name}-head`), 'head', [
      within,
      { from: neighbours, ports: makeTcpPorts(10001, 8265) },
      ...outsiders,
    ]),
    policy(appendHash(`${name}-workers`), 'worker', [within]),
  ];
}

function findSettings(workload: Resource, container: Field, objects: Objects): Field | undefined {
  const name = findFlag(readCommandLine(container), 'config')?.value ?? 'codeflare-operator-config';
  const [file] = objects.resolve(workload, 'ConfigMap', workload.namespace, name)?.root.get('data').entries() ?? [];
  return file && parseEmbeddedYaml(file).get('kuberay');
}

/** The namespaces where CodeFlare expects KubeRay. That depends on the platform, so if that is unknown, all count. */
function listKubeRayNamespaces(resource: Resource, objects: Objects): string[] {
  const stated = objects
    .ofType('DSCInitialization.dscinitialization.opendatahub.io')
    .flatMap(({ root }) => root.get('spec', 'applicationsNamespace').text() ?? []);
  if (stated.length > 0) return stated;
  const found =
    objects.listOperators(KUBERAY.id, resource)[0]?.namespace ??
    objects.config.peers?.operators?.[KUBERAY.id]?.namespace;
  return [found ?? 'ray-system', ...OPENSHIFT_NAMESPACES];
}

function makeNamespacePeer(values: readonly string[]): { readonly namespaceSelector: Json } {
  return { namespaceSelector: { matchExpressions: [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values }] } };
}

function makeTcpPorts(...ports: readonly number[]): Json {
  return ports.map((port) => ({ port }));
}

function appendHash(name: string): string {
  const digest = sha256(`codeflare-raycluster-controller${name}`);
  return `${name}-${isLiteral(name) ? digest.slice(0, 8) : HASH}`;
}

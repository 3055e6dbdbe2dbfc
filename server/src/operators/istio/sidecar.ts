import { toTruth, type Truth } from '../../kubernetes/truth';
import type { Edit, Fix } from '../../manifests/edits/edit';
import { isInitContainer } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Remedy, Sidecar } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import { annotatePods, findAnnotation, labelPods } from '../../model/pod-groups';
import { findWrittenProxy, INJECT } from './enrolment';
import {
  holdsByDefault,
  injectsSeccompProfile,
  isNativeByDefault,
  isOlderThan,
  readHoldSetting,
  usesCni,
} from './installation';
import { getShutdown, waitsForProxy } from './lifecycle';
import { findStrictNamespace } from './mutual-tls';
import { suggestWrappingCommands } from './wrapper';

const NATIVE = 'sidecar.istio.io/nativeSidecar';
const PROXY_CONFIG = 'proxy.istio.io/config';
const HOLD = 'holdApplicationUntilProxyStarts';
const PROXY_USER = 1337;
const OUTBOUND_LIMITS = ['excludeOutboundPorts', 'excludeOutboundIPRanges', 'includeOutboundIPRanges'];

export function predictSidecar(group: PodGroup, objects: Objects): Sidecar {
  const native = findAnnotation(group, NATIVE);
  return {
    isNative: () => isNative(group, objects),
    classicBy: native?.text() === 'false' ? native : undefined,
    isAwaited: () => isHeld(group, objects) || waitsForProxy(group, objects),
    shutdown: () => getShutdown(group, objects),
    usesNodeAgent: () =>
      group.template.get('spec', 'initContainers').named('istio-validation') ? 'yes' : usesCni(group.resource, objects),
    nodeAgent: 'Istio CNI',
    hasSeccompProfile: () =>
      findWrittenProxy(group)?.get('securityContext', 'seccompProfile').exists ??
      injectsSeccompProfile(group.resource, objects),
    privilegedInit: { name: 'istio-init', capabilities: ['NET_ADMIN', 'NET_RAW'] },
    isBypassedBy: (container) =>
      container.get('securityContext', 'runAsUser').integer() === PROXY_USER ||
      OUTBOUND_LIMITS.some(
        (name) => (findAnnotation(group, `traffic.sidecar.istio.io/${name}`)?.text() ?? '*') !== '*',
      ),
    strictNamespace: () => findStrictNamespace(group, objects),
    remedy: (remedy) => suggestFix(remedy, group),
  };
}

function isNative(group: PodGroup, objects: Objects): Truth {
  const written = findWrittenProxy(group);
  if (written) return toTruth(isInitContainer(written));
  const asked = findAnnotation(group, NATIVE)?.text();
  if (asked === 'false' || objects.config.cluster?.istio?.nativeSidecars === 'unsupported') return 'no';
  if (asked === 'true' && !isOlderThan([1, 24, 0], group.resource, objects)) return 'yes';
  return isNativeByDefault(group.resource, objects);
}

function isHeld(group: PodGroup, objects: Objects): boolean {
  const written = findWrittenProxy(group);
  if (written) return written.get('lifecycle', 'postStart').exists;
  return readHoldSetting(findAnnotation(group, PROXY_CONFIG)?.text() ?? '') ?? holdsByDefault(group.resource, objects);
}

function suggestFix(remedy: Remedy, group: PodGroup): Fix | undefined {
  switch (remedy) {
    case 'wrap':
      return suggestWrappingCommands(group);
    case 'native':
      return {
        title: 'Use a native sidecar (needs Kubernetes 1.29 and Istio 1.24)',
        edits: annotatePods(group, NATIVE, 'true'),
      };
    case 'hold':
      return { title: 'Hold the containers until the proxy starts', edits: holdUntilProxyStarts(group) };
    case 'opt-out':
      return { title: 'Opt out of injection, and so of mutual TLS', edits: labelPods(group, INJECT, 'false') };
  }
}

/** Edits that turn the hold on in the proxy's annotation, and keep the other settings in its YAML or JSON. */
function holdUntilProxyStarts(group: PodGroup): Edit[] {
  const text = findAnnotation(group, PROXY_CONFIG)?.text()?.trim() ?? '';
  let config = `${text}\n${HOLD}: true\n`;
  if (/^(\{\s*\})?$/.test(text)) config = `${HOLD}: true`;
  else if (readHoldSetting(text) === false)
    config = text.replace(new RegExp(String.raw`(${HOLD}"?\s*:\s*"?)false`), '$1true');
  else if (text.startsWith('{')) config = `{ "${HOLD}": true, ${text.slice(1).trimStart()}`;
  return annotatePods(group, PROXY_CONFIG, config);
}

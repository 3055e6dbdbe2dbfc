/** Finds the proxies that carry traffic from outside: in the workspace, else as configured, else by assumption. */
import { parseCidrs } from '../../kubernetes/cidr';
import { APP_NAME_LABEL, NAMESPACE_NAME_LABEL, type LabelMap } from '../../kubernetes/labels';
import { isPositive, makeSelector, matches } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { findFlag, readCommandLine } from '../../model/containers';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { makeAddress, makeConfiguredPods, NODES, PLATFORM_PODS, PLUGIN_PROXY } from '../../model/platform';
import { listSelections, type Selection } from '../../model/selections';
import { isServedByPlugin } from '../../policy/dialects';
import { isPlainlyOnOpenShift } from '../../traffic/platform-signs';
import {
  assumeDefaultProxies,
  assumeProxies,
  CONTROLLERS,
  ELSEWHERE,
  ENVOY_GATEWAY_LABEL,
  findHostRouter,
  GATEWAY_LABEL,
  imagineProxy,
  ISTIO_GATEWAY,
  type GatewayName,
  type UsualProxies,
} from './usual-proxies';

export const INGRESS = 'ingress';

const OUTSIDE_PROXY = makeAddress('a proxy outside the pod network');

/** Something that routes traffic from outside to a Service. */
export interface Entrance {
  /** How messages name the entrance. */
  readonly id: string;
  readonly resource: Resource;
  readonly evidence: Span;
  /** The ingress class, or the class of the gateway. */
  readonly className?: string | undefined;
  readonly gateway?: GatewayName;
  /** The labels by which a Gateway of Istio's own API selects its proxies. */
  readonly proxyLabels?: LabelMap | undefined;
  /** The entrance exists on some platforms only, or may be closed on purpose. */
  readonly isUncertain?: boolean;
}

/** The proxies of an entrance. Policies should admit all `callers`, and a flow is only blocked if none gets through. */
interface Proxies extends UsualProxies {
  /** What the proxy could also be. */
  readonly others: readonly Endpoint[];
  readonly isAssumed?: boolean;
}

export function getProxiesFor(entrance: Entrance, to: PodGroup, model: Model): Proxies {
  const className = findClass(entrance, model);
  if (isServedByPlugin(className ?? '')) return { callers: [PLUGIN_PROXY], others: [] };
  const found = findProxiesInWorkspace(entrance, className, model);
  if (found.length > 0) {
    // A proxy on the host network has the address of a node, which no selector matches.
    const admitAs = found.some(({ hostNetwork }) => hostNetwork) ? NODES.admittedAs : undefined;
    return { callers: found, others: [], admitAs };
  }
  const configured = model.config.peers?.ingress;
  if (configured) {
    const id = 'the ingress controller';
    const callers = configured.addresses?.map((range) => makeAddress(id, parseCidrs([range])));
    return { callers: callers ?? [makeConfiguredPods(configured, ANY, id)], others: [] };
  }
  const { resource, gateway } = entrance;
  const isClassless = className === undefined && !gateway;
  const isForRouter = isClassless ? isPlainlyOnOpenShift(resource, model.objects) : className?.includes('openshift');
  const hostRouter = isForRouter && !gateway ? findHostRouter(resource, model.objects) : undefined;
  if (hostRouter) return { ...hostRouter, others: [OUTSIDE_PROXY] };
  const others = [OUTSIDE_PROXY, ...listUnexplainedPeers(to, model)];
  // A class of no known controller may be the network plugin's, under another name or as the default.
  if (!CONTROLLERS.some((controller) => controller.className.test(className ?? ''))) others.push(PLUGIN_PROXY);
  const usual = isClassless
    ? assumeDefaultProxies(resource, model.objects)
    : assumeProxies(className ?? '', gateway, entrance.proxyLabels);
  return { ...usual, others, isAssumed: true };
}

/** The name of the class, with that of its controller if the class is in the workspace. */
function findClass({ className, gateway }: Entrance, { objects }: Model): string | undefined {
  if (className === undefined) return undefined;
  const type = gateway ? 'GatewayClass.gateway.networking.k8s.io' : 'IngressClass.networking.k8s.io';
  const declared = objects.ofType(type).find(({ name }) => name === className);
  return `${className} ${declared?.root.get('spec', gateway ? 'controllerName' : 'controller').text() ?? ''}`;
}

function findProxiesInWorkspace(entrance: Entrance, className: string | undefined, model: Model): PodGroup[] {
  const { resource, gateway } = entrance;
  const labelled = (labels: LabelMap, scope?: string): PodGroup[] => {
    const podSelector = makeSelector(labels, resource.root);
    return model
      .selectPods({ resource, podSelector, scope })
      .filter((pods) => matches(podSelector, pods.labels) === 'yes');
  };
  const gateways = gateway
    ? [
        ...labelled({ [GATEWAY_LABEL]: gateway.name }, gateway.namespace),
        ...labelled({ [ENVOY_GATEWAY_LABEL]: gateway.name }),
      ]
    : labelled(entrance.proxyLabels ?? ISTIO_GATEWAY).filter(() => className?.includes('istio'));
  if (gateways.length > 0 || (gateway && className === undefined)) return gateways;

  const running = model.objects.listOperators(INGRESS, resource).flatMap((workload) => model.listPods(workload));
  const claiming = running.filter(({ containers }) => {
    const claimed = findFlag(containers.flatMap(readCommandLine), 'ingress-class')?.value;
    return claimed !== undefined && claimed === entrance.className;
  });
  if (claiming.length > 0) return claiming;
  return CONTROLLERS.filter((controller) => className === undefined || controller.className.test(className)).flatMap(
    ({ image, names }) => {
      const byImage = running.filter(({ containers }) =>
        containers.some((each) => image.test(each.get('image').text() ?? '')),
      );
      // A chart gives the same name to its helpers, such as a Job that makes certificates.
      const byName = (): PodGroup[] =>
        names
          .flatMap((name) => labelled({ [APP_NAME_LABEL]: name }))
          .filter(({ runsToCompletion }) => !runsToCompletion);
      return byImage.length > 0 ? byImage : byName();
    },
  );
}

/** A stand-in for each ingress peer that is not evidently for something else, since any could be for the proxy. */
function listUnexplainedPeers(to: PodGroup, model: Model): Endpoint[] {
  return model
    .listPoliciesOn(to)
    .flatMap(listSelections)
    .filter((selection) => selection.within?.direction === 'ingress' && !isExplained(selection, model))
    .flatMap(({ podSelector, scope }) => {
      const wanted = podSelector?.requirements.filter(isPositive) ?? [];
      const labels = Object.fromEntries(wanted.map(({ key, values }) => [key, values[0] ?? ANY]));
      const named =
        typeof scope === 'string'
          ? [scope]
          : scope.requirements.find(({ key, operator }) => key === NAMESPACE_NAME_LABEL && operator === 'In')?.values;
      return (named ?? [ELSEWHERE])
        .filter((namespace) => wanted.length > 0 || namespace !== to.namespace)
        .map((namespace) => ({ ...imagineProxy('the proxy', labels, namespace), isFromPeer: true }));
    });
}

/** Whether a peer names the pods of a job or of an operator. Any other workload could be a proxy. */
function isExplained(selection: Selection, model: Model): boolean {
  const { podSelector } = selection;
  if (!podSelector?.requirements.some(isPositive)) return false;
  const selected = model.selectPods(selection);
  if (selected.length > 0) {
    return selected.every(
      ({ resource }) => model.findPrediction(resource)?.isJob ?? model.objects.isOperator(resource),
    );
  }
  const operators = model.wellKnownPods.filter((pods) => !PLATFORM_PODS.includes(pods));
  return operators.some(({ labels }) => matches(podSelector, labels) === 'yes');
}

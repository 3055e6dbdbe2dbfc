/** The servers of the Prometheus operator, as of its commit 6adcebc50. What they scrape is up to the monitors. */
import {
  APP_NAME_LABEL,
  makeAddedLabels,
  makeOptionalLabels,
  readLabels,
  type LabelMap,
} from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY, INDEX } from '../../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { ContainerPort, Listener, PodGroup } from '../../model/endpoints';
import { markInferred, type Need } from '../../model/flows';
import { INTERNET } from '../../model/platform';
import { makeAddedPort, mayExceedOne } from '../../model/pod-groups';
import { makeDerivedService, makeTcpServicePort, type Service, type ServicePort } from '../../model/services';
import type { Adapter, AdapterContext } from '../system';
import { listStatefulSetLabels } from '../workloads';
import { ALERTS_PORT, predictPrometheusFlows, predictRulerFlows } from './flows';

const OPERATOR = 'the Prometheus operator';
const [RELOADER, GOSSIP, THANOS_GRPC, THANOS_HTTP] = [8080, 9094, 10901, 10902];

interface Server {
  /** The value of `app.kubernetes.io/name`, and the stem of the names of the server's StatefulSet and Service. */
  readonly application: string;
  readonly labels: LabelMap;
  readonly web: number;
  readonly ports?: readonly ContainerPort[];
  readonly listeners?: readonly Listener[];
  readonly servicePorts?: readonly ServicePort[];
}

const predictPrometheus: Adapter = (resource, context) => {
  const { kind, name, root } = resource;
  const isAgent = kind === 'PrometheusAgent';
  const { group, services } = predictServer(resource, context, {
    application: isAgent ? 'prometheus-agent' : 'prometheus',
    labels: {
      ...(!isAgent && { prometheus: name }),
      'operator.prometheus.io/name': name,
      'operator.prometheus.io/shard': mayExceedOne(root.get('spec', 'shards')) ? INDEX : '0',
    },
    web: 9090,
    ...(root.get('spec', 'thanos').exists && {
      ports: [makeAddedPort('http', THANOS_HTTP), makeAddedPort('grpc', THANOS_GRPC)],
      listeners: [{ port: THANOS_GRPC, name: 'the Thanos sidecar', purpose: 'serving' }],
      servicePorts: [makeTcpServicePort('grpc', THANOS_GRPC)],
    }),
  });
  return {
    pods: [group],
    services,
    flows: (model) => predictPrometheusFlows(group, model),
  };
};

const predictAlertmanager: Adapter = (resource, context) => {
  const { group, services } = predictServer(resource, context, {
    application: 'alertmanager',
    labels: { alertmanager: resource.name },
    web: ALERTS_PORT,
    ports: [makeAddedPort('mesh-tcp', GOSSIP), { name: 'mesh-udp', port: GOSSIP, protocol: 'UDP' }],
    listeners: [{ port: GOSSIP, name: 'gossip', purpose: 'internal' }],
    servicePorts: [
      makeTcpServicePort('tcp-mesh', GOSSIP),
      { ...makeTcpServicePort('udp-mesh', GOSSIP), protocol: 'UDP' },
    ],
  });
  const common = { from: group, resource, evidence: getNameSpan(resource) };
  const gossip: Need = {
    kind: 'service',
    severity: 'warning',
    reason: 'The replicas of Alertmanager share silences and what they have sent.',
    consequence: 'each replica sends every notification',
  };
  const receivers: Need = {
    kind: 'download',
    severity: 'hint',
    reason: 'Alertmanager notifies its receivers, which a Secret usually names.',
    consequence: 'Alertmanager notifies nobody outside the cluster',
  };
  const ports = PortSet.of(GOSSIP).union(PortSet.of(GOSSIP, 'UDP'));
  return {
    pods: [group],
    services,
    flows: () => [
      ...(group.replicated ? [{ ...common, to: group, ports, need: gossip }] : []),
      { ...common, to: INTERNET, ports: PortSet.of(443), need: markInferred(receivers, 'hint') },
    ],
  };
};

const predictThanosRuler: Adapter = (resource, context) => {
  const { group, services } = predictServer(resource, context, {
    application: 'thanos-ruler',
    labels: { 'thanos-ruler': resource.name },
    web: THANOS_HTTP,
    ports: [makeAddedPort('grpc', THANOS_GRPC)],
    listeners: [{ port: THANOS_GRPC, name: 'the store API', purpose: 'serving' }],
    servicePorts: [makeTcpServicePort('grpc', THANOS_GRPC)],
  });
  return { pods: [group], services, flows: (model) => predictRulerFlows(group, model) };
};

export const PROMETHEUS_KINDS: Readonly<Record<string, Adapter>> = {
  'Prometheus.monitoring.coreos.com': predictPrometheus,
  'PrometheusAgent.monitoring.coreos.com': predictPrometheus,
  'Alertmanager.monitoring.coreos.com': predictAlertmanager,
  'ThanosRuler.monitoring.coreos.com': predictThanosRuler,
};

function predictServer(
  resource: Resource,
  { pods }: AdapterContext,
  { application, labels, web, ports = [], listeners = [], servicePorts = [] }: Server,
): { group: PodGroup; services: Service[] } {
  const spec = resource.root.get('spec');
  const [metadata, portName] = [spec.get('podMetadata'), spec.get('portName').text() ?? 'web'];
  const owner = { [APP_NAME_LABEL]: application, 'app.kubernetes.io/instance': resource.name };
  const group = pods({
    // The resource's spec names containers, volumes, the account and the DNS policy just as a pod's spec does.
    template: spec.under('spec'),
    defaults: [
      ...makeOptionalLabels(OPERATOR, { 'app.kubernetes.io/version': ANY }),
      ...readLabels(metadata.get('labels')),
    ],
    overrides: [
      ...makeAddedLabels(OPERATOR, { ...labels, ...owner, 'app.kubernetes.io/managed-by': 'prometheus-operator' }),
      ...listStatefulSetLabels(`${application}-${resource.name}`),
    ],
    partlyUnknown: metadata.get('labels').unknown !== undefined,
    labelsAt: metadata.get('labels'),
    annotations: [metadata.get('annotations')],
    identity: { owner },
    extraPorts: [makeAddedPort(portName, web), makeAddedPort('reloader-web', RELOADER), ...ports],
    listeners: [
      { port: web, name: describeResource(resource), purpose: 'serving' },
      { port: RELOADER, name: 'the config reloader', purpose: 'internal' },
      ...listeners,
    ],
    replicated: mayExceedOne(spec.get('replicas')),
  });
  const governing = { headless: true, ports: [makeTcpServicePort(portName, web), ...servicePorts] };
  const service = makeDerivedService(resource, `${application}-operated`, { [APP_NAME_LABEL]: application }, governing);
  return { group, services: spec.get('serviceName').exists ? [] : [service] };
}

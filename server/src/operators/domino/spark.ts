import { writtenLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Unknown } from '../../manifests/field';
import type { Listener, PodGroup } from '../../model/endpoints';
import { containerPortOn, listening, portSetting, servicePortsFor, type PortSetting } from '../../model/ports';
import { derivedService, type Service } from '../../model/services';
import type { Policy } from '../../policy/policy';
import { underSwitch } from '../../policy/unread';
import { flowsBetween, flowsOnPorts } from '../frameworks/job-traffic';
import {
  clientFlows,
  labelsIn,
  outsidePods,
  portAt,
  roleLabels,
  rolePods,
  standardLabels,
  type Cluster,
  type Predictor,
} from './cluster';
import { clusterPolicy, dashboardPeer, openRule, peer, policiesEnabled, rule } from './policies';

interface MasterPorts {
  readonly main: PortSetting;
  readonly web: PortSetting;
}

export const predictSpark: Predictor = (cluster, context) => {
  const { spec } = cluster;
  const { main, web } = masterPorts(cluster);
  const group = (
    role: string,
    ports: Record<string, PortSetting>,
    listeners: (Listener | Unknown)[] = [],
  ): PodGroup => {
    // Here `globalLabels` do not reach the pods.
    const labels = [spec.get(role, 'labels'), spec.get('envoyFilterLabels')].flatMap(writtenLabels);
    const declared = Object.entries(ports).map(([name, port]) => containerPortOn(name, port));
    return rolePods(cluster, { role, labels, ports: declared, listeners }, context);
  };
  const master = group('master', { cluster: main, http: web }, [
    ...listening(main, { name: 'the Spark master', purpose: 'client', scheme: 'spark', runsCode: true }),
    ...listening(web, { name: 'the Spark UI', purpose: 'serving' }),
  ]);
  const worker = group('worker', { http: portAt(cluster, 'workerWebPort', 8081) });
  return {
    pods: [master, worker],
    services: servicesOf(cluster),
    policies: underSwitch(policiesEnabled(cluster), policiesOf(cluster)),
    flows(clients, model) {
      // The operator's policies only admit a driver that has the client labels as well.
      const selector = labelsIn(spec.get('driver', 'selector'));
      const selected = selector ? outsidePods(cluster, selector, 'the driver', model) : [];
      const drivers = selected.some(({ resource }) => resource) ? selected : clients;
      const running = { reason: 'The driver and its executors talk on random ports.', consequence: 'no task runs' };
      return [
        ...flowsOnPorts([worker], [master], [main], {
          severity: 'error',
          reason: 'Workers register with the master.',
          consequence: 'no worker joins',
        }),
        ...flowsBetween([worker], [worker], PortSet.ALL_TCP, {
          severity: 'warning',
          reason: 'Executors serve shuffle data on random ports.',
          consequence: 'shuffles fail',
        }),
        ...clientFlows(cluster, [drivers, [master]], main, {
          reason: 'The driver submits its application to the master.',
          consequence: 'no work can be submitted',
        }),
        ...clientFlows(cluster, [drivers, [worker]], PortSet.ALL_TCP, running),
        ...clientFlows(cluster, [[worker], drivers], PortSet.ALL_TCP, running),
      ];
    },
  };
};

function masterPorts(cluster: Cluster): MasterPorts {
  return { main: portAt(cluster, 'clusterPort', 7077), web: portAt(cluster, 'masterWebPort', 8080) };
}

function servicesOf(cluster: Cluster): Service[] {
  const { resource, spec, prefix, labels } = cluster;
  const { main, web } = masterPorts(cluster);
  const ports = servicePortsFor([containerPortOn('cluster', main), containerPortOn('http', web)]);
  const driver = labelsIn(spec.get('driver', 'selector'));
  return [
    derivedService(resource, `${prefix}-master`, roleLabels(cluster, 'master'), { ports }),
    // This one selects the master too.
    derivedService(resource, `${prefix}-worker`, labels, { headless: true }),
    ...(driver ? [derivedService(resource, `${prefix}-driver`, driver, { headless: true })] : []),
  ];
}

function policiesOf(cluster: Cluster): Policy[] {
  const { spec, labels, clientLabels } = cluster;
  const { main, web } = masterPorts(cluster);
  const [master, worker] = [standardLabels(cluster, 'master'), standardLabels(cluster, 'worker')];
  return [
    clusterPolicy(cluster, 'master', master, [
      rule([peer(worker), peer(clientLabels)], main),
      rule([dashboardPeer(cluster)], web),
    ]),
    clusterPolicy(cluster, 'worker', worker, [openRule([peer(labels), peer(clientLabels)])]),
    clusterPolicy(cluster, 'driver', clientLabels, [
      rule([peer(roleLabels(cluster, 'master'))], portSetting(spec.get('driver', 'uiPort'), 4040)),
      openRule([peer(roleLabels(cluster, 'worker'))]),
    ]),
  ];
}

/** A Flink cluster that is written as plain workloads, as in Flink's guide to standalone deployments. */
import type { Unknown } from '../../manifests/field';
import { getNameSpan } from '../../manifests/resource';
import { dropUnknown, isUnknown } from '../../manifests/unknown';
import { readEnvValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { FLINK_NEEDS, KUBERNETES_HA, REST_API } from '../flink/needs';
import { joinFixedPorts, type NeededPorts } from '../frameworks/port-lists';
import type { System } from '../system';
import { readFlinkSettings, type FlinkSettings } from './flink-settings';
import {
  findFirstPort,
  findProcess,
  getPortsFrom,
  listProcessesBehind,
  listProcessesBeside,
  listTemplatedAmong,
  predictClusterFlow,
  type Process,
  type Program,
} from './processes';

type FlinkRole = 'jobmanager' | 'standalone-job' | 'taskmanager';

const ROLES: readonly FlinkRole[] = ['jobmanager', 'standalone-job', 'taskmanager'];

const PORT_SETTINGS = [
  'rest.port',
  'jobmanager.rpc.port',
  'blob.server.port',
  'taskmanager.rpc.port',
  'taskmanager.data.port',
  'metrics.internal.query-service.port',
];

const FLINK: Program<FlinkRole> = {
  mention: /flink/i,
  roleOf(container, commandLine) {
    const started = /(?:^|entrypoint\.sh |bin\/)(jobmanager|standalone-job|taskmanager)(?:\.sh)?(?:\s|$)/.exec(
      commandLine,
    );
    const name = started?.[1] ?? readEnvValue(container, 'FLINK_MODE');
    return ROLES.find((role) => role === name);
  },
};

export const standaloneFlink: System = {
  id: 'standalone-flink',
  name: 'Flink',
  kinds: {},
  admit: admitFlinkPods,
  predictPodFlows: predictFlows,
};

function admitFlinkPods(group: PodGroup, objects: Objects, unknowns: Unknown[]): PodGroup {
  const process = findProcess(group, FLINK);
  if (!process) return group;
  const { get } = readFlinkSettings(process, objects);
  unknowns.push(...listTemplatedAmong(PORT_SETTINGS.map((key) => get(key))));
  if (process.role === 'taskmanager') return group;
  const port = findFirstPort(getPortsFrom(get('rest.bind-port', 'rest.port'), 8081));
  if (port === undefined) return group;
  const guard = get('security.ssl.rest.authentication-enabled');
  // Only a session cluster takes jobs, and with them code, through its REST API.
  const safety = {
    runsCode: process.role === 'jobmanager',
    authenticated: guard === 'true',
    mayBeAuthenticated: isUnknown(guard),
  };
  return { ...group, listeners: [...group.listeners, { port, name: REST_API, purpose: 'serving', ...safety }] };
}

function predictFlows(group: PodGroup, model: Model): Flow[] {
  const process = findProcess(group, FLINK);
  if (!process) return [];
  const settings = readFlinkSettings(process, model.objects);
  const electing = KUBERNETES_HA.some((type) => type.toLowerCase() === findHighAvailability(settings))
    ? [
        predictApiServerFlow(
          group,
          { severity: 'warning', ...FLINK_NEEDS.electing },
          getNameSpan(group.resource),
          model,
        ),
      ]
    : [];
  return process.role === 'taskmanager'
    ? [...electing, ...predictTaskManagerFlows(process, settings, model)]
    : electing;
}

function predictTaskManagerFlows(process: Process<FlinkRole>, settings: FlinkSettings, model: Model): Flow[] {
  const { group: worker } = process;
  const { get } = settings;
  const evidence = getNameSpan(worker.resource);
  const beside = listProcessesBeside(worker, FLINK, model);
  const managers = listJobManagers(process, beside, model);
  const shareManager = (other: Process<FlinkRole>): boolean =>
    listJobManagers(other, beside, model).some(({ group }) => managers.some((manager) => manager.group === group));
  const peers = beside.filter((other) => other.role === 'taskmanager' && other.group !== worker && shareManager(other));
  const data = getPortsFrom(get('taskmanager.data.bind-port', 'taskmanager.data.port'));
  const rpc = getPortsFrom(get('taskmanager.rpc.bind-port', 'taskmanager.rpc.port'));
  const metrics = getPortsFrom(get('metrics.internal.query-service.port'));
  return [
    ...[process, ...peers].flatMap(({ group: from }) =>
      predictClusterFlow({ from, to: worker, worker }, data, FLINK_NEEDS.exchanging, evidence),
    ),
    ...managers.flatMap((manager) => [
      ...listManagerPorts(readFlinkSettings(manager, model.objects)).flatMap((ports) =>
        predictClusterFlow({ from: worker, to: manager.group, worker }, ports, FLINK_NEEDS.registering, evidence),
      ),
      ...predictClusterFlow({ from: manager.group, to: worker, worker }, rpc, FLINK_NEEDS.deploying, evidence),
      ...predictClusterFlow({ from: manager.group, to: worker, worker }, metrics, FLINK_NEEDS.querying, evidence),
    ]),
  ];
}

/** The JobManagers behind a process's address or, with none (as under high availability), those with its cluster id. */
function listJobManagers(
  process: Process<FlinkRole>,
  beside: readonly Process<FlinkRole>[],
  model: Model,
): Process<FlinkRole>[] {
  const settingOf = (of: Process<FlinkRole>, ...keys: string[]): string | undefined =>
    dropUnknown(readFlinkSettings(of, model.objects).get(...keys));
  const isManager = ({ role }: Process<FlinkRole>): boolean => role !== 'taskmanager';
  const address = settingOf(process, 'jobmanager.rpc.address');
  const named =
    address === undefined ? [] : listProcessesBehind(address, process.group, FLINK, model).filter(isManager);
  if (named.length > 0) return named;
  const keys = ['kubernetes.cluster-id', 'high-availability.cluster-id', 'jobmanager.rpc.address'];
  const cluster = settingOf(process, ...keys);
  const candidates = beside.filter((other) => isManager(other) && settingOf(other, ...keys) === cluster);
  return cluster !== undefined || candidates.length === 1 ? candidates : [];
}

function listManagerPorts(settings: FlinkSettings): NeededPorts[] {
  const { get, hasOwnFile } = settings;
  const isHighlyAvailable = ![undefined, 'none'].includes(findHighAvailability(settings));
  const rpc = isHighlyAvailable
    ? getPortsFrom(get('high-availability.jobmanager.port'))
    : getPortsFrom(get('jobmanager.rpc.bind-port', 'jobmanager.rpc.port'), 6123);
  return joinFixedPorts([rpc, getPortsFrom(get('blob.server.port'), hasOwnFile ? undefined : 6124)]);
}

function findHighAvailability({ get }: FlinkSettings): string | undefined {
  return dropUnknown(get('high-availability.type', 'high-availability'))?.toLowerCase();
}

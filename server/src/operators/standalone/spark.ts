/** A Spark cluster in standalone mode: a master and workers that are plain workloads. */
import type { Field, Read, Unknown } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import { dropUnknown, isUnknown } from '../../manifests/unknown';
import { listSettings, listVariables, readCommandLine, readEnvValue } from '../../model/containers';
import type { Listener, PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { findFlagField } from '../described/paths';
import { KERNEL_PORTS, type NeededPorts } from '../frameworks/port-lists';
import type { System } from '../system';
import {
  findFirstPort,
  findProcess,
  getPortsFrom,
  listProcessesBehind,
  listProcessesBeside,
  listTemplatedAmong,
  mountsPath,
  predictClusterFlow,
  type Process,
  type Program,
} from './processes';

type StandaloneRole = 'master' | 'worker';

const SPARK: Program<StandaloneRole> = {
  mention: /spark/i,
  roleOf(container, commandLine) {
    const started =
      /\bspark\.deploy\.(master|worker)\.|\bstart-(master|worker|slave)\.sh|^\/spark-(master|worker)\b/.exec(
        commandLine,
      );
    const name = started?.slice(1).find(Boolean) ?? readEnvValue(container, 'SPARK_MODE');
    if (name === 'master') return name;
    return name === 'worker' || name === 'slave' ? 'worker' : undefined;
  },
};

const REGISTERING = { reason: 'Spark workers register with the master.', consequence: 'no worker joins' };
const LAUNCHING = {
  reason: 'The Spark master launches executors through SPARK_WORKER_PORT, which is random unless it is set.',
  consequence: 'no executor starts',
};
/** Shuffle traffic is only a note, since each application may fix the port, and none is in these files. */
const SHUFFLING = {
  severity: 'info',
  reason: 'Executors serve shuffle data on spark.blockManager.port, which is random unless each application sets it.',
  consequence: 'shuffles fail, unless applications choose an open port',
} as const;

export const standaloneSpark: System = {
  id: 'standalone-spark',
  name: 'Spark',
  kinds: {},
  admit: admitSparkPods,
  predictPodFlows: predictFlows,
};

function admitSparkPods(group: PodGroup, objects: Objects, unknowns: Unknown[]): PodGroup {
  const process = findProcess(group, SPARK);
  if (!process) return group;
  unknowns.push(...listTemplatedAmong([getPortSetting(process, objects)]));
  if (process.role !== 'master') return group;
  const port = findFirstPort(getMasterPorts(process, objects));
  if (port === undefined) return group;
  const { container } = process;
  const secret = getSetting(process, 'SPARK_RPC_AUTHENTICATION_ENABLED', objects);
  const listener: Listener = {
    port,
    name: 'the Spark master',
    purpose: 'serving',
    scheme: 'spark',
    runsCode: true,
    authenticated:
      /^(yes|true)$/.test(dropUnknown(secret) ?? '') ||
      listSettings(container).some((field) => field.text()?.includes('spark.authenticate=true')),
    mayBeAuthenticated: isUnknown(secret) || mountsConfiguration(container),
  };
  return { ...group, listeners: [...group.listeners, listener] };
}

function predictFlows(worker: PodGroup, model: Model): Flow[] {
  const process = findProcess(worker, SPARK);
  if (process?.role !== 'worker') return [];
  const { objects } = model;
  const evidence = getNameSpan(worker.resource);
  const beside = listProcessesBeside(worker, SPARK, model);
  const masters = listMasters(process, beside, model);
  const own = getPortsFrom(getPortSetting(process, objects));
  const isPeer = (other: Process<StandaloneRole>): boolean =>
    other.role === 'worker' &&
    other.group !== worker &&
    listMasters(other, beside, model).some(({ group }) => masters.some((master) => master.group === group));
  const peers = beside.filter(isPeer).map(({ group }) => group);
  return [
    ...masters.flatMap((master) => [
      ...predictClusterFlow(
        { from: worker, to: master.group, worker },
        getMasterPorts(master, objects),
        REGISTERING,
        evidence,
      ),
      ...predictClusterFlow({ from: master.group, to: worker, worker }, own, LAUNCHING, evidence),
    ]),
    ...[worker, ...peers].flatMap((from) =>
      predictClusterFlow({ from, to: worker, worker }, KERNEL_PORTS, SHUFFLING, evidence),
    ),
  ];
}

/** The masters behind a worker's `spark://` address. If no file shows one, the only master in the namespace. */
function listMasters(
  { container, group }: Process<StandaloneRole>,
  beside: readonly Process<StandaloneRole>[],
  model: Model,
): Process<StandaloneRole>[] {
  const texts = [
    ...readCommandLine(container),
    ...listVariables(container, group.resource, model.objects).map(({ value }) => value),
  ];
  const hosts = texts
    .flatMap((field) => /spark:\/\/([\w.:,-]+)/.exec(field.text() ?? '')?.[1]?.split(',') ?? [])
    .map((address) => address.replace(/:.*/, ''));
  const candidates =
    hosts.length > 0 ? hosts.flatMap((host) => listProcessesBehind(host, group, SPARK, model)) : beside;
  const masters = candidates.filter(({ role }) => role === 'master');
  return hosts.length > 0 || masters.length === 1 ? masters : [];
}

function getMasterPorts(master: Process<StandaloneRole>, objects: Objects): NeededPorts {
  return getPortsFrom(getPortSetting(master, objects), 7077);
}

/** The port of a master or a worker. It is unknown if a mounted `spark-env.sh` may set it. */
function getPortSetting(process: Process<StandaloneRole>, objects: Objects): Read<string> {
  const { container, role } = process;
  const variable = `SPARK_${role.toUpperCase()}_PORT`;
  const flag = findFlagField([container], 'port');
  const setting = flag ? (flag.unknown ?? flag.text()) : getSetting(process, variable, objects);
  return setting ?? (mountsConfiguration(container) ? { templated: container.get('volumeMounts') } : undefined);
}

function getSetting({ container, group }: Process<StandaloneRole>, variable: string, objects: Objects): Read<string> {
  const field = listVariables(container, group.resource, objects).find(({ name }) => name === variable)?.value;
  const text = field?.text();
  if (!field || (text !== undefined && isLiteral(text))) return text;
  // A variable with no value at all is empty, and one with `valueFrom` may be anything.
  return text === undefined && !field.parent?.get('valueFrom').exists ? undefined : { templated: field };
}

function mountsConfiguration(container: Field): boolean {
  return mountsPath(container, /spark\/conf\/?$|spark-(env\.sh|defaults\.conf)$/);
}

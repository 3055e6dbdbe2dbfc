/** What the plugins for distributed frameworks add to the tasks of a job. */
import type { Field, Unknown } from '../../manifests/field';
import { dropUnknown } from '../../manifests/unknown';
import type { ContainerPort, Listener, PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import { readContainerPorts } from '../../model/pod-groups';
import { getContainerPortOn, listenOn } from '../../model/ports';
import { unique } from '../../util/collections';
import {
  predictCollectiveFlows,
  predictMpiFlows,
  predictRayNodeFlows,
  predictRendezvousFlows,
  predictTensorflowFlows,
  predictUndeclaredFlows,
  RAY_HEAD,
} from '../frameworks/job-traffic';
import type { Plugins } from './plugins';

/** The ports that plugins add to a task. A plugin only adds one that the container does not declare already. */
export function listPluginPorts(
  { pytorch, mpi, ray }: Plugins,
  task: string,
  template: Field,
): (ContainerPort | Unknown)[] {
  const wanted = [
    ...(pytorch ? [getContainerPortOn('pytorchjob-port', pytorch.port)] : []),
    ...(mpi ? [getContainerPortOn('mpijob-port', mpi.port)] : []),
    ...(ray?.head === task ? listRayHeadPorts(ray) : []),
  ];
  const containers = template.get('spec', 'containers').items();
  return wanted.filter((each) =>
    containers.some((container) =>
      readContainerPorts(container).every((declared) => declared.port !== dropUnknown(each)?.port),
    ),
  );
}

export function listRayHeadPorts({
  port,
  dashboardPort,
  clientPort,
}: NonNullable<Plugins['ray']>): (ContainerPort | Unknown)[] {
  return [
    getContainerPortOn('gcs', port),
    getContainerPortOn('dashboard', dashboardPort),
    getContainerPortOn('client-server', clientPort),
  ];
}

export function listPluginListeners({ ray }: Plugins, task: string): (Listener | Unknown)[] {
  if (ray?.head !== task) return [];
  return [
    ...listenOn(ray.clientPort, { ...RAY_HEAD.client, awaitsClients: true }),
    ...listenOn(ray.dashboardPort, { ...RAY_HEAD.dashboard, awaitsClients: true }),
    ...listenOn(ray.port, RAY_HEAD.gcs),
  ];
}

export function predictPluginFlows(plugins: Plugins, groups: readonly PodGroup[]): Flow[] {
  const { svc, pytorch, mpi, tensorflow, ray } = plugins;
  const tasks: Tasks = (...names) => groups.filter(({ role = '' }) => names.includes(role));
  const known = [
    ...(pytorch ? predictPytorchFlows(pytorch, tasks) : []),
    ...(mpi ? predictMpiPluginFlows(mpi, plugins.ssh, tasks) : []),
    ...(tensorflow ? predictTensorflowPluginFlows(tensorflow, tasks) : []),
    ...(ray ? predictRayFlows(ray, tasks) : []),
  ];
  // Whoever asks for `svc` means the pods to find each other.
  if (known.length === 0) return predictUndeclaredFlows(groups, svc ? 'warning' : 'info');
  const hasOtherTasks = groups.some((group) => known.every(({ among }) => !among?.includes(group)));
  return hasOtherTasks ? [...known, ...predictUndeclaredFlows(groups, 'info')] : known;
}

type Tasks = (...names: string[]) => PodGroup[];

function predictPytorchFlows({ master, worker, port }: NonNullable<Plugins['pytorch']>, tasks: Tasks): Flow[] {
  const [[leader], ranks] = [tasks(master), tasks(master, worker)];
  return leader ? [...predictCollectiveFlows(ranks, 'error'), ...predictRendezvousFlows(ranks, leader, port)] : [];
}

function predictMpiPluginFlows(mpi: NonNullable<Plugins['mpi']>, ssh: Plugins['ssh'], tasks: Tasks): Flow[] {
  const [launcher] = tasks(mpi.master);
  const ports = unique([mpi.port, ssh ? ssh['ssh-port'] : mpi.port]);
  return launcher ? predictMpiFlows(launcher, tasks(mpi.worker), ports) : [];
}

function predictTensorflowPluginFlows(flags: NonNullable<Plugins['tensorflow']>, tasks: Tasks): Flow[] {
  return predictTensorflowFlows(tasks(flags.ps, flags.worker, flags.chief, flags.evaluator), () => flags.port);
}

function predictRayFlows({ head, worker, port }: NonNullable<Plugins['ray']>, tasks: Tasks): Flow[] {
  const [leader] = tasks(head);
  return leader ? predictRayNodeFlows(tasks(head, worker), leader, port) : [];
}

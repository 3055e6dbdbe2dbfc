/** What the plugins for distributed frameworks add to the tasks of a job. */
import type { Field, Unknown } from '../../manifests/field';
import { dropUnknown } from '../../manifests/unknown';
import type { ContainerPort, Listener, PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import { containerPorts } from '../../model/pod-groups';
import { containerPortOn, listening } from '../../model/ports';
import { unique } from '../../util/collections';
import {
  collectiveFlows,
  mpiFlows,
  RAY_HEAD,
  rayNodeFlows,
  rendezvousFlows,
  tensorflowFlows,
  undeclaredFlows,
} from '../frameworks/job-traffic';
import type { Plugins } from './plugins';

/** A plugin only names a port that the container does not declare already. */
export function pluginPorts(
  { pytorch, mpi, ray }: Plugins,
  task: string,
  template: Field,
): (ContainerPort | Unknown)[] {
  const wanted = [
    ...(pytorch ? [containerPortOn('pytorchjob-port', pytorch.port)] : []),
    ...(mpi ? [containerPortOn('mpijob-port', mpi.port)] : []),
    ...(ray?.head === task ? rayHeadPorts(ray) : []),
  ];
  const containers = template.get('spec', 'containers').items();
  return wanted.filter((each) =>
    containers.some((container) =>
      containerPorts(container).every((declared) => declared.port !== dropUnknown(each)?.port),
    ),
  );
}

export function rayHeadPorts({
  port,
  dashboardPort,
  clientPort,
}: NonNullable<Plugins['ray']>): (ContainerPort | Unknown)[] {
  return [
    containerPortOn('gcs', port),
    containerPortOn('dashboard', dashboardPort),
    containerPortOn('client-server', clientPort),
  ];
}

export function pluginListeners({ ray }: Plugins, task: string): (Listener | Unknown)[] {
  if (ray?.head !== task) return [];
  return [
    ...listening(ray.clientPort, { ...RAY_HEAD.client, awaitsClients: true }),
    ...listening(ray.dashboardPort, { ...RAY_HEAD.dashboard, awaitsClients: true }),
    ...listening(ray.port, RAY_HEAD.gcs),
  ];
}

export function pluginFlows(plugins: Plugins, groups: readonly PodGroup[]): Flow[] {
  const { svc, pytorch, mpi, tensorflow, ray } = plugins;
  const tasks: Tasks = (...names) => groups.filter(({ role = '' }) => names.includes(role));
  const known = [
    ...(pytorch ? pytorchFlows(pytorch, tasks) : []),
    ...(mpi ? mpiPluginFlows(mpi, plugins.ssh, tasks) : []),
    ...(tensorflow ? tensorflowPluginFlows(tensorflow, tasks) : []),
    ...(ray ? rayFlows(ray, tasks) : []),
  ];
  // Whoever asks for `svc` means the pods to find each other.
  if (known.length === 0) return undeclaredFlows(groups, svc ? 'warning' : 'info');
  const hasOtherTasks = groups.some((group) => known.every(({ among }) => !among?.includes(group)));
  return hasOtherTasks ? [...known, ...undeclaredFlows(groups, 'info')] : known;
}

type Tasks = (...names: string[]) => PodGroup[];

function pytorchFlows({ master, worker, port }: NonNullable<Plugins['pytorch']>, tasks: Tasks): Flow[] {
  const [[leader], ranks] = [tasks(master), tasks(master, worker)];
  return leader ? [...collectiveFlows(ranks, 'error'), ...rendezvousFlows(ranks, leader, port)] : [];
}

function mpiPluginFlows(mpi: NonNullable<Plugins['mpi']>, ssh: Plugins['ssh'], tasks: Tasks): Flow[] {
  const [launcher] = tasks(mpi.master);
  const ports = unique([mpi.port, ssh ? ssh['ssh-port'] : mpi.port]);
  return launcher ? mpiFlows(launcher, tasks(mpi.worker), ports) : [];
}

function tensorflowPluginFlows(flags: NonNullable<Plugins['tensorflow']>, tasks: Tasks): Flow[] {
  return tensorflowFlows(tasks(flags.ps, flags.worker, flags.chief, flags.evaluator), () => flags.port);
}

function rayFlows({ head, worker, port }: NonNullable<Plugins['ray']>, tasks: Tasks): Flow[] {
  const [leader] = tasks(head);
  return leader ? rayNodeFlows(tasks(head, worker), leader, port) : [];
}

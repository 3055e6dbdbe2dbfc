/** What the clusters that are plain workloads have in common: a manager, and workers that are told its address. */
import { makeSelector } from '../../kubernetes/selector';
import type { Field, Read, Unknown } from '../../manifests/field';
import type { Span } from '../../manifests/source-file';
import { isUnknown } from '../../manifests/unknown';
import { readCommandLine } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { findServiceNamed } from '../../traffic/calls/service-calls';
import { KERNEL_PORTS, parsePortList, UNKNOWN_PORT, type NeededPorts } from '../frameworks/port-lists';

/** A container that runs one of the programs of such a cluster. */
export interface Process<Role extends string> {
  readonly role: Role;
  readonly group: PodGroup;
  readonly container: Field;
}

export interface Program<Role extends string> {
  /** A quick test that matches the image, a word of the command line or a variable's name in every such container. */
  readonly mention: RegExp;
  readonly roleOf: (container: Field, commandLine: string) => Role | undefined;
}

/**
 * The container of a plain workload that runs a program. An operator's pods have a role, and are left to its adapter.
 */
export function findProcess<Role extends string>(
  group: PodGroup,
  { mention, roleOf }: Program<Role>,
): Process<Role> | undefined {
  if (group.role !== undefined) return undefined;
  for (const container of group.template.get('spec', 'containers').items()) {
    if (!mentions(container, mention)) continue;
    const role = roleOf(
      container,
      readCommandLine(container)
        .map((word) => word.text())
        .join(' '),
    );
    if (role) return { role, group, container };
  }
  return undefined;
}

export function listProcessesBehind<Role extends string>(
  host: string,
  from: PodGroup,
  program: Program<Role>,
  model: Model,
): Process<Role>[] {
  const service = findServiceNamed(host, from, model);
  return service ? model.listBackends(service).flatMap((group) => findProcess(group, program) ?? []) : [];
}

export function listProcessesBeside<Role extends string>(
  { resource, namespace }: PodGroup,
  program: Program<Role>,
  model: Model,
): Process<Role>[] {
  const everyPod = { resource, podSelector: makeSelector({}, resource.root), scope: namespace };
  return model.selectPods(everyPod).flatMap((group) => findProcess(group, program) ?? []);
}

/** @param usual Undefined where the kernel picks the port unless it is set. */
export function getPortsFrom(setting: Read<string>, usual?: number): NeededPorts {
  if (isUnknown(setting)) return UNKNOWN_PORT;
  return parsePortList(setting || String(usual)) ?? KERNEL_PORTS;
}

/** The settings that a template fills in, as opposed to those that may be in a file which is not there. */
export function listTemplatedAmong(settings: readonly Read<string>[]): Unknown[] {
  return settings.filter(isUnknown).filter(({ templated }) => templated.unknown);
}

export function findFirstPort({ ports, essential }: NeededPorts): number | undefined {
  return essential || ports === UNKNOWN_PORT.ports ? undefined : ports.ranges('TCP')[0]?.[0];
}

/**
 * A flow within such a cluster. It is a warning at most, since an image may bring settings that no file shows.
 * @param worker The workload that the flow is reported for.
 */
export function predictClusterFlow(
  { from, to, worker }: Record<'from' | 'to' | 'worker', PodGroup>,
  ports: NeededPorts,
  need: Pick<Need, 'reason' | 'consequence'> & { readonly severity?: 'info' },
  evidence: Span,
): Flow[] {
  if (from === to && !to.replicated) return [];
  return [
    { from, to, ...ports, need: { kind: 'job', severity: 'warning', ...need }, resource: worker.resource, evidence },
  ];
}

export function mountsPath(container: Field, pattern: RegExp): boolean {
  return container
    .get('volumeMounts')
    .items()
    .some((mount) => pattern.test(mount.get('mountPath').text() ?? ''));
}

function mentions(container: Field, pattern: RegExp): boolean {
  const test = (field: Field): boolean => pattern.test(field.text() ?? '');
  return (
    test(container.get('image')) ||
    readCommandLine(container).some(test) ||
    container
      .get('env')
      .items()
      .some((variable) => test(variable.get('name'))) ||
    mountsPath(container, pattern)
  );
}

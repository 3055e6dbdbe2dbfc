/** What a pod template shows about the ports that its processes leave to the kernel. */
import { EPHEMERAL_PORTS, MAX_PORT, PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { readCommandLine } from '../../model/containers';
import { isPodGroup, type Endpoint, type PodGroup } from '../../model/endpoints';

const COLLECTIVE_LIBRARY = /(^|[^a-z])(nccl|gloo|ray[._]train)([^a-z]|$)/i;
/** The settings by which Open MPI, MPICH and Intel MPI limit their ports. */
const MPI_PORT_SETTING =
  /(oob_tcp|prte)_(static|dynamic)_ipv[46]_ports|btl_tcp_port_min|(MPIEXEC|MPICH|CH3|I_MPI|FI_TCP)_PORT_(LOW_)?RANGE/;
const GPU_RESOURCE = /gpu|\/mig-/i;

/** The range from which the kernel picks a port for an end. A pod may move it with a sysctl. */
export function computeKernelPorts(end: Endpoint): PortSet {
  const sysctls = isPodGroup(end) ? end.template.get('spec', 'securityContext', 'sysctls') : undefined;
  const range = sysctls?.exists ? sysctls.named('net.ipv4.ip_local_port_range') : undefined;
  if (!range) return EPHEMERAL_PORTS;
  const [, first, last] = /^\s*(\d+)\s+(\d+)\s*$/.exec(range.get('value').text() ?? '') ?? [];
  // If the range cannot be read, no port is known to be in use.
  return first === undefined ? PortSet.NONE : PortSet.range(Number(first), Number(last));
}

/**
 * The ports that Ray may pick at random: it takes one from the kernel, then moves its agents to any port above that.
 */
export function computeRandomRayPortsIn(kernelPorts: PortSet): PortSet {
  const [lowest] = kernelPorts.ranges('TCP');
  return lowest ? PortSet.range(lowest[0], MAX_PORT) : PortSet.NONE;
}

/** Whether a command names NCCL, Gloo or Ray Train. */
export function namesCollectives(command: string | undefined): boolean {
  return COLLECTIVE_LIBRARY.test(command ?? '');
}

export function configuresCollectives(group: PodGroup): boolean {
  return mentions(group, COLLECTIVE_LIBRARY);
}

export function configuresMpiPorts(group: PodGroup): boolean {
  return mentions(group, MPI_PORT_SETTING);
}

export function hasGpu({ containers }: PodGroup): boolean {
  return containers.some((container) => {
    const resources = container.get('resources');
    const amounts = [...resources.get('limits').entries(), ...resources.get('requests').entries()];
    return resources.get('claims').exists || amounts.some((each) => GPU_RESOURCE.test(each.key) && each.text() !== '0');
  });
}

/** Whether a pattern matches a word of a group's command lines, or the name of a variable. */
function mentions({ containers }: PodGroup, pattern: RegExp): boolean {
  const matches = (field: Field): boolean => pattern.test(field.text() ?? '');
  return containers.some(
    (container) =>
      readCommandLine(container).some(matches) ||
      container
        .get('env')
        .items()
        .some((variable) => matches(variable.get('name'))),
  );
}

/** Where Ray listens. `rayStartParams` move a listener, and `containerPort` only moves the Services. */
import { isPort } from '../../kubernetes/ports';
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field, Read, Unknown } from '../../manifests/field';
import { readCommandLine } from '../../model/containers';
import type { Listener } from '../../model/endpoints';
import { readContainerPorts } from '../../model/pod-groups';
import { listenOn } from '../../model/ports';
import { makeTcpServicePort, type ServicePort } from '../../model/services';
import { RAY_HEAD } from '../frameworks/job-traffic';
import { getGuards } from './authentication';
import { deploysThroughAgent } from './releases';
import { hasServeService, type NodeSpec, type RayCluster } from './spec';
import { readStartParameter } from './start-parameters';

export const METRICS_PORT = 8080;
export const USUAL_PORTS = { client: 10001, 'gcs-server': 6379, dashboard: 8265, serve: 8000 };

const AGENT_PORT = 52365;
export const AGENT_PORT_NAME = 'dashboard-agent';

const FIXED_PORTS = {
  port: USUAL_PORTS['gcs-server'],
  'dashboard-port': USUAL_PORTS.dashboard,
  'ray-client-server-port': USUAL_PORTS.client,
  'metrics-export-port': METRICS_PORT,
  'dashboard-agent-listen-port': AGENT_PORT,
};

/** The port on which a node listens. Undefined when it is moved to one that the files do not show. */
export function findPort(node: NodeSpec, name: keyof typeof FIXED_PORTS): number | undefined {
  return asPort(readStartParameter(node, name) ?? FIXED_PORTS[name]);
}

/** Like `findPort`, but gives an `Unknown` if a template hides the port. */
function getListeningPort(node: NodeSpec, name: keyof typeof FIXED_PORTS): Read<number> {
  return findPort(node, name) ?? findStartParameterField(node, name)?.unknown;
}

/** The field that holds an option of `ray start`, alone or within a command. */
export function findStartParameterField(node: NodeSpec, name: string): Field | undefined {
  if (node.ownCommand === undefined) return node.field.get('rayStartParams', name);
  const value = readStartParameter(node, name) ?? '';
  return readCommandLine(node.container).find((word) => word.text()?.includes(value));
}

/** The ports of the head's Services. Declaring any port drops all the usual ones. */
export function listHeadServicePorts(cluster: RayCluster): ServicePort[] {
  const { head } = cluster;
  const declared = readContainerPorts(head.container).map(({ name, port }) =>
    makeTcpServicePort(name ?? `${port}-port`, port),
  );
  const ports = head.container.get('ports', 0).exists
    ? declared
    : Object.entries(USUAL_PORTS).map(([name, port]) => makeTcpServicePort(name, port));
  const addUnlessNamed = (name: string, port: number): void => {
    if (ports.every((each) => each.name !== name)) ports.push(makeTcpServicePort(name, port));
  };
  addUnlessNamed('metrics', METRICS_PORT);
  if (deploysThroughAgent(cluster)) addUnlessNamed(AGENT_PORT_NAME, AGENT_PORT);
  return ports;
}

export function getServeConfig({ resource }: RayCluster): Field {
  return parseEmbeddedYaml(resource.root.get('spec', 'serveConfigV2'));
}

export function findNamedPort({ container }: NodeSpec, name: string): number | undefined {
  return readContainerPorts(container).find((port) => port.name === name)?.port;
}

/** @param awaited The names of the head's ports that clients from outside the job are expected on. */
export function listListeners(cluster: RayCluster, node: NodeSpec, awaited: readonly string[]): (Listener | Unknown)[] {
  return [
    ...(node.type === 'head' ? listHeadListeners(cluster, awaited) : []),
    ...listServeListeners(cluster, node),
    ...listenOn(getListeningPort(node, 'metrics-export-port'), { name: 'Ray metrics', purpose: 'metrics' }),
  ];
}

function listHeadListeners(cluster: RayCluster, awaited: readonly string[]): (Listener | Unknown)[] {
  const { head } = cluster;
  const { grpc, http } = getGuards(cluster);
  const hasDashboard =
    readStartParameter(head, 'include-dashboard')?.toLowerCase() !== 'false' &&
    !/^(localhost$|127\.)/.test(readStartParameter(head, 'dashboard-host') ?? '');
  const metrics = (name: string, variable: string, usual: number): (Listener | Unknown)[] =>
    listenOn(readPort(head.container.get('env').named(variable)?.get('value'), usual), { name, purpose: 'metrics' });
  return [
    ...listenOn(getListeningPort(head, 'ray-client-server-port'), {
      awaitsClients: awaited.includes('client'),
      ...RAY_HEAD.client,
      ...grpc,
    }),
    ...listenOn(hasDashboard ? getListeningPort(head, 'dashboard-port') : undefined, {
      awaitsClients: awaited.includes('dashboard'),
      ...RAY_HEAD.dashboard,
      ...http,
    }),
    ...listenOn(getListeningPort(head, 'port'), { awaitsClients: false, ...RAY_HEAD.gcs, ...grpc }),
    ...metrics('autoscaler metrics', 'AUTOSCALER_METRIC_PORT', 44217),
    ...metrics('dashboard metrics', 'DASHBOARD_METRIC_PORT', 44227),
  ];
}

function listServeListeners(cluster: RayCluster, node: NodeSpec): (Listener | Unknown)[] {
  const awaitsClients = hasServeService(cluster);
  if (!awaitsClients && findNamedPort(node, 'serve') === undefined) return [];
  const config = getServeConfig(cluster);
  const grpc = config.get('grpc_options');
  // Without a Serve config, the application sets its port in code, and the container port is the only sign of it.
  const http = readPort(config.get('http_options', 'port'), findNamedPort(cluster.head, 'serve') ?? USUAL_PORTS.serve);
  const serving = { purpose: 'serving', awaitsClients } as const;
  return [
    ...listenOn(http, { name: 'Ray Serve', ...serving }),
    ...listenOn(grpc.exists ? readPort(grpc.get('port'), 9000) : undefined, {
      name: 'Ray Serve gRPC',
      ...serving,
    }),
  ];
}

/** Reads a port. Undefined for a value that is neither a port nor a template, such as `$(PORT)`. */
function readPort(field: Field | undefined, usual: number): Read<number> {
  return field?.unknown ?? asPort(field?.text() ?? usual);
}

export function asPort(value: string | number | undefined): number | undefined {
  const port = Number(value);
  return isPort(port) ? port : undefined;
}

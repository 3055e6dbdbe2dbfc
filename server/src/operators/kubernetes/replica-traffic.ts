/** Replicas that find each other through their own headless Service. */
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { listVariables, readCommandLine } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { listMountedFiles } from '../../model/objects';
import { findTargetPortOn, isForMetrics, type Service, type ServicePort } from '../../model/services';
import { predictServiceCalls } from '../../traffic/calls/service-calls';
import type { Adapter } from '../system';

const PEER_PORT =
  /peer|gossip|cluster|raft|transport|member|election|follower|quorum|p2p|dist|epmd|jgroups|serf|intra|replica|mesh|bus/;
/** The ordinal of a replica, as in `zk-0` and `minio-{0...3}`. */
const ORDINAL = /-\d+$|^\d+\}$/;
const LISTS_PEERS = /seed|peer|join|cluster_?(nodes|hosts)|discovery|members|dns|headless|master_addr/i;

/** Adds the flows among replicas to what an adapter predicts for a Service. */
export function withReplicaTraffic(adapter: Adapter): Adapter {
  return (resource, context) => {
    const prediction = adapter(resource, context);
    const headless = prediction.services?.find((service) => service.headless);
    if (!headless) return prediction;
    return {
      ...prediction,
      flows: (model) => [...(prediction.flows?.(model) ?? []), ...predictReplicaFlows(headless, model)],
    };
  };
}

function predictReplicaFlows(service: Service, model: Model): Flow[] {
  // Leave out the pods of custom resources, whose adapters say what they need.
  const groups = model.listBackends(service).filter(({ replicated, role }) => replicated && role === undefined);
  return groups.flatMap((group) => predictFlowsWithin(group, service, model));
}

function predictFlowsWithin(group: PodGroup, service: Service, model: Model): Flow[] {
  const mention = findMention(group, service, model);
  const subdomain = [group.resource.root.get('spec', 'serviceName'), group.template.get('spec', 'subdomain')].find(
    (field) => field.text() === service.name,
  );
  const evidence = (mention ?? subdomain)?.span;
  if (!evidence) return [];
  const need: Need = {
    kind: 'service',
    severity: 'warning',
    reason: `The replicas find each other through Service "${service.name}".`,
    consequence: 'its replicas do not join each other',
  };
  const common = { from: group, to: group, resource: group.resource, evidence };
  const calls = predictServiceCalls(group, model).filter(({ to }) => to === group);
  const listed = service.ports.filter((port) => !isForMetrics(service, port));
  const forPeers = computePortsOn(group, listed, (port) => PEER_PORT.test(`${port.name ?? ''} ${port.target}`));
  const likely = forPeers.isEmpty ? computePortsOn(group, listed) : forPeers;
  const called = PortSet.union(calls.filter(({ anyPort }) => !anyPort).map(({ ports }) => ports));
  const plain = mention && !called.overlaps(likely) ? likely : PortSet.NONE;
  // The name of a headless Service leads to every port of the pods, listed or not.
  const declared = (group.ports ?? []).map(({ port, protocol }) => PortSet.of(port, protocol));
  const known = PortSet.union([...declared, computePortsOn(group, listed)]);
  const possible = group.runsToCompletion || known.isEmpty ? PortSet.ALL_TCP.union(known) : known;
  return [
    { ...common, ports: plain, need, anyPort: true },
    {
      ...common,
      ports: possible,
      need: markInferred(need, plain.isEmpty && called.isEmpty ? 'info' : 'hint'),
      anyPort: true,
    },
  ].filter(({ ports }) => !ports.isEmpty);
}

function computePortsOn(
  group: PodGroup,
  ports: readonly ServicePort[],
  isWanted?: (port: ServicePort) => boolean,
): PortSet {
  return PortSet.union(
    ports.flatMap((port) => {
      const target = (isWanted?.(port) ?? true) ? findTargetPortOn(group, port) : undefined;
      return target === undefined ? [] : PortSet.of(target, port.protocol);
    }),
  );
}

/** A setting that lists peers by the Service, or any text that names one particular replica behind it. */
function findMention(group: PodGroup, { name }: Service, { objects }: Model): Field | undefined {
  const { containers, template, resource } = group;
  const texts = [
    ...containers.flatMap((container) => listVariables(container, resource, objects)),
    ...[...containers.flatMap(readCommandLine), ...listMountedFiles(template, resource, objects)].map((value) => ({
      name: '',
      value,
    })),
  ];
  const namesPeers = (line: string, setting: string): boolean =>
    line.split(/[^\w.{}$()-]+/).some((word) => {
      const labels = word.split('.');
      const at = labels.indexOf(name);
      if (at === 0) return LISTS_PEERS.test(`${setting} ${line.replaceAll(name, '')}`);
      return at > 0 && ORDINAL.test(labels[at - 1] ?? '');
    });
  return texts.find(({ name: setting, value }) => {
    const text = value.text() ?? '';
    return text.includes(name) && text.split('\n').some((line) => !/^\s*#/.test(line) && namesPeers(line, setting));
  })?.value;
}

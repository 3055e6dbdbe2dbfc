import { changePort, findServicePortSlip, getPortSpan, listIdleNames, type WrittenPort } from '../checking/ports/slips';
import type { Report, Rule } from '../checking/rule';
import { PortSet } from '../kubernetes/ports';
import type { Fix } from '../manifests/edits/edit';
import type { ContainerPort, PodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { getDeclarationSpan } from '../model/pod-groups';
import { findTargetPortOn } from '../model/services';
import { unique, uniqueBy } from '../util/collections';
import { formatList, isTypoOf } from '../util/words';

export const namedPortUnknown: Rule = {
  id: 'named-port-unknown',
  *findMistakes(subject, model) {
    for (const written of listIdleNames(subject, model)) {
      const { name } = written.port;
      const [group] = written.destinations;
      if (name === undefined || !group || findServicePortSlip(written, model)) continue;
      // A name that is declared with another protocol is left to protocol-mismatch.
      if (written.destinations.some(({ ports }) => ports?.some((port) => port.name === name))) continue;
      yield reportMistake(name, written, group, model);
    }
  },
};

function reportMistake(name: string, written: WrittenPort, group: PodGroup, model: Model): Report {
  const declared = uniqueBy(
    written.destinations.flatMap(({ ports = [] }) => ports).filter((port) => port.protocol === written.port.protocol),
    ({ port }) => port,
  );
  const isNear = ({ name: other }: ContainerPort): boolean =>
    other !== undefined &&
    (isTypoOf(name, other) || other.split('-').includes(name) || name.split('-').includes(other));
  const near = declared.find(isNear);
  const meant = near ?? (declared.length === 1 ? declared[0] : undefined);
  const { protocol } = written.port;
  const candidates = near ? [near.port] : unique(written.destinations.flatMap((each) => listServedPorts(each, model)));
  const known = declared.map((port) => (port.name === undefined ? `${port.port}` : `${port.name} (${port.port})`));
  const evidence = known.length > 0 ? `The declared ports are ${formatList(known)}.` : 'They declare no port at all.';
  const use = (value: string | number): Fix => ({
    title: typeof value === 'number' ? `Use the number ${value}` : `Change to "${value}"`,
    edits: changePort(written, { port: value }),
  });
  return {
    severity: written.isOpenEnded && !near ? 'info' : 'warning',
    at: getPortSpan(written),
    message: `No container of ${describeEndpoint(group)} declares a port named "${name}", so this opens nothing. ${evidence}`,
    related: meant && [{ at: getDeclarationSpan(group, meant), message: 'This port is declared.' }],
    doubts: written.doubts,
    restsOnAbsence: written.isOpenEnded,
    // With no near miss, a flow that is denied shows which of the pods' ports was meant.
    intent: {
      opens: (port) => (port === written.port ? PortSet.ofEach(candidates, protocol) : undefined),
    },
    fixes(blockades) {
      const needed = candidates.filter((port) => blockades.some(({ closed }) => closed.has(port, protocol)));
      const numbers = needed.length > 0 || !meant ? needed : [meant.port];
      return [...(near?.name === undefined ? [] : [use(near.name)]), ...numbers.map(use)];
    },
  };
}

/** The ports that something is known to listen on, declared or not. */
function listServedPorts(group: PodGroup, model: Model): number[] {
  const targets = model
    .listServices(group)
    .flatMap(({ ports }) => ports.flatMap((port) => findTargetPortOn(group, port) ?? []));
  return [...[...(group.ports ?? []), ...group.listeners].map(({ port }) => port), ...targets];
}

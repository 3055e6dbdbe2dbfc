import {
  changePort,
  describePortMistake,
  findServicePortSlip,
  isAlreadyOpen,
  listIdlePorts,
  suggestAddingPort,
} from '../checking/ports/slips';
import type { Rule } from '../checking/rule';
import { PortSet } from '../kubernetes/ports';
import { describeEndpoint } from '../model/flows';
import { getDeclarationSpan } from '../model/pod-groups';

export const servicePortInPolicy: Rule = {
  id: 'service-port-in-policy',
  *findMistakes(subject, model) {
    for (const written of listIdlePorts(subject, model)) {
      const slip = findServicePortSlip(written, model);
      if (!slip) continue;
      const { service, servicePort, group, target } = slip;
      const { protocol } = servicePort;
      // Listing both ports is a habit that some network plugins reward.
      if (isAlreadyOpen(written, group, PortSet.of(target, protocol))) continue;
      const named = written.port.name === undefined ? `Port ${servicePort.port}` : `The port "${written.port.name}"`;
      yield {
        ...describePortMistake(written, { port: target, protocol }),
        message: `${named} belongs to Service "${service.name}". Policies see the port on which packets arrive at ${describeEndpoint(group)}, and that is ${target}.`,
        related: [{ at: getDeclarationSpan(group, servicePort), message: `The Service sends this port to ${target}.` }],
        fixes: () => [
          { title: `Use the pod's port ${target}`, edits: changePort(written, { port: target }) },
          suggestAddingPort(written, { port: target, protocol }),
        ],
      };
    }
  },
};

import { PortSet } from '../kubernetes/ports';
import { describeEndpoint } from '../model/flows';
import { addPort, changePort, declarationSpan, idlePorts, isAlreadyOpen, portMistake } from './support/port-slips';
import type { Rule } from './support/rule';

export const protocolMismatch: Rule = {
  id: 'protocol-mismatch',
  *mistakes(subject, model) {
    for (const written of idlePorts(subject, model)) {
      const { name, protocol = 'TCP', field, single, protocolAt } = written.port;
      const number = single?.integer();
      const declarations = written.destinations.flatMap((group) =>
        (group.ports ?? []).map((port) => ({ group, port })),
      );
      const match = declarations.find(({ port }) => (name === undefined ? port.port === number : port.name === name));
      if (!match) continue;
      const { group, port } = match;
      if (isAlreadyOpen(written, group, PortSet.of(port.port, port.protocol))) continue;
      // A container port with no protocol says TCP by default, and a Service that sends it UDP knows better.
      const isServed = model
        .servicesOf(group)
        .some(({ ports }) =>
          ports.some((each) => each.protocol === protocol && [port.port, port.name].includes(each.target)),
        );
      if (isServed) continue;
      const protocolField = protocolAt ?? field.get('protocol');
      const mistake = portMistake(written, port);
      yield {
        ...mistake,
        at: protocolField.exists ? protocolField.span : mistake.at,
        message: `This opens port ${name ?? port.port} for ${protocol}${protocolField.exists ? '' : ', the default'}, but ${describeEndpoint(group)} declares it as ${port.protocol}, which stays closed.`,
        related: [{ at: declarationSpan(group, port), message: `The port is ${port.protocol} here.` }],
        fixes: () => [
          {
            title: `Use the pod's protocol, ${port.protocol}`,
            edits: changePort(written, { protocol: port.protocol }),
          },
          addPort(written, port),
        ],
      };
    }
  },
};

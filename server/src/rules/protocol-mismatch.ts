import { isOpenToNobody } from '../checking/ports/listed-ports';
import {
  changePort,
  describePortMistake,
  isAlreadyOpen,
  listIdlePorts,
  suggestAddingPort,
  type WrittenPort,
} from '../checking/ports/slips';
import type { Report, Rule } from '../checking/rule';
import { isPort, PortSet } from '../kubernetes/ports';
import type { PodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model, Subject } from '../model/model';
import { getDeclarationSpan } from '../model/pod-groups';
import { findTargetPortOn, UDP_SERVICE } from '../model/services';
import { listAllowingRules, takesAllPods } from '../policy/policy';

export const protocolMismatch: Rule = {
  id: 'protocol-mismatch',
  *findMistakes(subject, model) {
    yield* findForgottenUdp(subject, model);
    for (const written of listIdlePorts(subject, model)) {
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
        .listServices(group)
        .some(({ ports }) =>
          ports.some((each) => each.protocol === protocol && [port.port, port.name].includes(each.target)),
        );
      if (isServed) continue;
      const protocolField = protocolAt ?? field.get('protocol');
      const mistake = describePortMistake(written, port);
      yield {
        ...mistake,
        at: protocolField.exists ? protocolField.span : mistake.at,
        message: `This opens port ${name ?? port.port} for ${protocol}${protocolField.exists ? '' : ', the default'}, but ${describeEndpoint(group)} declares it as ${port.protocol}, which stays closed.`,
        related: [{ at: getDeclarationSpan(group, port), message: `The port is ${port.protocol} here.` }],
        fixes: () => [
          {
            title: `Use the pod's protocol, ${port.protocol}`,
            edits: changePort(written, { protocol: port.protocol }),
          },
          suggestAddingPort(written, port),
        ],
      };
    }
  },
};

/** Reports a rule that lists for TCP alone a port to which a Service sends UDP, with no protocol or twice. */
function* findForgottenUdp({ prediction: { policies = [] } }: Subject, model: Model): Iterable<Report> {
  for (const policy of policies) {
    if (!model.objects.signs.has(UDP_SERVICE) || takesAllPods(policy.subject)) continue;
    for (const rule of listAllowingRules(policy, 'ingress')) {
      for (const port of rule.ports) {
        const number = port.single?.integer();
        if (!isPort(number) || !port.numbers.has(number) || port.numbers.has(number, 'UDP')) continue;
        const same = rule.ports.filter(({ single }) => single?.integer() === number);
        const isStated = (port.protocolAt ?? port.field.get('protocol')).exists;
        if (port !== same.at(-1)) continue;
        const mayBeMeant = isStated && same.length === 1;
        const meant = { port: number, protocol: 'UDP' } as const;
        const group = model.selectPods(policy.subject).find((each) => isUdpLockedOut(number, each, model));
        if (!group || model.governs(policy, group) !== 'yes') continue;
        const written: WrittenPort = {
          policy,
          direction: 'ingress',
          rule,
          port,
          destinations: [group],
          isOpenEnded: false,
          doubts: [],
        };
        yield {
          ...describePortMistake(written, meant),
          severity: mayBeMeant ? 'info' : 'warning',
          message: `This opens port ${number} for TCP${isStated ? '' : ', the default'}, but ${describeEndpoint(group)} also serves it over UDP, which stays closed.`,
          fixes: () => [suggestAddingPort(written, meant)],
        };
      }
    }
  }
}

/**
 * Whether UDP to a port is served and closed. Pods that declare it only for UDP are left to the check of idle ports.
 */
function isUdpLockedOut(number: number, group: PodGroup, model: Model): boolean {
  const declared = (group.ports ?? []).filter(({ port }) => port === number).map(({ protocol }) => protocol);
  if (declared.length > 0 && !declared.includes('TCP')) return false;
  const isServed = model
    .listServices(group)
    .some(({ ports }) => ports.some((port) => port.protocol === 'UDP' && findTargetPortOn(group, port) === number));
  return isServed && isOpenToNobody(PortSet.of(number, 'UDP'), group, model);
}

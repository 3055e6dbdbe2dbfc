/** Turns the description of an operator into a system. Teams write one in `.jobnet.yaml`, and so do simple built-in systems. */
import { API_SERVER, OPERATOR } from '../../config/operator-checks';
import type { Description, FlowDescription } from '../../config/operators';
import { isPort, PortSet } from '../../kubernetes/ports';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import { doubtsAbout, dropUnknown, isKnown, type Read } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Prediction } from '../../model/prediction';
import { derivedService, tcpServicePort, type Service } from '../../model/services';
import { unique } from '../../util/collections';
import { listed } from '../../util/words';
import { flowsBetween } from '../core/job-traffic';
import { apiServerFlow, operatorFlows } from '../core/needs';
import { scrapeFlows } from '../core/scraping';
import type { System, SystemIdentity } from '../system';
import { membersOf, type Member, type Named } from './pods';
import { Scope } from './scope';

export function describedSystem(id: string, description: Description): System {
  const { kind, name = id, operator, job = true, flows = [] } = description;
  const named = { ...description, name };
  const signs = operator && { image: containing(operator.image), labels: operator.labels };
  const system = { id, name, operator: signs };
  return {
    ...system,
    kinds: {
      [kind]: (resource, context) => {
        const members = membersOf(named, resource, context);
        if (members.length === 0) return withoutPods(named, resource);
        return {
          isJob: job,
          pods: members.map(({ group }) => group),
          services: servicesOf(named, resource, members),
          doubts: doubtsAbout(portsUsed(named, members), resource),
          flows: (model) => [
            ...flows.flatMap((flow) => flowsOf(system, flow, members, model)),
            ...members.flatMap((member) => metricsFlows(member, model)),
          ],
        };
      },
    },
  };
}

/** With no text, it matches nothing. */
function containing(text: string | undefined): RegExp {
  return new RegExp(text?.replace(/\W/g, '\\$&') ?? '(?!)');
}

/** Either the resource is half written, or the description has the wrong paths. */
function withoutPods({ name, pods }: Named, resource: Resource): Prediction {
  const paths = Object.values(pods).flatMap(({ each, template, podSpec }) =>
    [template ?? podSpec ?? each ?? []].flat().map((path) => path.replace(/^item\b/, `${each ?? ''}[]`)),
  );
  const cause = `No pods are predicted for ${describeResource(resource)}. The description of ${name} looks for them at ${listed(unique(paths), 'or')}.`;
  const doubt = { cause, remedy: 'Complete the resource, or correct the description.', at: nameSpan(resource) };
  return { gap: { ...doubt, namespace: resource.namespace, unfamiliar: resource.root, skipped: 'description' } };
}

function servicesOf({ services = [] }: Named, resource: Resource, members: readonly Member[]): Service[] {
  return services.flatMap((service) => {
    const whole = { scope: new Scope(resource), group: members[0]?.group };
    const chosen = service.pods === undefined ? [whole] : members.filter(({ key }) => key === service.pods);
    return chosen.flatMap(({ scope, group }) => {
      const name = scope.text(service.name);
      const selector = { ...group?.identity.owner, ...(service.pods === undefined ? {} : group?.identity.role) };
      if (name === undefined || Object.keys(selector).length === 0) return [];
      const ports =
        service.ports?.flatMap(({ port, targetPort = port }) => {
          const [number, target] = [scope.port(port), scope.port(targetPort)];
          return isPort(number) && isKnown(target) ? tcpServicePort(undefined, number, target) : [];
        }) ?? group?.listeners.map(({ port }) => tcpServicePort(undefined, port));
      return derivedService(resource, name, selector, { ports, headless: service.headless });
    });
  });
}

function flowsOf(system: SystemIdentity, flow: FlowDescription, members: readonly Member[], model: Model): Flow[] {
  const [from, to] = [[flow.from].flat(), [flow.to].flat()];
  const { severity = 'error', reason = `The description of ${system.name} lists this connection.` } = flow;
  const need = { severity, reason, consequence: 'the job does not work' };
  const sources = members.filter(({ key }) => from.includes(key)).map(({ group }) => group);
  const calls = to.includes(API_SERVER) ? sources : [];
  return [
    ...calls.map((group) => apiServerFlow(group, need, nameSpan(group.resource), model)),
    ...members
      .filter(({ key }) => to.includes(key))
      .flatMap(({ scope, group }) => {
        const ports = portsOf(flow, scope);
        if (ports.isEmpty) return [];
        const polls = from.includes(OPERATOR)
          ? operatorFlows(system, { to: group, ports }, need, nameSpan(group.resource), model)
          : [];
        return [...flowsBetween(sources, [group], ports, need), ...polls];
      }),
  ];
}

/** The ports that the description's flows and Services lead to. */
function portsUsed({ flows = [], services = [] }: Named, members: readonly Member[]): Read<number>[] {
  return members.flatMap(({ key, scope }) => {
    const called = flows.filter(({ to }) => [to].flat().includes(key)).flatMap(({ ports = [] }) => ports);
    const served = services
      .filter(({ pods = key }) => pods === key)
      .flatMap(({ ports = [] }) => ports.flatMap(({ port, targetPort = port }) => [port, targetPort]));
    return [...called, ...served].map((port) => scope.port(port));
  });
}

/** A reference is read for the destination, whose port it is. */
function portsOf({ ports }: FlowDescription, scope: Scope): PortSet {
  const numbers = ports?.flatMap((port) => dropUnknown(scope.port(port)) ?? []);
  return numbers ? PortSet.ofEach(numbers) : PortSet.ALL_TCP;
}

function metricsFlows({ group }: Member, model: Model): Flow[] {
  const { resource, listeners } = group;
  return listeners
    .filter(({ purpose }) => purpose === 'metrics')
    .flatMap(({ port }) => scrapeFlows(resource, group, PortSet.of(port), nameSpan(resource), model));
}

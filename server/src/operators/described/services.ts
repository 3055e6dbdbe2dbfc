import type { ServiceDescription } from '../../config/operators';
import { toLabelMap } from '../../kubernetes/labels';
import { isPort } from '../../kubernetes/ports';
import { readLabelSelector } from '../../kubernetes/selector';
import { composeField } from '../../manifests/compose';
import type { Field } from '../../manifests/field';
import { nameSpan, type Resource } from '../../manifests/resource';
import { isKnown } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import {
  derivedService,
  readServicePorts,
  tcpServicePort,
  unknownServicePorts,
  type Service,
} from '../../model/services';
import { readPublication } from '../ingress/publication';
import { decide } from './conditions';
import { membersNamed, readPairs, type Member, type Named } from './pods';
import { Scope } from './scope';

export interface DescribedService {
  readonly service: Service;
  /** As much of its spec as the resource decides. */
  readonly spec: Field | undefined;
}

/** @param reads Gets the values that the Services depend on, of which some may be unknown. */
export function servicesOf(
  { services = [] }: Named,
  resource: Resource,
  members: readonly Member[],
  reads: unknown[],
): DescribedService[] {
  return services.flatMap((entry) => {
    const whole = { scope: new Scope(resource), group: members[0]?.group };
    return (entry.pods === undefined ? [whole] : membersNamed(members, entry.pods)).flatMap(({ scope, group }) => {
      const [name, isCreated] = [scope.text(entry.name), decide(entry, scope)];
      reads.push(isCreated);
      if (name === undefined || isCreated === false) return [];
      const spec = specOf(entry, scope);
      const service =
        spec && entry.spec !== undefined
          ? readSpec(name, spec, resource, reads)
          : deriveService(name, entry, scope, group, reads);
      if (!service) return [];
      const publication = spec && readPublication(resource, manifestOf(spec, entry, scope));
      return { service: publication ? { ...service, publication } : service, spec };
    });
  });
}

function specOf({ spec, type }: ServiceDescription, scope: Scope): Field | undefined {
  if (spec !== undefined) return scope.field(spec);
  return type === undefined ? undefined : composeField({ type: scope.field(type) }, nameSpan(scope.resource));
}

function manifestOf(spec: Field, { annotationsFrom }: ServiceDescription, scope: Scope): Field {
  const written = annotationsFrom === undefined ? undefined : scope.field(annotationsFrom);
  const annotations = written && (written.unknown ? written : toLabelMap(readPairs(written)));
  return composeField({ metadata: { annotations }, spec }, nameSpan(scope.resource));
}

function readSpec(name: string, spec: Field, resource: Resource, reads: unknown[]): Service | undefined {
  const selector = readLabelSelector(spec.get('selector'));
  reads.push(...unknownServicePorts(spec.get('ports')));
  if (selector.requirements.length === 0) return undefined;
  const shape = { ports: readServicePorts(spec.get('ports')), headless: spec.get('clusterIP').text() === 'None' };
  return { ...derivedService(resource, name, {}, shape), selector };
}

function deriveService(
  name: string,
  entry: ServiceDescription,
  scope: Scope,
  group: PodGroup | undefined,
  reads: unknown[],
): Service | undefined {
  const role = entry.pods === undefined ? {} : group?.identity.role;
  const selector = { ...group?.identity.owner, ...role, ...scope.labels(entry.selector) };
  if (Object.keys(selector).length === 0) return undefined;
  const ports =
    entry.ports?.flatMap(({ name: portName, port, targetPort = port }) => {
      const number = scope.port(port);
      const target = targetPort === port ? number : scope.port(targetPort);
      reads.push(number, target);
      return isPort(number) && isKnown(target) ? tcpServicePort(portName, number, target) : [];
    }) ?? group?.listeners.map(({ port }) => tcpServicePort(undefined, port));
  return derivedService(scope.resource, name, selector, { ports, headless: entry.headless });
}

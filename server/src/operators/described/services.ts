import type { ServiceDescription } from '../../config/operators';
import { toLabelMap } from '../../kubernetes/labels';
import { isPort } from '../../kubernetes/ports';
import { readLabelSelector } from '../../kubernetes/selector';
import { composeField } from '../../manifests/compose';
import type { Field } from '../../manifests/field';
import { getNameSpan, type Resource } from '../../manifests/resource';
import { isKnown } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import {
  listUnknownServicePorts,
  makeDerivedService,
  makeTcpServicePort,
  readServicePorts,
  type Service,
} from '../../model/services';
import { readPublication } from '../ingress/publication';
import { Bindings } from './bindings';
import { decideConditional } from './conditions';
import { listGroupsNamed, readPairs, type DescribedGroup, type NamedDescription } from './pods';

export interface DescribedService {
  readonly service: Service;
  /** As much of the Service's spec as the resource decides. */
  readonly spec: Field | undefined;
}

/** @param reads Collects the values that the Services depend on, of which some may be unknown. */
export function listServices(
  { services = [] }: NamedDescription,
  resource: Resource,
  members: readonly DescribedGroup[],
  reads: unknown[],
): DescribedService[] {
  return services.flatMap((entry) => {
    const whole = { bindings: new Bindings(resource), group: members[0]?.group };
    return (entry.pods === undefined ? [whole] : listGroupsNamed(members, entry.pods)).flatMap(
      ({ bindings, group }) => {
        const [name, isCreated] = [bindings.text(entry.name), decideConditional(entry, bindings)];
        reads.push(isCreated);
        if (name === undefined || isCreated === false) return [];
        const spec = findSpec(entry, bindings);
        const service =
          spec && entry.spec !== undefined
            ? readSpec(name, spec, resource, reads)
            : deriveService(name, entry, bindings, group, reads);
        if (!service) return [];
        const publication = spec && readPublication(resource, composeManifest(spec, entry, bindings));
        return { service: publication ? { ...service, publication } : service, spec };
      },
    );
  });
}

function findSpec({ spec, type }: ServiceDescription, bindings: Bindings): Field | undefined {
  if (spec !== undefined) return bindings.field(spec);
  return type === undefined ? undefined : composeField({ type: bindings.field(type) }, getNameSpan(bindings.resource));
}

function composeManifest(spec: Field, { annotationsFrom }: ServiceDescription, bindings: Bindings): Field {
  const written = annotationsFrom === undefined ? undefined : bindings.field(annotationsFrom);
  const annotations = written && (written.unknown ? written : toLabelMap(readPairs(written)));
  return composeField({ metadata: { annotations }, spec }, getNameSpan(bindings.resource));
}

function readSpec(name: string, spec: Field, resource: Resource, reads: unknown[]): Service | undefined {
  const selector = readLabelSelector(spec.get('selector'));
  reads.push(...listUnknownServicePorts(spec.get('ports')));
  if (selector.requirements.length === 0) return undefined;
  const shape = { ports: readServicePorts(spec.get('ports')), headless: spec.get('clusterIP').text() === 'None' };
  return { ...makeDerivedService(resource, name, {}, shape), selector };
}

function deriveService(
  name: string,
  entry: ServiceDescription,
  bindings: Bindings,
  group: PodGroup | undefined,
  reads: unknown[],
): Service | undefined {
  const role = entry.pods === undefined ? {} : group?.identity.role;
  const selector = { ...group?.identity.owner, ...role, ...bindings.labels(entry.selector) };
  if (Object.keys(selector).length === 0) return undefined;
  const ports =
    entry.ports?.flatMap(({ name: portName, port, targetPort = port }) => {
      const number = bindings.port(port);
      const target = targetPort === port ? number : bindings.port(targetPort);
      reads.push(number, target);
      return isPort(number) && isKnown(target) ? makeTcpServicePort(portName, number, target) : [];
    }) ?? group?.listeners.map(({ port }) => makeTcpServicePort(undefined, port));
  return makeDerivedService(bindings.resource, name, selector, { ports, headless: entry.headless });
}

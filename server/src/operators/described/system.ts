/** Turns the description of an operator into a system. Teams write one in `.jobnet.yaml`, and so do simple built-in systems. */
import type { Description } from '../../config/operators';
import { PortSet } from '../../kubernetes/ports';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import { doubtsAbout } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import { urlFlows } from '../../traffic/calls/flows';
import { unique } from '../../util/collections';
import { listed } from '../../util/words';
import { loadBalancerFlows } from '../ingress/load-balancers';
import { scrapeFlows } from '../prometheus/scraping';
import type { Adapter, System, SystemIdentity } from '../system';
import { decide } from './conditions';
import { describedFamilies } from './family';
import { listedFlows, neighboursOf, readsOfFlow } from './flows';
import { membersOf, type Member, type Named } from './pods';
import { Scope } from './scope';
import { servicesOf } from './services';
import { readsOfShape, shapedFlows } from './shapes';

/** @param descriptions One for each kind. The first names the operator. */
export function describedSystem(id: string, ...descriptions: readonly [Description, ...Description[]]): System {
  const [{ name = id, operator }] = descriptions;
  return describedKinds(
    { id, name, operator: operator && { ...operator, image: containing(operator.image) } },
    descriptions,
  );
}

export function describedKinds(system: SystemIdentity, descriptions: readonly Description[]): System {
  return {
    ...system,
    kinds: Object.fromEntries(descriptions.map((each) => [each.kind, describedAdapter(system, each)])),
    apis: Object.fromEntries(descriptions.flatMap(({ kind, versions }) => (versions ? [[kind, { versions }]] : []))),
    jobTypes: descriptions.map(({ kind }) => kind),
    // The pods of a kind with neighbours are only a part of a job.
    families: descriptions.flatMap((each) => (each.neighbours ? [] : describedFamilies(system, each))),
  };
}

export function describedAdapter(system: SystemIdentity, description: Description): Adapter {
  const { job = true, flows = [], traffic = [] } = description;
  const named = { name: system.name, ...description };
  const hasPods = Object.keys(description.pods).length > 0;
  return (resource, context) => {
    const members = membersOf(named, resource, context);
    if (hasPods && members.length === 0) return withoutPods(named, resource);
    const whole = new Scope(resource);
    const reads = [
      ...members.flatMap((member) => readsOfGroup(named, member)),
      ...flows.flatMap((flow) => readsOfFlow(flow, members)),
      ...traffic.flatMap((shape) => readsOfShape(shape, members, whole)),
    ];
    const services = servicesOf(named, resource, members, reads);
    return {
      isJob: job && hasPods,
      pods: members.map(({ group }) => group),
      services: services.map(({ service }) => service),
      doubts: doubtsAbout(reads, resource),
      flows(model) {
        const ends = [...members, ...neighboursOf(named, resource, model)];
        return [
          ...traffic.flatMap((shape) => shapedFlows(shape, members, whole)),
          ...flows.flatMap((flow) => listedFlows(system, flow, ends, model)),
          ...members.flatMap((member) => [...metricsFlows(member, model), ...downloadsOf(named, member, model)]),
          ...services.flatMap(({ service, spec }) => (spec ? loadBalancerFlows(service, spec, model) : [])),
        ];
      },
    };
  };
}

/** With no text, it matches nothing. */
function containing(text: string | undefined): RegExp {
  return new RegExp(text?.replace(/\W/g, '\\$&') ?? '(?!)');
}

/** Either the resource is half written, or the description has the wrong paths. */
function withoutPods({ name, pods }: Named, resource: Resource): Prediction {
  const whole = new Scope(resource);
  if (Object.values(pods).every((entry) => entry.each === undefined && decide(entry, whole) === false)) return {};
  const paths = Object.values(pods).flatMap(({ each, template, podSpec }) =>
    [template ?? podSpec ?? each ?? []].flat().map((path) => path.replace(/^item\b/, `${each ?? ''}[]`)),
  );
  const cause = `No pods are predicted for ${describeResource(resource)}. The description of ${name} looks for them at ${listed(unique(paths), 'or')}.`;
  const doubt = { cause, remedy: 'Complete the resource, or correct the description.', at: nameSpan(resource) };
  return { gap: { ...doubt, namespace: resource.namespace, unfamiliar: resource.root, skipped: 'description' } };
}

/** The conditions that decide whether a group exists, and what it downloads. */
function readsOfGroup({ pods }: Named, { key, scope }: Member): unknown[] {
  const entry = pods[key] ?? {};
  return [entry, ...(entry.variants ?? []).filter(({ downloads }) => downloads)].map((each) => decide(each, scope));
}

function metricsFlows({ group }: Member, model: Model): Flow[] {
  const { resource, listeners } = group;
  return listeners
    .filter(({ purpose }) => purpose === 'metrics')
    .flatMap(({ port }) => scrapeFlows(resource, group, PortSet.of(port), nameSpan(resource), model));
}

function downloadsOf({ pods }: Named, { key, scope, group }: Member, model: Model): Flow[] {
  const { downloads = [], variants = [] } = pods[key] ?? {};
  const more = variants.flatMap((variant) =>
    variant.downloads && decide(variant, scope) === true ? variant.downloads : [],
  );
  return scope
    .fields([downloads, more].flat())
    .flatMap((field) => [field, ...field.items()])
    .flatMap((field) => urlFlows(group, field.text() ?? '', field, model));
}

/** Turns the description of an operator, from `.jobnet.yaml` or from a simple built-in system, into a system. */
import escapeRegExp from 'escape-string-regexp';
import type { Description } from '../../config/operators';
import { PortSet } from '../../kubernetes/ports';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { doubtUnknowns } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import { predictUrlFlows } from '../../traffic/calls/flows';
import { unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { predictLoadBalancerFlows } from '../ingress/load-balancers';
import { predictScrapeFlows } from '../prometheus/scraping';
import type { Adapter, System, SystemIdentity } from '../system';
import { Bindings } from './bindings';
import { decideConditional } from './conditions';
import { defineFamilies } from './family';
import { listFlowReads, listNeighbours, predictListedFlows } from './flows';
import { listGroups, type DescribedGroup, type NamedDescription } from './pods';
import { listServices } from './services';
import { listShapeReads, predictShapedFlows } from './shapes';

/** @param descriptions One for each kind. The first names the operator. */
export function defineSystem(id: string, ...descriptions: readonly [Description, ...Description[]]): System {
  const [{ name = id, operator }] = descriptions;
  return defineKinds(
    { id, name, operator: operator && { ...operator, image: makeImagePattern(operator.image) } },
    descriptions,
  );
}

export function defineKinds(system: SystemIdentity, descriptions: readonly Description[]): System {
  return {
    ...system,
    kinds: Object.fromEntries(descriptions.map((each) => [each.kind, defineAdapter(system, each)])),
    apis: Object.fromEntries(descriptions.flatMap(({ kind, versions }) => (versions ? [[kind, { versions }]] : []))),
    jobTypes: descriptions.map(({ kind }) => kind),
    // The pods of a kind with neighbours are only a part of a job.
    families: descriptions.flatMap((each) => (each.neighbours ? [] : defineFamilies(system, each))),
  };
}

export function defineAdapter(system: SystemIdentity, description: Description): Adapter {
  const { job = true, flows = [], traffic = [] } = description;
  const named = { name: system.name, ...description };
  const hasPods = Object.keys(description.pods).length > 0;
  return (resource, context) => {
    const members = listGroups(named, resource, context);
    if (hasPods && members.length === 0) return withoutPods(named, resource);
    const whole = new Bindings(resource);
    const reads = [
      ...members.flatMap((member) => listGroupReads(named, member)),
      ...flows.flatMap((flow) => listFlowReads(flow, members)),
      ...traffic.flatMap((shape) => listShapeReads(shape, members, whole)),
    ];
    const services = listServices(named, resource, members, reads);
    return {
      isJob: job && hasPods,
      pods: members.map(({ group }) => group),
      services: services.map(({ service }) => service),
      doubts: doubtUnknowns(reads, resource),
      flows(model) {
        const ends = [...members, ...listNeighbours(named, resource, model)];
        return [
          ...traffic.flatMap((shape) => predictShapedFlows(shape, members, whole)),
          ...flows.flatMap((flow) => predictListedFlows(system, flow, ends, model)),
          ...members.flatMap((member) => [
            ...predictMetricsFlows(member, model),
            ...predictDownloads(named, member, model),
          ]),
          ...services.flatMap(({ service, spec }) => (spec ? predictLoadBalancerFlows(service, spec, model) : [])),
        ];
      },
    };
  };
}

/** A pattern for images that contain a text. With no text, it matches nothing. */
function makeImagePattern(text: string | undefined): RegExp {
  return new RegExp(text === undefined ? '(?!)' : escapeRegExp(text));
}

/**
 * The prediction when no pods are found: either the resource is half written, or the description has the wrong paths.
 */
function withoutPods({ name, pods }: NamedDescription, resource: Resource): Prediction {
  const whole = new Bindings(resource);
  if (Object.values(pods).every((entry) => entry.each === undefined && decideConditional(entry, whole) === false))
    return {};
  const paths = Object.values(pods).flatMap(({ each, template, podSpec }) =>
    [template ?? podSpec ?? each ?? []].flat().map((path) => path.replace(/^item\b/, `${each ?? ''}[]`)),
  );
  const cause = `No pods are predicted for ${describeResource(resource)}. The description of ${name} looks for them at ${formatList(unique(paths), 'or')}.`;
  const doubt = { cause, remedy: 'Complete the resource, or correct the description.', at: getNameSpan(resource) };
  return { gap: { ...doubt, namespace: resource.namespace, unfamiliar: resource.root, skipped: 'description' } };
}

/** The conditions that decide whether a group exists, and what it downloads. */
function listGroupReads({ pods }: NamedDescription, { key, bindings }: DescribedGroup): unknown[] {
  const entry = pods[key] ?? {};
  return [entry, ...(entry.variants ?? []).filter(({ downloads }) => downloads)].map((each) =>
    decideConditional(each, bindings),
  );
}

function predictMetricsFlows({ group }: DescribedGroup, model: Model): Flow[] {
  const { resource, listeners } = group;
  return listeners
    .filter(({ purpose }) => purpose === 'metrics')
    .flatMap(({ port }) => predictScrapeFlows(resource, group, PortSet.of(port), getNameSpan(resource), model));
}

function predictDownloads({ pods }: NamedDescription, { key, bindings, group }: DescribedGroup, model: Model): Flow[] {
  const { downloads = [], variants = [] } = pods[key] ?? {};
  const more = variants.flatMap((variant) =>
    variant.downloads && decideConditional(variant, bindings) === true ? variant.downloads : [],
  );
  return bindings
    .fields([downloads, more].flat())
    .flatMap((field) => [field, ...field.items()])
    .flatMap((field) => predictUrlFlows(group, field.text() ?? '', field, model));
}

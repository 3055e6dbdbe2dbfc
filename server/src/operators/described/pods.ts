import type { Description, PodsDescription } from '../../config/operators';
import { makeAddedLabels, makeOptionalLabels, readLabels, type Label, type LabelMap } from '../../kubernetes/labels';
import { composeField, type JsonWithFields } from '../../manifests/compose';
import type { Field, Unknown } from '../../manifests/field';
import { ANY, isLiteral } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { dropUnknown, isUnknown } from '../../manifests/unknown';
import { findAccountIn, type Account, type Listener, type PodGroup } from '../../model/endpoints';
import { makeAddedPort, readContainerPorts, type PodDraft } from '../../model/pod-groups';
import { groupBy } from '../../util/collections';
import type { AdapterContext } from '../system';
import { Bindings } from './bindings';
import { decideConditional } from './conditions';

/** References whose value varies within a job. A label that holds one does not stand for the whole job. */
const VARYING = /\$\((role|ordinal|index|nonzero|time|hash|any|item\b)/;

export type NamedDescription = Description & { readonly name: string };

type Server = Listener & { readonly portName: string | undefined };

export interface DescribedGroup<Group = PodGroup> {
  /** The group's name under `pods`, which all the groups of an `each` share. */
  readonly key: string;
  readonly bindings: Bindings;
  readonly group: Group;
}

export function listGroups(
  description: NamedDescription,
  resource: Resource,
  { pods }: AdapterContext,
): DescribedGroup[] {
  return Object.entries(description.pods).flatMap(([key, entry]) =>
    listBindings(key, entry, resource).flatMap((outer) => {
      const entered = enterGroup(entry, outer);
      return entered ? [{ key, bindings: entered.bindings, group: pods(draftPods(description, entry, entered)) }] : [];
    }),
  );
}

/** The groups that some names refer to. A name is a key of `pods`, perhaps with a role, as in `workers/gpu`. */
export function listGroupsNamed<Group>(
  members: readonly DescribedGroup<Group>[],
  names: string | readonly string[],
): DescribedGroup<Group>[] {
  const wanted = [names].flat();
  return members.filter(
    ({ key, bindings }) => wanted.includes(key) || wanted.includes(`${key}/${bindings.word('role') ?? ''}`),
  );
}

export function listOwnerKeys({ identifiedBy, labels = {} }: Description): string[] {
  return (
    identifiedBy ??
    Object.keys(filterLabels(labels, (_, text) => /\$\((metadata\.)?name\)/.test(text) && !VARYING.test(text)))
  );
}

export function listGroupServers({ ports = [] }: PodsDescription, bindings: Bindings): (Server | Unknown)[] {
  return ports.flatMap((entry): Server | Unknown | [] => {
    const { name: portName, purpose = 'internal', runsCode, title = `the ${portName ?? purpose} port` } = entry;
    const isServed = decideConditional(entry, bindings);
    const port = isServed === true ? bindings.port(entry.port) : isServed || undefined;
    if (port === undefined || isUnknown(port)) return port ?? [];
    return { port, portName, name: title, purpose, runsCode, awaitsClients: purpose === 'client' };
  });
}

export function filterLabels(labels: LabelMap, keep: (key: string, value: string) => boolean): LabelMap {
  return Object.fromEntries(Object.entries(labels).filter(([key, value]) => keep(key, value)));
}

function listBindings(key: string, { each, role }: PodsDescription, resource: Resource): Bindings[] {
  const collection = each === undefined ? undefined : new Bindings(resource).field(each);
  const items = collection ? [...collection.items(), ...collection.entries()] : [undefined];
  return items.map((item) => {
    const itemName = typeof item?.step === 'string' ? item.key.toLowerCase() : item?.get('name').text();
    const usual = new Bindings(resource, { item, role: itemName ?? (item ? `${key}-${item.key}` : key) });
    const chosen = role === undefined ? undefined : usual.text(role);
    return chosen === undefined ? usual : usual.with({ role: chosen });
  });
}

interface Entered {
  readonly bindings: Bindings;
  readonly template: Field;
  readonly isReplicated: boolean;
}

/** The template and bindings of a group. Undefined if the resource lacks the group, which a templated one may have. */
function enterGroup(entry: PodsDescription, outer: Bindings): Entered | undefined {
  const template = findTemplate(entry, outer);
  if (!template) return undefined;
  const bindings = outer.with({ template });
  const counted = entry.variants?.findLast(
    (variant) => variant.replicas && decideConditional(variant, bindings) !== false,
  );
  const count = countReplicas(counted?.replicas ?? entry.replicas, bindings);
  if (count < (entry.minReplicas ?? 0) || decideConditional(entry, bindings) === false) return undefined;
  const isReplicated = count > 1;
  return { bindings: bindings.with({ isReplicated }), template, isReplicated };
}

function findTemplate(entry: PodsDescription, bindings: Bindings): Field | undefined {
  if (entry.mergedTemplates)
    return mergeTemplates(bindings.fields(entry.mergedTemplates), getNameSpan(bindings.resource));
  const paths = entry.template ?? entry.podSpec;
  if (!paths) return composeField({}, getNameSpan(bindings.resource));
  const place = bindings.fields(paths).find(({ exists }) => exists);
  return entry.template ? place : place?.under('spec');
}

function draftPods(
  description: NamedDescription,
  entry: PodsDescription,
  { bindings, template, isReplicated }: Entered,
): PodDraft {
  const [common, own] = [bindings.labels(description.labels), bindings.labels(entry.labels)];
  const copied = bindings.fields(entry.labelsFrom);
  const layers = bindings.fields(entry.mergedTemplates).map((layer) => layer.get('metadata'));
  const owner = listOwnerKeys(description);
  const servers = listGroupServers(entry, bindings);
  return {
    role: bindings.word('role') || undefined,
    template,
    defaults: layers.flatMap((metadata) => readLabels(metadata.get('labels'))),
    overrides: [
      ...copied.flatMap(readPairs),
      ...makeOptionalLabels(description.name, bindings.labels(description.optionalLabels)),
      ...makeAddedLabels(description.name, { ...common, ...own }),
      ...listVariantLabels(description, entry, bindings, { ...common, ...own }),
    ],
    partlyUnknown: [...copied, ...layers.map((metadata) => metadata.get('labels'))].some(({ unknown }) => unknown),
    labelsAt: entry.template ? undefined : (layers.at(-1)?.get('labels') ?? copied.at(-1) ?? null),
    annotations: [...layers.map((metadata) => metadata.get('annotations')), ...bindings.fields(entry.annotationsFrom)],
    identity: {
      owner: filterLabels(common, (key) => owner.includes(key)),
      role: filterLabels({ ...own, ...common }, (key, value) => isLiteral(value) && !owner.includes(key)),
    },
    account: entry.serviceAccount ? findAccount(description, entry, bindings) : undefined,
    extraPorts: servers
      .filter((server) => isUnknown(server) || !isDeclared(server, template))
      .map((server) => (isUnknown(server) ? server : makeAddedPort(server.portName, server.port))),
    listeners: servers,
    replicated: isReplicated,
    runsToCompletion: description.runsToCompletion,
  };
}

/** The service account of a group. Where groups share the field, its roles are taken to be for the first group. */
function findAccount({ pods }: NamedDescription, entry: PodsDescription, bindings: Bindings): Account | undefined {
  const [first] = Object.values(pods);
  const ofFirst = first === entry ? undefined : findAccountIn(bindings.fields(first?.serviceAccount));
  return findAccountIn(bindings.fields(entry.serviceAccount), ofFirst?.field);
}

/** Reads labels from a map, or from a text such as `team:nlp,tier:gold`. */
export function readPairs(field: Field): Label[] {
  const pairs = field.unknown ? [] : (field.string()?.matchAll(/([^\s,:=]+)\s*[:=]\s*([^\s,]*)/g) ?? []);
  const origin = field.path;
  return [...readLabels(field), ...Array.from(pairs, ([, key = '', value = '']) => ({ key, value, origin }))];
}

/**
 * The labels that variants add. Where a template decides, they are optional, and one they replace may have any value.
 */
function listVariantLabels(
  { name }: NamedDescription,
  { variants = [] }: PodsDescription,
  bindings: Bindings,
  usual: LabelMap,
): Label[] {
  const labels: Label[] = [];
  const isSet = (key: string): boolean => key in usual || labels.some((label) => label.key === key && !label.optional);
  const undecided = (label: Label): Label =>
    isSet(label.key) ? { ...label, value: ANY } : { ...label, optional: true };
  for (const variant of variants) {
    const holds = decideConditional(variant, bindings);
    if (holds === false) continue;
    const certain = makeAddedLabels(name, bindings.labels(variant.labels));
    labels.push(
      ...makeOptionalLabels(name, bindings.labels(variant.optionalLabels)),
      ...(holds === true ? certain : certain.map(undecided)),
    );
  }
  return labels;
}

function isDeclared({ port, portName }: Server, template: Field): boolean {
  const declared = template.get('spec', 'containers').items().flatMap(readContainerPorts);
  return declared.some((each) => each.port === port && each.name === portName && each.protocol === 'TCP');
}

/** The number of replicas, which is infinite if the description gives none or the field cannot be read. */
function countReplicas(replicas: PodsDescription['replicas'], bindings: Bindings): number {
  if (typeof replicas !== 'string') return replicas ?? Infinity;
  const field = bindings.field(replicas);
  return field.exists ? (dropUnknown(field.integer()) ?? Infinity) : 1;
}

/** One pod template with the specs of several, the strongest last. The metadata is left to the caller. */
function mergeTemplates(templates: readonly Field[], cause: Span): Field {
  return composeField({ spec: mergeFields(templates.map((template) => template.get('spec'))) }, cause);
}

/** Merges layers, the strongest last: maps by key, and lists of named items by name. */
function mergeFields(layers: readonly Field[]): JsonWithFields | undefined {
  const written = layers.filter(({ exists }) => exists);
  if (written.length <= 1) return written[0];
  if (written.every(({ node }) => node?.kind === 'map')) {
    const byKey = groupBy(
      written.flatMap((layer) => layer.entries()),
      ({ key }) => key,
    );
    return Object.fromEntries(Array.from(byKey, ([key, values]) => [key, mergeFields(values)]));
  }
  const items = written.flatMap((layer) => layer.items());
  if (items.length === 0 || !items.every((item) => item.get('name').exists)) return written.at(-1);
  return Array.from(groupBy(items, (item) => item.get('name').text()).values(), (same) => mergeFields(same) ?? null);
}

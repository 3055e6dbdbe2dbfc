import type { Description, PodsDescription } from '../../config/operators';
import { addedLabels, optionalLabels, writtenLabels, type Label, type LabelMap } from '../../kubernetes/labels';
import { composeField, type Parts } from '../../manifests/compose';
import type { Field, Unknown } from '../../manifests/field';
import { ANY, isLiteral } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { dropUnknown, isUnknown } from '../../manifests/unknown';
import { accountIn, type Account, type Listener, type PodGroup } from '../../model/endpoints';
import { addedPort, containerPorts, type PodDraft } from '../../model/pod-groups';
import { groupBy } from '../../util/collections';
import type { AdapterContext } from '../system';
import { decide } from './conditions';
import { Scope } from './scope';

/** A label that holds one of these beside the name does not stand for the whole job. */
const VARYING = /\$\((role|ordinal|index|nonzero|time|hash|any|item\b)/;

export type Named = Description & { readonly name: string };

type Server = Listener & { readonly portName: string | undefined };

export interface Member<Group = PodGroup> {
  /** Its name under `pods`, which all the groups of an `each` share. */
  readonly key: string;
  readonly scope: Scope;
  readonly group: Group;
}

export function membersOf(description: Named, resource: Resource, { pods }: AdapterContext): Member[] {
  return Object.entries(description.pods).flatMap(([key, entry]) =>
    scopesOf(key, entry, resource).flatMap((outer) => {
      const entered = enterGroup(entry, outer);
      return entered ? [{ key, scope: entered.scope, group: pods(draftOf(description, entry, entered)) }] : [];
    }),
  );
}

/** In the order of the members. A name is one under `pods`, or that and a role, as in `workers/gpu`. */
export function membersNamed<Group>(
  members: readonly Member<Group>[],
  names: string | readonly string[],
): Member<Group>[] {
  const wanted = [names].flat();
  return members.filter(
    ({ key, scope }) => wanted.includes(key) || wanted.includes(`${key}/${scope.word('role') ?? ''}`),
  );
}

export function ownerKeys({ identifiedBy, labels = {} }: Description): string[] {
  return (
    identifiedBy ??
    Object.keys(filterLabels(labels, (_, text) => /\$\((metadata\.)?name\)/.test(text) && !VARYING.test(text)))
  );
}

export function serversOf({ ports = [] }: PodsDescription, scope: Scope): (Server | Unknown)[] {
  return ports.flatMap((entry): Server | Unknown | [] => {
    const { name: portName, purpose = 'internal', runsCode, title = `the ${portName ?? purpose} port` } = entry;
    const isServed = decide(entry, scope);
    const port = isServed === true ? scope.port(entry.port) : isServed || undefined;
    if (port === undefined || isUnknown(port)) return port ?? [];
    return { port, portName, name: title, purpose, runsCode, awaitsClients: purpose === 'client' };
  });
}

export function filterLabels(labels: LabelMap, keep: (key: string, value: string) => boolean): LabelMap {
  return Object.fromEntries(Object.entries(labels).filter(([key, value]) => keep(key, value)));
}

function scopesOf(key: string, { each, role }: PodsDescription, resource: Resource): Scope[] {
  const collection = each === undefined ? undefined : new Scope(resource).field(each);
  const items = collection ? [...collection.items(), ...collection.entries()] : [undefined];
  return items.map((item) => {
    const itemName = typeof item?.step === 'string' ? item.key.toLowerCase() : item?.get('name').text();
    const usual = new Scope(resource, { item, role: itemName ?? (item ? `${key}-${item.key}` : key) });
    const chosen = role === undefined ? undefined : usual.text(role);
    return chosen === undefined ? usual : usual.with({ role: chosen });
  });
}

interface Entered {
  readonly scope: Scope;
  readonly template: Field;
  readonly isReplicated: boolean;
}

/** Undefined for a group that this resource does not have. Where a template decides, it is taken to exist. */
function enterGroup(entry: PodsDescription, outer: Scope): Entered | undefined {
  const template = templateOf(entry, outer);
  if (!template) return undefined;
  const scope = outer.with({ template });
  const counted = entry.variants?.findLast((variant) => variant.replicas && decide(variant, scope) !== false);
  const count = countOf(counted?.replicas ?? entry.replicas, scope);
  if (count < (entry.minReplicas ?? 0) || decide(entry, scope) === false) return undefined;
  const isReplicated = count > 1;
  return { scope: scope.with({ isReplicated }), template, isReplicated };
}

function templateOf(entry: PodsDescription, scope: Scope): Field | undefined {
  if (entry.mergedTemplates) return mergeTemplates(scope.fields(entry.mergedTemplates), nameSpan(scope.resource));
  const paths = entry.template ?? entry.podSpec;
  if (!paths) return composeField({}, nameSpan(scope.resource));
  const place = scope.fields(paths).find(({ exists }) => exists);
  return entry.template ? place : place?.under('spec');
}

function draftOf(description: Named, entry: PodsDescription, { scope, template, isReplicated }: Entered): PodDraft {
  const [common, own] = [scope.labels(description.labels), scope.labels(entry.labels)];
  const copied = scope.fields(entry.labelsFrom);
  const layers = scope.fields(entry.mergedTemplates).map((layer) => layer.get('metadata'));
  const owner = ownerKeys(description);
  const servers = serversOf(entry, scope);
  return {
    role: scope.word('role') || undefined,
    template,
    defaults: layers.flatMap((metadata) => writtenLabels(metadata.get('labels'))),
    overrides: [
      ...copied.flatMap(readPairs),
      ...optionalLabels(description.name, scope.labels(description.optionalLabels)),
      ...addedLabels(description.name, { ...common, ...own }),
      ...variantLabels(description, entry, scope, { ...common, ...own }),
    ],
    partlyUnknown: [...copied, ...layers.map((metadata) => metadata.get('labels'))].some(({ unknown }) => unknown),
    labelsAt: entry.template ? undefined : (layers.at(-1)?.get('labels') ?? copied.at(-1) ?? null),
    annotations: [...layers.map((metadata) => metadata.get('annotations')), ...scope.fields(entry.annotationsFrom)],
    identity: {
      owner: filterLabels(common, (key) => owner.includes(key)),
      role: filterLabels({ ...own, ...common }, (key, value) => isLiteral(value) && !owner.includes(key)),
    },
    account: entry.serviceAccount ? accountOf(description, entry, scope) : undefined,
    extraPorts: servers
      .filter((server) => isUnknown(server) || !isDeclared(server, template))
      .map((server) => (isUnknown(server) ? server : addedPort(server.portName, server.port))),
    listeners: servers,
    replicated: isReplicated,
    runsToCompletion: description.runsToCompletion,
  };
}

/** Where groups share the field, the roles of the account are taken to be for the first group. */
function accountOf({ pods }: Named, entry: PodsDescription, scope: Scope): Account | undefined {
  const [first] = Object.values(pods);
  const ofFirst = first === entry ? undefined : accountIn(scope.fields(first?.serviceAccount));
  return accountIn(scope.fields(entry.serviceAccount), ofFirst?.field);
}

/** From a map, or from a text such as `team:nlp,tier:gold`. */
export function readPairs(field: Field): Label[] {
  const pairs = field.unknown ? [] : (field.string()?.matchAll(/([^\s,:=]+)\s*[:=]\s*([^\s,]*)/g) ?? []);
  const origin = field.path;
  return [...writtenLabels(field), ...Array.from(pairs, ([, key = '', value = '']) => ({ key, value, origin }))];
}

/** Where a template decides on a variant, its labels are optional, and one that it would replace may have any value. */
function variantLabels({ name }: Named, { variants = [] }: PodsDescription, scope: Scope, usual: LabelMap): Label[] {
  const labels: Label[] = [];
  const isSet = (key: string): boolean => key in usual || labels.some((label) => label.key === key && !label.optional);
  const undecided = (label: Label): Label =>
    isSet(label.key) ? { ...label, value: ANY } : { ...label, optional: true };
  for (const variant of variants) {
    const holds = decide(variant, scope);
    if (holds === false) continue;
    const certain = addedLabels(name, scope.labels(variant.labels));
    labels.push(
      ...optionalLabels(name, scope.labels(variant.optionalLabels)),
      ...(holds === true ? certain : certain.map(undecided)),
    );
  }
  return labels;
}

function isDeclared({ port, portName }: Server, template: Field): boolean {
  const declared = template.get('spec', 'containers').items().flatMap(containerPorts);
  return declared.some((each) => each.port === port && each.name === portName && each.protocol === 'TCP');
}

/** A count that is not given, or cannot be read, may be anything. */
function countOf(replicas: PodsDescription['replicas'], scope: Scope): number {
  if (typeof replicas !== 'string') return replicas ?? Infinity;
  const field = scope.field(replicas);
  return field.exists ? (dropUnknown(field.integer()) ?? Infinity) : 1;
}

/** One pod template with the specs of several, the strongest last. The metadata is left to the caller. */
function mergeTemplates(templates: readonly Field[], cause: Span): Field {
  return composeField({ spec: merge(templates.map((template) => template.get('spec'))) }, cause);
}

/** Maps merge by key, and lists of named items by name. */
function merge(layers: readonly Field[]): Parts | undefined {
  const written = layers.filter(({ exists }) => exists);
  if (written.length <= 1) return written[0];
  if (written.every(({ node }) => node?.kind === 'map')) {
    const byKey = groupBy(
      written.flatMap((layer) => layer.entries()),
      ({ key }) => key,
    );
    return Object.fromEntries(Array.from(byKey, ([key, values]) => [key, merge(values)]));
  }
  const items = written.flatMap((layer) => layer.items());
  if (items.length === 0 || !items.every((item) => item.get('name').exists)) return written.at(-1);
  return Array.from(groupBy(items, (item) => item.get('name').text()).values(), (same) => merge(same) ?? null);
}

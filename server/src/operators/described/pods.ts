import type { Description, PodsDescription } from '../../config/operators';
import { addedLabels, optionalLabels, writtenLabels, type LabelMap } from '../../kubernetes/labels';
import { Field } from '../../manifests/field';
import { derivedNode } from '../../manifests/nodes';
import { isLiteral } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import { dropUnknown, isUnknown, type Unknown } from '../../manifests/unknown';
import type { Listener, PodGroup } from '../../model/endpoints';
import { addedPort, type PodDraft } from '../../model/pod-groups';
import type { AdapterContext } from '../system';
import { Scope } from './scope';

/** A label that holds one of these beside the name does not stand for the whole job. */
const VARYING = /\$\((role|index|nonzero|time|hash|any|item\b)/;

export type Named = Description & { readonly name: string };

type Server = Listener & { readonly portName: string | undefined };

export interface Member {
  /** Its name under `pods`, which all the groups of an `each` share. */
  readonly key: string;
  readonly scope: Scope;
  readonly group: PodGroup;
}

export function membersOf(description: Named, resource: Resource, { pods }: AdapterContext): Member[] {
  return Object.entries(description.pods).flatMap(([key, entry]) =>
    scopesOf(key, entry, resource).flatMap((scope) => {
      const draft = draftOf(description, entry, scope);
      return draft ? [{ key, scope, group: pods(draft) }] : [];
    }),
  );
}

function scopesOf(key: string, { each, role }: PodsDescription, resource: Resource): Scope[] {
  const collection = each === undefined ? undefined : new Scope(resource).field(each);
  const items = collection ? [...collection.items(), ...collection.entries()] : [undefined];
  return items.map((item) => {
    const itemName = typeof item?.step === 'string' ? item.key.toLowerCase() : item?.get('name').text();
    const usual = itemName ?? (item ? `${key}-${item.key}` : key);
    return new Scope(resource, item, new Scope(resource, item, usual).text(role ?? usual) ?? usual);
  });
}

/** Undefined for a group that this resource does not have. */
function draftOf(description: Named, entry: PodsDescription, scope: Scope): PodDraft | undefined {
  const places = [...scope.fields(entry.template), ...scope.fields(entry.podSpec)];
  const place = places.find(({ exists }) => exists);
  const count = countOf(entry, scope);
  if ((places.length > 0 && !place) || count < (entry.minReplicas ?? 0)) return undefined;
  const [common, own] = [scope.labels(description.labels), scope.labels(entry.labels)];
  const copied = scope.fields(entry.labelsFrom);
  const owner = ownerKeys(description);
  const servers = serversOf(entry, scope);
  return {
    role: scope.text('$(role)') || undefined,
    template: entry.template && place ? place : (place?.under('spec') ?? noTemplate(scope.resource)),
    overrides: [
      ...copied.flatMap(writtenLabels),
      ...optionalLabels(description.name, scope.labels(description.optionalLabels)),
      ...addedLabels(description.name, { ...common, ...own }),
    ],
    labelsAt: entry.template ? undefined : (copied.at(-1) ?? null),
    annotations: scope.fields(entry.annotationsFrom),
    identity: {
      owner: filtered(common, (key) => owner.includes(key)),
      role: filtered({ ...own, ...common }, (key, value) => isLiteral(value) && !owner.includes(key)),
    },
    extraPorts: servers.map((server) => (isUnknown(server) ? server : addedPort(server.portName, server.port))),
    listeners: servers,
    replicated: count > 1,
    runsToCompletion: description.runsToCompletion,
  };
}

function noTemplate(resource: Resource): Field {
  return Field.root(derivedNode({}, nameSpan(resource)));
}

function ownerKeys({ identifiedBy, labels = {} }: Description): string[] {
  return (
    identifiedBy ??
    Object.keys(filtered(labels, (_, text) => /\$\((metadata\.)?name\)/.test(text) && !VARYING.test(text)))
  );
}

/** A count that is not given, or cannot be read, may be anything. */
function countOf({ replicas }: PodsDescription, scope: Scope): number {
  if (typeof replicas !== 'string') return replicas ?? Infinity;
  const field = scope.field(replicas);
  return field.exists ? (dropUnknown(field.integer()) ?? Infinity) : 1;
}

function serversOf({ ports = [] }: PodsDescription, scope: Scope): (Server | Unknown)[] {
  return ports.flatMap(({ name: portName, purpose = 'internal', runsCode, ...rest }): (Server | Unknown)[] => {
    const port = scope.port(rest.port);
    if (isUnknown(port)) return [port];
    const name = `the ${portName ?? purpose} port`;
    return port === undefined ? [] : [{ port, portName, name, purpose, runsCode, awaitsClients: purpose === 'client' }];
  });
}

function filtered(labels: LabelMap, keep: (key: string, value: string) => boolean): LabelMap {
  return Object.fromEntries(Object.entries(labels).filter(([key, value]) => keep(key, value)));
}

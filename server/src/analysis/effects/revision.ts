/** What an edit changed in one environment. Whatever was only read or built again, and means the same, is left out. */
import { readLabels } from '../../kubernetes/labels';
import { getIdentity, type Resource } from '../../manifests/resource';
import type { Webhook } from '../../model/admission/webhooks';
import type { PodGroup } from '../../model/endpoints';
import { serializeMeaning } from '../../model/meaning';
import type { Subject } from '../../model/model';
import type { Policy } from '../../policy/policy';
import { groupBy, isDefined, unique } from '../../util/collections';
import type { Environment } from '../environment';
import type { Journal } from '../journal';

/** One thing on both sides of an edit. */
export interface BeforeAndAfter<T> {
  readonly before: T;
  readonly after: T;
}

export type Change<T> = BeforeAndAfter<T | undefined>;

export interface Revision {
  readonly environment: Environment;
  /** Every resource that was predicted again. */
  readonly subjects: readonly Change<Subject>[];
  readonly policies: readonly Change<Policy>[];
  readonly webhooks: readonly Change<Webhook>[];
  /** The pod groups whose labels or ports differ, or the labels of whose namespace do. */
  readonly relabelled: readonly BeforeAndAfter<PodGroup>[];
  /** The keys of the labels that differ, by namespace. */
  readonly namespaces: ReadonlyMap<string, readonly string[]>;
  /** Finds what a pod group of the edited model was before. */
  readonly versionsOf: (group: PodGroup) => BeforeAndAfter<PodGroup>;
}

/** Reads what an edit changed. Call it while the edit is in force. */
export function readRevision(environment: Environment, { removed, added }: Journal): Revision {
  const pair = <T extends { readonly resource: Resource }>(
    partsOf: (subject: Subject) => readonly T[] | undefined,
    nameOf: (part: T) => string,
  ): Change<T>[] =>
    pairByKey(
      [...removed].flatMap((subject) => partsOf(subject) ?? []),
      [...added].flatMap((subject) => partsOf(subject) ?? []),
      (part) => `${part.resource.file.path} ${getIdentity(part.resource)} ${nameOf(part)}`,
    );
  const named = ({ name }: { readonly name: string }): string => name;
  const subjects = pair(
    (subject) => [subject],
    () => '',
  );
  const groups = pair(
    ({ prediction }) => prediction.pods,
    ({ id }) => id,
  ).filter(isOnBothSides);
  const earlier = new Map(groups.map(({ before, after }) => [after, before]));
  const versionsOf = (after: PodGroup): BeforeAndAfter<PodGroup> => ({ before: earlier.get(after) ?? after, after });
  const namespaces = getRelabelledNamespaces(subjects);
  const inNamespaces =
    namespaces.size > 0 ? environment.model.listAllPods().filter(({ namespace }) => namespaces.has(namespace)) : [];
  const relabelled = groups.filter(({ before, after }) => serializeTraits(before) !== serializeTraits(after));
  return {
    environment,
    subjects,
    policies: pair<Policy>(({ prediction }) => prediction.policies, named).filter(differs),
    webhooks: pair<Webhook>(({ prediction }) => prediction.webhooks, named).filter(differs),
    relabelled: unique([...relabelled.map(({ after }) => after), ...inNamespaces]).map(versionsOf),
    namespaces,
    versionsOf,
  };
}

export function isOnBothSides<T>(change: Change<T>): change is BeforeAndAfter<T> {
  return change.before !== undefined && change.after !== undefined;
}

export function listExistingVersions<T>({ before, after }: Change<T>): T[] {
  return [before, after].filter(isDefined);
}

function differs({ before, after }: Change<unknown>): boolean {
  return serializeMeaning(before) !== serializeMeaning(after);
}

function serializeTraits({ labels, ports, hostNetwork }: PodGroup): string {
  return serializeMeaning([labels, ports, hostNetwork]);
}

/** Pairs the things before and after an edit by key. Those that share a key are paired in their order. */
function pairByKey<T>(before: readonly T[], after: readonly T[], keyOf: (item: T) => string): Change<T>[] {
  const [older, newer] = [groupBy(before, keyOf), groupBy(after, keyOf)];
  return unique([...older.keys(), ...newer.keys()]).flatMap((key) => {
    const [was, is] = [older.get(key) ?? [], newer.get(key) ?? []];
    return Array.from({ length: Math.max(was.length, is.length) }, (_, at) => ({ before: was[at], after: is[at] }));
  });
}

function getRelabelledNamespaces(subjects: readonly Change<Subject>[]): Map<string, string[]> {
  const labelsOf = (subject: Subject | undefined): Map<string, string> => {
    const labels = subject ? readLabels(subject.resource.root.get('metadata', 'labels')) : [];
    return new Map(labels.map(({ key, value }) => [key, value]));
  };
  const entries = subjects.flatMap(({ before, after }) => {
    const resource = (before ?? after)?.resource;
    if (resource?.kind !== 'Namespace') return [];
    const [was, is] = [labelsOf(before), labelsOf(after)];
    const keys = unique([...was.keys(), ...is.keys()]).filter((key) => was.get(key) !== is.get(key));
    return keys.length > 0 ? [[resource.name, keys] as const] : [];
  });
  return new Map(entries);
}

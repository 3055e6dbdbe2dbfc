/** Where a cluster differs from what the workspace says. */
import { listWrittenSubjects } from '../../analysis/cluster-interest';
import type { Environment } from '../../analysis/environment';
import type { LiveCluster } from '../../analysis/live/cluster';
import { carries } from '../../analysis/live/overlap';
import type { RunningGroup } from '../../analysis/live/running';
import type { LabelMap } from '../../kubernetes/labels';
import type { Json } from '../../manifests/nodes';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { getIdentity, getNameSpan, getType, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import { getStorage, isPolicy, listAliases } from '../../policy/dialects';
import type { Storage } from '../../policy/syntax';
import { compareText, minBy, unique } from '../../util/collections';

/** The labels that Kubernetes copies from the node. */
const NODE_LABEL = /^topology\.kubernetes\.io\//;

export interface PolicyDrift {
  /** The policy as `namespace/Kind/name`, or `Kind/name` if it is cluster-wide. */
  readonly policy: string;
  readonly state: 'changed' | 'not-applied' | 'only-in-cluster';
  /** The parts of a changed spec that differ. */
  readonly fields: readonly string[];
  readonly at: Span;
}

export interface LabelDifference {
  readonly key: string;
  /** Null where the label is absent. */
  readonly predicted: string | null;
  readonly running: string | null;
}

/** Running pods, and the group that the workspace predicts for them. */
export interface Pairing {
  readonly running: RunningGroup;
  readonly predicted: PodGroup;
  readonly differences: readonly LabelDifference[];
}

export function listPolicyDrift(environment: Environment, live: LiveCluster): PolicyDrift[] {
  const written = listWrittenSubjects(environment)
    .map(({ resource }) => resource)
    .filter(isPolicy);
  const applied = live.entries.filter(({ resource }) => isPolicy(resource));
  const byIdentity = new Map(applied.map(({ resource }) => [getIdentity(resource), resource]));
  const wasRead = (policy: Resource): boolean =>
    !live.snapshot.unread.some(
      ({ type, namespace }) =>
        listAliases(policy).some((alias) => type === getType(alias)) && ['', policy.namespace].includes(namespace),
    );
  const ours = written
    .filter((policy) => !policy.incomplete && isLiteral(getIdentity(policy)) && wasRead(policy))
    .flatMap((policy) => {
      const theirs = listAliases(policy).flatMap((alias) => byIdentity.get(getIdentity(alias)) ?? [])[0];
      if (!theirs) return [makeDrift(policy, 'not-applied')];
      const fields = listDifferingFields(policy, theirs);
      return fields.length > 0 ? [makeDrift(policy, 'changed', fields)] : [];
    });
  const names = new Set(written.flatMap(listAliases).map(getIdentity));
  // A policy that an operator made is in no repository.
  const strays = applied.filter(({ resource, owner }) => !owner && !names.has(getIdentity(resource)));
  return [...ours, ...strays.map(({ resource }) => makeDrift(resource, 'only-in-cluster'))];
}

export function pairPolicies(environment: Environment, live: LiveCluster): Pairing[] {
  const overlap = environment.computeOverlap(live);
  return live.entries.flatMap((entry) =>
    (entry.running ?? []).flatMap((running) => {
      const candidates = overlap
        .listPredictionsFor(entry, running.labels)
        .map((predicted) => ({ running, predicted, differences: listDifferingLabels(predicted, running.labels) }));
      const inRole = candidates.filter(({ predicted: { identity } }) =>
        carries(running.labels, { ...identity.owner, ...identity.role }),
      );
      return minBy(inRole.length > 0 ? inRole : candidates, ({ differences }) => differences.length) ?? [];
    }),
  );
}

function makeDrift(policy: Resource, state: PolicyDrift['state'], fields: readonly string[] = []): PolicyDrift {
  const { namespace, kind, name } = policy;
  return { policy: [namespace, kind, name].filter(Boolean).join('/'), state, fields, at: getNameSpan(policy) };
}

function listDifferingLabels({ labels }: PodGroup, actual: LabelMap): LabelDifference[] {
  const running = new Map(Object.entries(actual));
  const keys = unique([...labels.all.map(({ key }) => key).filter(isLiteral), ...running.keys()]).sort(compareText);
  return keys.flatMap((key) => {
    const [label, value] = [labels.get(key), running.get(key)];
    const agrees =
      label && value !== undefined
        ? couldEqual(label.value, value)
        : (label?.optional ?? (!label && (labels.open || NODE_LABEL.test(key))));
    return agrees ? [] : [{ key, predicted: label?.value ?? null, running: value ?? null }];
  });
}

function listDifferingFields(written: Resource, applied: Resource): string[] {
  const [ours, theirs] = [getComparableFields(written), getComparableFields(applied)];
  return unique([...ours.keys(), ...theirs.keys()]).filter((path) => ours.get(path) !== theirs.get(path));
}

/** The fields of a spec as comparable text, with the defaults that the API server fills in. */
function getComparableFields(policy: Resource): Map<string, string | undefined> {
  const [spec, storage] = [policy.root.get('spec'), getStorage(getType(policy))];
  const defaults = Object.entries(storage.defaultsOf?.(spec) ?? {}).map(
    ([key, value]) => [`spec.${key}`, value] as const,
  );
  const fields = [...spec.entries(), policy.root.get('specs')].map((field): [string, Json] => [
    field.parent === spec ? `spec.${field.key}` : field.key,
    field.json() ?? null,
  ]);
  return new Map(
    [...defaults, ...fields]
      .map(([path, value]) => [path, toCanonical(value, path.replace(/^spec\./, ''), storage)] as const)
      .filter(([, text]) => text !== undefined),
  );
}

/** A value as comparable text. Undefined for one that means the same as leaving it out. */
function toCanonical(value: Json, key: string, storage: Storage): string | undefined {
  if (value === null || storage.isImplied(key, value)) return undefined;
  if (typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) {
    const items = (value as Json[]).map((item) => toCanonical(item, '', storage) ?? '{}');
    return items.length > 0 ? `[${(storage.isUnordered ? items.sort(compareText) : items).join()}]` : undefined;
  }
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const text = toCanonical(item ?? null, key === 'matchLabels' ? '' : name, storage);
    return text === undefined ? [] : `${JSON.stringify(name)}:${text}`;
  });
  return entries.length === 0 && key === 'matchLabels' ? undefined : `{${entries.sort(compareText).join()}}`;
}

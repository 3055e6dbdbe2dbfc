/** Where a cluster differs from what the workspace says. */
import type { Environment } from '../../analysis/environment';
import type { LiveCluster } from '../../analysis/live/cluster';
import { writtenSubjects } from '../../analysis/live/interest';
import { carries } from '../../analysis/live/overlap';
import type { RunningGroup } from '../../analysis/live/running';
import type { LabelMap } from '../../kubernetes/labels';
import type { Json } from '../../manifests/nodes';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { identityOf, nameSpan, typeOf, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import { isPolicy, STANDARD_TYPE } from '../../policy/dialects';
import { compareText, minBy, unique } from '../../util/collections';

/** Kubernetes copies these from the node. */
const NODE_LABEL = /^topology\.kubernetes\.io\//;

export interface PolicyDrift {
  /** `namespace/Kind/name`, or `Kind/name` if it is cluster-wide. */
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

export function policyDrift(environment: Environment, live: LiveCluster): PolicyDrift[] {
  const written = writtenSubjects(environment)
    .map(({ resource }) => resource)
    .filter(isPolicy);
  const applied = live.entries.filter(({ resource }) => isPolicy(resource));
  const byIdentity = new Map(applied.map(({ resource }) => [identityOf(resource), resource]));
  const wasRead = (policy: Resource): boolean =>
    !live.snapshot.unread.some(
      ({ type, namespace }) => type === typeOf(policy) && ['', policy.namespace].includes(namespace),
    );
  const ours = written
    .filter((policy) => !policy.incomplete && isLiteral(identityOf(policy)) && wasRead(policy))
    .flatMap((policy) => {
      const theirs = byIdentity.get(identityOf(policy));
      if (!theirs) return [driftOf(policy, 'not-applied')];
      const fields = differingFields(policy, theirs);
      return fields.length > 0 ? [driftOf(policy, 'changed', fields)] : [];
    });
  const names = new Set(written.map(identityOf));
  // A policy that an operator made is in no repository.
  const strays = applied.filter(({ resource, owner }) => !owner && !names.has(identityOf(resource)));
  return [...ours, ...strays.map(({ resource }) => driftOf(resource, 'only-in-cluster'))];
}

export function pairings(environment: Environment, live: LiveCluster): Pairing[] {
  const overlap = environment.overlapWith(live);
  return live.entries.flatMap((entry) =>
    (entry.running ?? []).flatMap((running) => {
      const candidates = overlap
        .predictionsFor(entry, running.labels)
        .map((predicted) => ({ running, predicted, differences: differingLabels(predicted, running.labels) }));
      const inRole = candidates.filter(({ predicted: { identity } }) =>
        carries(running.labels, { ...identity.owner, ...identity.role }),
      );
      return minBy(inRole.length > 0 ? inRole : candidates, ({ differences }) => differences.length) ?? [];
    }),
  );
}

function driftOf(policy: Resource, state: PolicyDrift['state'], fields: readonly string[] = []): PolicyDrift {
  const { namespace, kind, name } = policy;
  return { policy: [namespace, kind, name].filter(Boolean).join('/'), state, fields, at: nameSpan(policy) };
}

function differingLabels({ labels }: PodGroup, actual: LabelMap): LabelDifference[] {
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

function differingFields(written: Resource, applied: Resource): string[] {
  const [ours, theirs] = [partsOf(written), partsOf(applied)];
  return unique([...ours.keys(), ...theirs.keys()]).filter((path) => ours.get(path) !== theirs.get(path));
}

/** The fields of a spec as comparable text, with the defaults that the API server fills in. */
function partsOf(policy: Resource): Map<string, string | undefined> {
  const spec = policy.root.get('spec');
  const isPlain = typeOf(policy) === STANDARD_TYPE;
  const types = ['Ingress', ...(spec.get('egress').items().length > 0 ? ['Egress'] : [])];
  const defaults: [string, Json][] = [
    ['spec.podSelector', {}],
    ['spec.policyTypes', types],
  ];
  const fields = [...spec.entries(), policy.root.get('specs')].map((field): [string, Json] => [
    field.parent === spec ? `spec.${field.key}` : field.key,
    field.json() ?? null,
  ]);
  return new Map(
    [...(isPlain ? defaults : []), ...fields]
      .map(([path, value]) => [path, canonical(value, path, isPlain)] as const)
      .filter(([, text]) => text !== undefined),
  );
}

/** Undefined for what means the same as leaving it out. Order means nothing in a NetworkPolicy. */
function canonical(value: Json, key: string, isUnordered: boolean): string | undefined {
  if (value === null || (key === 'protocol' && value === 'TCP')) return undefined;
  if (typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) {
    const items = (value as Json[]).map((item) => canonical(item, '', isUnordered) ?? '{}');
    return items.length > 0 ? `[${(isUnordered ? items.sort(compareText) : items).join()}]` : undefined;
  }
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const text = canonical(item ?? null, key === 'matchLabels' ? '' : name, isUnordered);
    return text === undefined ? [] : `${JSON.stringify(name)}:${text}`;
  });
  return entries.length === 0 && key === 'matchLabels' ? undefined : `{${entries.sort(compareText).join()}}`;
}

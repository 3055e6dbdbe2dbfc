/** What applying the workspace would change in a cluster. */
import { Environment } from '../../analysis/environment';
import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import { LiveCluster } from '../../analysis/live/cluster';
import { getNameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { Model } from '../../model/model';
import { groupBy } from '../../util/collections';
import { formatList, pluralise } from '../../util/words';
import { compareModels, isUnchanged, type CompareOptions, type Comparison } from '../diff/compare';
import { addTitle, formatDiffText } from '../diff/print';
import { toDiffJson, type DiffReport, type DiffSection } from '../diff/report';
import { listPolicyDrift, pairPolicies, type LabelDifference, type PolicyDrift } from './drift';

export interface PodDrift {
  readonly id: string;
  readonly pods: number;
  readonly labels: readonly LabelDifference[];
  readonly at: Span;
}

type WithEnvironments<T> = T & Pick<DiffSection, 'environments'>;

export interface ClusterReport extends DiffReport {
  readonly context: string;
  readonly policies: readonly WithEnvironments<PolicyDrift>[];
  readonly pods: readonly WithEnvironments<PodDrift>[];
}

/** @param environments The environments of a workspace that the cluster has joined. */
export function compareWithCluster(
  environments: readonly Environment[],
  live: LiveCluster,
  describePlace: DiffReport['describePlace'],
): ClusterReport {
  const compared = environments.map((environment) => ({
    name: environment.name,
    ...compareEnvironment(environment, live),
  }));
  const merged = <T extends object>(pick: (each: (typeof compared)[number]) => readonly T[]): WithEnvironments<T>[] => {
    const all = compared.flatMap((each) => pick(each).map((item) => ({ item, name: each.name })));
    const alike = groupBy(all, ({ item }) =>
      JSON.stringify(item, (key, value: unknown) => (key === 'at' ? undefined : value)),
    );
    return Array.from(alike.values(), (same) => ({
      ...same[0].item,
      environments: environments.length > 1 ? same.map(({ name }) => name) : [],
    }));
  };
  // A policy that only some environments hold is still in the repository.
  const isDrift = ({ state, environments: names }: WithEnvironments<PolicyDrift>): boolean =>
    state !== 'only-in-cluster' || names.length === 0 || names.length === environments.length;
  return {
    context: live.snapshot.context,
    sections: merged(({ comparison }) => [comparison]),
    policies: merged(({ policies }) => policies).filter(isDrift),
    pods: merged(({ pods }) => pods),
    notes: live.snapshot.notes,
    describePlace,
  };
}

/**
 * Whether applying would change anything. A policy that is only in the cluster does not count: it would be left alone.
 */
export function hasDifferences({ sections, policies, pods }: ClusterReport): boolean {
  return !sections.every(isUnchanged) || pods.length > 0 || policies.some(({ state }) => state !== 'only-in-cluster');
}

export function formatClusterText(report: ClusterReport): string[] {
  const { context, policies, pods, describePlace } = report;
  const where = ({ at, environments }: WithEnvironments<{ at: Span }>): string => {
    const isEverywhere = environments.length === 0 || environments.includes(LOOSE_ENVIRONMENT);
    return `(${describePlace(at)}${isEverywhere ? '' : `, in ${formatList(environments)}`})`;
  };
  return [
    `Applying the workspace to "${context}"`,
    '',
    ...addTitle(
      'Policies that have drifted',
      policies.map((drift) => `  ${drift.policy} ${describeState(drift)} ${where(drift)}`),
    ),
    ...addTitle(
      'Running pods whose labels differ from the prediction',
      pods.flatMap((drift) => [
        `  ${drift.id}, ${pluralise(drift.pods, 'pod')} ${where(drift)}`,
        ...drift.labels.map(
          ({ key, predicted, running }) => `      ${key}: ${formatValue(running)}, predicted ${formatValue(predicted)}`,
        ),
      ]),
    ),
    ...formatDiffText(report),
  ];
}

export function toClusterJson(report: ClusterReport): object {
  const placed = (item: { at: Span }): object => ({ ...item, at: report.describePlace(item.at) });
  const { context, policies, pods } = report;
  return { context, ...toDiffJson(report), policies: policies.map(placed), pods: pods.map(placed) };
}

function compareEnvironment(
  environment: Environment,
  live: LiveCluster,
): { comparison: Comparison; policies: PolicyDrift[]; pods: PodDrift[] } {
  const paired = pairPolicies(environment, live);
  // Under the ids of their predictions, running pods are the same ends before and after.
  const aliases = new Map(paired.map(({ running, predicted }) => [running.id, predicted.id]));
  const { name, model } = environment;
  const now = new Environment(name, model.config, [], () => undefined, new LiveCluster(live.snapshot, aliases));
  now.settle();
  return {
    comparison: compareModels(now.model, model, {
      // Applying a training runtime starts no pod.
      isWanted: ({ hypothetical }) => !hypothetical,
      pickNewBreaks: withoutOldBreaks(now.model, model),
    }),
    policies: listPolicyDrift(environment, live),
    pods: paired
      .filter(({ differences }) => differences.length > 0)
      .map(({ running, predicted, differences }) => ({
        id: predicted.id,
        pods: running.count,
        labels: differences,
        at: getNameSpan(predicted.resource),
      })),
  };
}

/**
 * Makes a filter for newly broken flows. Running pods show no needs, so a flow that is blocked already would look new.
 */
function withoutOldBreaks(before: Model, after: Model): CompareOptions['pickNewBreaks'] {
  const running = new Set(before.listAllPods().map(({ id }) => id));
  return (broken, closed) => {
    const changed = new Set([
      ...after.listAllPods().flatMap(({ id }) => (running.has(id) ? [] : id)),
      ...closed.flatMap(({ from, to }) => [from, to]),
    ]);
    return broken.filter(({ from, to }) => changed.has(from) || changed.has(to));
  };
}

function describeState({ state, fields }: PolicyDrift): string {
  if (state === 'changed') return `differs in ${formatList(fields, 'and', 5)}`;
  return state === 'not-applied' ? 'is not in the cluster' : 'is only in the cluster';
}

function formatValue(value: string | null): string {
  return value === null ? 'absent' : `"${value}"`;
}

/** The evidence that two objects belong in one cluster: one of them wants a key that the other offers. */
import type { Config } from '../../config/schema';
import { NAMESPACE_NAME_LABEL, readLabels } from '../../kubernetes/labels';
import type { Selector } from '../../kubernetes/selector';
import { isLiteral } from '../../manifests/placeholders';
import { getType, type Resource } from '../../manifests/resource';
import { Scheduler } from '../../model/incremental';
import type { Prediction } from '../../model/model';
import { Objects } from '../../model/objects';
import { PLATFORM_PODS } from '../../model/platform';
import { listSelections, type Selection } from '../../model/selections';
import { runsOperator } from '../../operators/operator-pods';
import { Registry } from '../../operators/registry';
import type { System } from '../../operators/system';
import { listSystemsFor } from '../../operators/systems';
import { unique } from '../../util/collections';
import { listFoldersAbove } from '../../util/paths';
import { listMentionsIn } from './mentions';

/** For each kind of key, a clause on how a loose object is related. A key is its kind, a space and a subject. */
const REASONS = {
  in: (namespace) => `shares the namespace "${namespace}"`,
  pods: (namespace) => `is linked by a mention of the namespace "${namespace}"`,
  label: (label) => `is linked by a selector for ${label}`,
  unplaced: (label) => `is linked by a selector for ${label}`,
  astray: (label) => `is linked by a selector for ${label}, which looks in another namespace`,
  'namespace-label': (label) => `is linked by a selector for namespaces with ${label}`,
  namespaces: () => 'has the labels of a namespace, which a selector asks for',
  'any-pods': () => 'is linked by a policy for the whole cluster',
  platform: (namespace) => `is linked by a policy in "${namespace}", whose pods all others use`,
  named: (name) => `is linked by a reference to "${name}"`,
  group: (group) => `is linked by a cluster-wide object for ${group}`,
  operator: (system) => `is linked by the ${system} operator`,
  near: () => 'lies near, and neither side names a namespace',
  folder: () => 'lies beside a related file, and names no namespace',
  'unplaced-policy': () => 'names no namespace, like some related pods',
} satisfies Record<string, (subject: string) => string>;

export function makeTieKey(kind: keyof typeof REASONS, subject = ''): string {
  return `${kind} ${subject}`;
}

/** How a key relates a loose object, as a clause about that object. */
export function describeTie(key: string): string {
  const kind = key.slice(0, key.indexOf(' '));
  return Object.entries(REASONS).find(([name]) => name === kind)?.[1](key.slice(kind.length + 1)) ?? key;
}

export interface Ties {
  readonly offers: readonly string[];
  readonly wants: readonly string[];
  /**
   * Keys that relate nothing by themselves. Once a loose object has joined, they bring along what it is applied with.
   */
  readonly companions: readonly string[];
  readonly isPolicy: boolean;
  /** The keys of the labels by which the object's policies choose their pods. */
  readonly subjectLabels: readonly string[];
  /** The object starts pods, or may. */
  readonly hasPods: boolean;
}

const PLATFORM_KEYS = unique(PLATFORM_PODS.map(({ namespace }) => namespace))
  .filter(isLiteral)
  .map((namespace) => makeTieKey('platform', namespace));

/** Finds the ties of objects. It predicts each by itself, since which others it meets is what the ties decide. */
export class TieFinder {
  private readonly systems: readonly System[];
  private readonly registry: Registry;
  private readonly nothingElse: Objects;
  private readonly known = new WeakMap<Resource, Ties>();

  constructor(private readonly config: Config) {
    this.systems = listSystemsFor(config);
    this.registry = new Registry(this.systems);
    this.nothingElse = new Objects(new Scheduler(), config);
  }

  getTies(resource: Resource): Ties {
    const ties = this.known.get(resource) ?? this.find(resource);
    this.known.set(resource, ties);
    return ties;
  }

  /** Whether the files say which namespace a resource ends up in. */
  isPlaced({ namespace, root }: Resource): boolean {
    if (namespace !== 'default') return isLiteral(namespace);
    return this.config.defaultNamespace !== undefined || root.get('metadata', 'namespace').exists;
  }

  private find(written: Resource): Ties {
    const [resource, predictions] = this.predict(written);
    const pods = predictions.flatMap((each) => each.pods ?? []);
    const policies = predictions.flatMap((each) => each.policies ?? []).filter(({ createdBy }) => !createdBy);
    const isPolicy = policies.length > 0;
    const hasPods = pods.length > 0 || predictions.some(({ isJob, gap }) => isJob ?? (gap && !gap.isUnlikely));
    const isReachable = hasPods || predictions.some(({ services }) => services?.length);
    const { kind, name, group } = resource;
    const namespace = kind === 'Namespace' ? name : resource.namespace;
    const isPlaced = kind === 'Namespace' || this.isPlaced(resource);
    const [offers, wants, companions]: [string[], string[], string[]] = [[], [], []];

    if (namespace !== '') {
      offers.push(makeTieKey('in', namespace));
      if (isReachable || kind === 'Namespace') offers.push(makeTieKey('pods', namespace));
      if (isPlaced || namespace !== 'default') wants.push(makeTieKey('in', namespace));
    } else if (!isPolicy) {
      offers.push(makeTieKey('named', name), ...(isCustom(group) ? [makeTieKey('group', group)] : []));
    }
    if (isCustom(group)) wants.push(makeTieKey('group', group));
    if (kind === 'Namespace') offers.push(makeTieKey('namespaces'), ...listLabelKeys('namespace-label', resource));
    if (hasPods) {
      offers.push(makeTieKey('any-pods'));
      wants.push(...PLATFORM_KEYS);
    }
    if (isPolicy) offers.push(makeTieKey('platform', namespace));
    if (policies.some(({ subject }) => typeof subject.scope !== 'string')) wants.push(makeTieKey('any-pods'));
    const labelKinds = isPlaced ? (['label', 'astray'] as const) : (['label', 'unplaced'] as const);
    for (const { key, value } of pods.flatMap(({ labels }) => labels.all))
      offers.push(...labelKinds.map((each) => makeTieKey(each, `${key}=${value}`)));
    for (const selection of [
      ...policies.flatMap(listSelections),
      ...predictions.flatMap((each) => each.selections ?? []),
    ])
      wants.push(...listKeysWantedBy(selection, isPlaced));

    const folders = listFoldersAbove(resource.file.path);
    offers.push(makeTieKey('folder', `${namespace} ${folders[0] ?? ''}`));
    if (!isPlaced) {
      const near = folders.slice(0, 2).map((folder) => makeTieKey('near', `${namespace} ${folder}`));
      companions.push(
        makeTieKey('folder', `${namespace} ${folders[0] ?? ''}`),
        ...(hasPods ? [makeTieKey('unplaced-policy')] : []),
      );
      if (isPolicy) offers.push(...near, makeTieKey('unplaced-policy'));
      if (hasPods) wants.push(...near);
    }
    this.addMentions(resource, offers, wants);
    const subjectLabels = policies
      .flatMap(({ subject }) => listPairs(subject.podSelector))
      .map((each) => makeTieKey('label', each));
    return { offers: unique(offers), wants: unique(wants), companions, isPolicy, subjectLabels, hasPods };
  }

  private addMentions(resource: Resource, offers: string[], wants: string[]): void {
    const mentions = listMentionsIn(resource);
    wants.push(...mentions.namespaces.map((each) => makeTieKey('pods', each)));
    wants.push(...mentions.names.map((each) => makeTieKey('named', each)));
    offers.push(...mentions.interceptedGroups.filter(isCustom).map((each) => makeTieKey('group', each)));
    for (const system of this.systems) {
      const { id, operator, kinds } = system;
      if (!operator) continue;
      const isOwnKind = getType(resource) in kinds;
      if (isOwnKind || mentions.words.has(id)) wants.push(makeTieKey('operator', id));
      // An operator's settings for the whole cluster lie in its own namespace.
      if (runsOperator(system, resource) || (isOwnKind && operator.namespaces?.includes(resource.namespace)))
        offers.push(
          makeTieKey('operator', id),
          ...(operator.guardedGroups ?? []).map((each) => makeTieKey('group', each)),
        );
    }
  }

  /** Gives the object as its system reads it, which may be without a namespace, and all that follows from it. */
  private predict(written: Resource): [Resource, Prediction[]] {
    try {
      const expanded = this.registry.expand(written);
      return [expanded[0] ?? written, expanded.map((each) => this.registry.predict(each, this.nothingElse))];
    } catch {
      // The environment that holds the object meets the same fault, and reports it.
      return [written, []];
    }
  }
}

/** The keys that a selection wants. Where both namespaces are known, they say more than a label that many use. */
function listKeysWantedBy({ scope, podSelector }: Selection, isPlaced: boolean): string[] {
  const labels = podSelector ? listPairs(podSelector) : [];
  const keysFor = (isNamespaceKnown: boolean): string[] =>
    labels.flatMap((label) =>
      isNamespaceKnown ? [makeTieKey('unplaced', label), makeTieKey('astray', label)] : makeTieKey('label', label),
    );
  if (typeof scope === 'string') return keysFor(isPlaced);
  const names = scope.requirements.filter(({ key }) => key === NAMESPACE_NAME_LABEL).flatMap(({ values }) => values);
  const asksForLabels = scope.requirements.some(({ key }) => key !== NAMESPACE_NAME_LABEL);
  return [
    ...names.map((name) => makeTieKey('pods', name)),
    ...(asksForLabels
      ? [makeTieKey('namespaces'), ...listPairs(scope).map((each) => makeTieKey('namespace-label', each))]
      : []),
    ...keysFor(names.length > 0),
  ];
}

function listPairs({ requirements }: Selector): string[] {
  return requirements.flatMap(({ key, operator, values }) =>
    operator === 'In' ? values.map((value) => `${key}=${value}`) : [],
  );
}

function listLabelKeys(kind: 'namespace-label', { root }: Resource): string[] {
  return readLabels(root.get('metadata', 'labels')).map(({ key, value }) => makeTieKey(kind, `${key}=${value}`));
}

function isCustom(group: string): boolean {
  return group.includes('.') && !/^[\w.]+\.k8s\.io$/.test(group);
}

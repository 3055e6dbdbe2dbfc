/** Pods, namespaces and Services in one shape, because the editor treats the selectors of all three alike. */
import { NAMESPACE_NAME_LABEL, type Label, type Labels } from '../../kubernetes/labels';
import { isPositive, matches, type Selector } from '../../kubernetes/selector';
import type { Truth } from '../../kubernetes/truth';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { getAccountName, type PodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { getServiceLabels, type Service } from '../../model/services';
import type { PodQuery } from '../../policy/policy';
import { compareText, unique } from '../../util/collections';

export interface Selectable {
  readonly id: string;
  readonly labels: Labels;
  /** The resource that declares it. Undefined for something that is in no file. */
  readonly resource?: Resource | undefined;
}

export interface Match<T extends Selectable = Selectable> {
  readonly target: T;
  /** False when the files cannot show whether the target is selected. */
  readonly isSure: boolean;
}

export function listMatchesAmong<T extends Selectable>(targets: readonly T[], test: (target: T) => Truth): Match<T>[] {
  return targets.flatMap((target) => {
    const truth = test(target);
    return truth === 'no' ? [] : [{ target, isSure: truth === 'yes' }];
  });
}

export function listPodsMatching(query: PodQuery, model: Model): Match<PodGroup>[] {
  return listMatchesAmong(model.selectPods(query), (group) => model.selects(query, group));
}

/** The pods outside the workspace that a selector names by a label, such as those of cluster DNS. */
export function listWellKnownMatching(query: PodQuery, model: Model): Match<Pods>[] {
  const named = query.podSelector?.requirements.filter(isPositive) ?? [];
  const candidates = model.wellKnownPods.filter(({ labels }) => named.some(({ key }) => labels.get(key)));
  return listMatchesAmong(candidates, (pods) => model.selects(query, pods));
}

export function listNamespacesMatching(selector: Selector, from: Resource, model: Model): Match[] {
  const named = selector.requirements.flatMap(({ key, values }) => (key === NAMESPACE_NAME_LABEL ? values : []));
  return listMatchesAmong(listKnownNamespaces(model, from, named), ({ labels }) => matches(selector, labels));
}

/** The namespaces that have a manifest, are configured or hold pods, and any others that the caller knows of. */
export function listKnownNamespaces(model: Model, from?: Resource, others: readonly string[] = []): Selectable[] {
  const { objects, config } = model;
  const names = unique([
    ...objects.ofType('Namespace').map(({ name }) => name),
    ...Object.keys(config.cluster?.namespaces ?? {}),
    ...model.listPodNamespaces(),
    ...others,
  ]);
  return names
    .filter((name) => name !== '' && isLiteral(name))
    .sort(compareText)
    .map((id) => ({
      id,
      labels: objects.getNamespaceLabels(id, from),
      resource: objects.resolve(from, 'Namespace', '', id),
    }));
}

/** The Services in some namespaces, or in all. */
export function listKnownServices(model: Model, from: Resource, namespaces?: readonly string[]): Selectable[] {
  return model.listServicesIn(namespaces, from).map(toSelectableService);
}

export function toSelectableService(service: Service): Selectable {
  return {
    id: `${service.namespace}/Service/${service.name}`,
    labels: getServiceLabels(service),
    resource: service.resource,
  };
}

/** The service accounts under which some pods run. */
export function listKnownAccounts(groups: readonly PodGroup[], model: Model): Selectable[] {
  return groups.map((group) => ({
    id: `${group.namespace}/ServiceAccount/${getAccountName(group).name}`,
    labels: model.getLabels('account', group, group.resource),
  }));
}

export function findPlace({ resource }: Selectable): Span | undefined {
  return resource && getNameSpan(resource);
}

/** Where a label is written, or else the resource that causes it. */
export function findLabelOrigin({ origin }: Label, target: Selectable): Span | undefined {
  return typeof origin === 'string' ? findPlace(target) : origin.keySpan;
}

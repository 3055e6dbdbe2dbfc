/** The selectors of policies. One text may ask about pods and namespaces at once, and join its parts in any way. */
import { Labels } from '../../kubernetes/labels';
import { matches, type Requirement, type Selector } from '../../kubernetes/selector';
import { and } from '../../kubernetes/truth';
import type { Resource } from '../../manifests/resource';
import type { Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { listSelections, type Selection } from '../../model/selections';
import { listLeaves, testCondition, type Condition, type Holder } from '../../policy/condition';
import { DIRECTIONS, listRules, type Policy, type ServicePeer } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import {
  listKnownServices,
  listMatchesAmong,
  listNamespacesMatching,
  listPodsMatching,
  listWellKnownMatching,
  type Match,
} from './selectable';

interface Logic {
  /** The requirements in the condition, none of which has to hold by itself. */
  readonly mentions: readonly Requirement[];
  readonly findWithout: WrittenSelector['find'];
}

export interface WrittenSelector {
  readonly resource: Resource;
  readonly selector: Selector;
  readonly noun: 'pod group' | 'namespace' | 'Service';
  /** What a selector in this place would select. Among alternatives, it sees those that `from` sees. */
  readonly find: (selector: Selector, from?: Resource) => Match[];
  /** For a peer: whether a selector in this place could take in some pods outside the workspace. */
  readonly admits?: (selector: Selector, pods: Pods) => boolean;
  /** What `find` asks for besides the selector, with alternatives and negations that no label selector can say. */
  readonly logic?: Logic | undefined;
}

/** A policy's selectors, even if it is in doubt or its rules do nothing, since a rename must not leave them behind. */
export function listPolicySelectors(policy: Policy, model: Model): WrittenSelector[] {
  const dormant = Object.fromEntries((policy.inactive ?? []).map(({ direction, section }) => [direction, section]));
  const whole: Policy = { ...policy, ...dormant, doubt: undefined };
  return [
    ...listSelections(whole).flatMap((selection) => listSelectionSelectors(selection, model)),
    ...listServicePeers(whole).flatMap(({ service, namespace }) =>
      typeof service === 'string'
        ? []
        : selectServices(policy.resource, service, namespace === undefined ? undefined : [namespace], model),
    ),
  ];
}

export function listSelectionSelectors(selection: Selection, model: Model): WrittenSelector[] {
  return [...listPodSelectors(selection, model), ...listNamespaceSelectors(selection, model)];
}

export function listServicePeers(policy: Policy): ServicePeer[] {
  return DIRECTIONS.flatMap((direction) => listRules(policy, direction))
    .flatMap(({ peers, onlyFor = [] }) => [...peers, ...onlyFor])
    .flatMap((peer) => [peer, ...(peer.and ?? [])])
    .filter((peer) => peer.kind === 'service');
}

/** The Services that share a cluster with `from`, in some namespaces or, if those are undefined, in all. */
export function selectServices(
  resource: Resource,
  selector: Selector,
  namespaces: readonly string[] | undefined,
  model: Model,
): WrittenSelector {
  const find = (each: Selector): Match[] =>
    listMatchesAmong(listKnownServices(model, resource, namespaces), ({ labels }) => matches(each, labels));
  return { resource, selector, noun: 'Service', find };
}

function listPodSelectors(
  { resource, podSelector, scope, condition, use }: Selection,
  model: Model,
): WrittenSelector[] {
  const mentions = findMentions(condition, 'pod');
  const selector = podSelector?.field.exists ? podSelector : findSelectorAround(mentions);
  if (!selector) return [];
  const findUnder =
    (limit: Condition | undefined) =>
    (each: Selector, from = resource): Match[] => {
      const query = { resource: from, podSelector: each, scope, condition: limit };
      const found = listPodsMatching(query, model);
      if (use !== 'peer' || found.some(({ isSure }) => isSure)) return found;
      return [...found, ...uniqueBy(listWellKnownMatching(query, model), ({ target }) => target.id)];
    };
  const admits = (each: Selector, pods: Pods): boolean =>
    use === 'peer' && model.selects({ resource, podSelector: each, scope }, pods) !== 'no';
  const logic = condition && { mentions, findWithout: findUnder(undefined) };
  return [{ resource, selector, noun: 'pod group', find: findUnder(condition), admits, logic }];
}

function listNamespaceSelectors({ resource, scope, condition }: Selection, model: Model): WrittenSelector[] {
  const mentions = findMentions(condition, 'namespace');
  // A keyword in a list may stand for every namespace, and is no selector.
  const isKeyword = ({ field }: Selector): boolean => typeof field.step === 'number' && field.text() !== undefined;
  const isWritten = typeof scope !== 'string' && scope.field.exists && !isKeyword(scope);
  const selector = isWritten ? scope : findSelectorAround(mentions);
  if (!selector) return [];
  const findWithout = (each: Selector, from = resource): Match[] =>
    listNamespacesMatching(each, from, model).filter(({ target }) => typeof scope !== 'string' || target.id === scope);
  if (!condition || mentions.length === 0) return [{ resource, selector, noun: 'namespace', find: findWithout }];

  const conjuncts = condition.test === 'all' ? condition.parts : [condition];
  const parts = conjuncts.filter((part) => findMentions(part, 'namespace').length > 0);
  const find = (each: Selector, from = resource): Match[] =>
    listMatchesAmong(
      findWithout(each, from).map(({ target }) => target),
      ({ labels }) =>
        and(
          matches(each, labels),
          testCondition({ test: 'all', parts }, (holder) => (holder === 'namespace' ? labels : Labels.UNKNOWN)),
        ),
    );
  return [{ resource, selector, noun: 'namespace', find, logic: { mentions, findWithout } }];
}

/** The requirements that a condition makes of one holder. A test of a part of a value names only its key. */
function findMentions(condition: Condition | undefined, holder: Holder): Requirement[] {
  return listLeaves(condition).flatMap((leaf): Requirement | [] => {
    if (!('of' in leaf) || leaf.of !== holder) return [];
    if (leaf.test === 'label') return leaf.requirement;
    const piece = leaf.spelling?.key;
    if (!piece) return [];
    return { key: leaf.key, operator: 'Exists', values: [], field: piece.field, spelling: { key: piece, values: [] } };
  });
}

function findSelectorAround([first]: readonly Requirement[]): Selector | undefined {
  return first && { requirements: [], field: first.field };
}

/** The questions that policies ask about labels. Pods that answer all of them alike are one class. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { makeSelector, type Selector } from '../../kubernetes/selector';
import { isLiteral } from '../../manifests/placeholders';
import type { Model } from '../../model/model';
import { listLeaves, type Condition, type Holder, type TextTest } from '../../policy/condition';
import { listRules, type Direction, type Peer, type Policy } from '../../policy/policy';
import { unique } from '../../util/collections';
import { pickFirstFreeName } from '../../util/words';

export interface LabelTest {
  readonly of: Holder;
  readonly key: string;
  /** The values that the test lists. */
  readonly values: readonly string[];
  readonly condition: Condition;
}

export function listTestsOfCondition(whole: Condition | undefined): LabelTest[] {
  return listLeaves(whole).flatMap((condition) => {
    if (!('of' in condition)) return [];
    const { key, values } = 'key' in condition ? { key: condition.key, values: [] } : condition.requirement;
    return isLiteral(key) ? { of: condition.of, key, values, condition } : [];
  });
}

export function listTestsOfPeer(peer: Peer, model: Model): LabelTest[] {
  const own = listConditions(peer, model).flatMap(listTestsOfCondition);
  return peer.and ? [...own, ...peer.and.flatMap((part) => listTestsOfPeer(part, model))] : own;
}

/** What some policies ask about their own pods. */
export function listTestsOfSubjects(policies: readonly Policy[], direction: Direction, model: Model): LabelTest[] {
  return policies
    .filter((policy) => policy[direction])
    .flatMap((policy) => [policy.subject, ...listRules(policy, direction).flatMap(({ onlyFor = [] }) => onlyFor)])
    .flatMap((peer) => listTestsOfPeer(peer, model));
}

/** What some policies ask about the other end. */
export function listTestsOfPeers(policies: readonly Policy[], direction: Direction, model: Model): LabelTest[] {
  return policies
    .flatMap((policy) => listRules(policy, direction))
    .flatMap(({ peers }) => peers.flatMap((peer) => listTestsOfPeer(peer, model)));
}

/** One value for each way in which some tests of one key can come out. The last is one that none of them names. */
export function listValuesFor(tests: readonly LabelTest[], stem = 'other'): string[] {
  const named = unique(tests.flatMap(({ values }) => values)).filter(isLiteral);
  const partsFor = (test: TextTest): string[] =>
    unique(tests.flatMap(({ condition }) => (condition.test === test ? condition.value : []))).filter(isLiteral);
  const middles = partsFor('contains').reduce<string[][]>(
    (subsets, part) => subsets.flatMap((subset) => [[...subset, part], subset]),
    [[]],
  );
  const composed = [...partsFor('starts with'), ''].flatMap((start) =>
    middles.flatMap((middle) =>
      [...partsFor('ends with'), ''].map((end) => {
        const build = (filler: string): string => start + [filler, ...middle].join('0') + end;
        return build(pickFirstFreeName(stem, (filler) => named.includes(build(filler))));
      }),
    ),
  );
  return [...named, ...composed];
}

function listConditions(peer: Peer, model: Model): Condition[] {
  const require = (of: Holder, selector: Selector | undefined): Condition[] =>
    (selector?.requirements ?? []).map((requirement) => ({ test: 'label', of, requirement }));
  const requireName = (name: string): Condition[] =>
    require('namespace', makeSelector({ [NAMESPACE_NAME_LABEL]: name }, peer.field));
  if (peer.kind === 'service') {
    const { namespace, service: wanted } = peer;
    return [
      ...(namespace === undefined ? [] : requireName(namespace)),
      ...model
        .listAllServices(namespace)
        .flatMap((service) => [
          ...requireName(service.namespace),
          ...(typeof wanted !== 'string' || !isLiteral(wanted + service.name) || wanted === service.name
            ? require('pod', service.selector)
            : []),
        ]),
    ];
  }
  if (peer.kind !== 'pods') return [];
  const { podSelector, scope, condition } = peer;
  return [
    ...require('pod', podSelector),
    ...(typeof scope === 'string' ? requireName(scope) : require('namespace', scope)),
    ...(condition ? [condition] : []),
  ];
}

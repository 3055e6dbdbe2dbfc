/**
 * Imagined ends. Policies treat alike all the pods and addresses that their selectors and ranges cannot tell apart, so
 * a few witnesses speak for whatever no file shows.
 */
import { includes, parseCidrs, type Cidr } from '../kubernetes/cidr';
import {
  describeLabels,
  Labels,
  makeAddedLabels,
  NAMESPACE_NAME_LABEL,
  toLabelMap,
  type LabelMap,
} from '../kubernetes/labels';
import { isPositive, type Requirement } from '../kubernetes/selector';
import { isLiteral, makePlaceholder } from '../manifests/placeholders';
import { isPodGroup, type Address, type Endpoint, type Pods } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import { makeAddress, makeStandIn } from '../model/platform';
import { DIRECTIONS, listRules, type PodQuery, type Policy } from '../policy/policy';
import { compareText, uniqueBy } from '../util/collections';

/** The namespace of a stranger that is in none of those that the workspace names. */
export const ELSEWHERE = 'any-other-namespace';
export const EVERY_ADDRESS = '0.0.0.0/0';

const SOME_VALUE = makePlaceholder('value');
const ORIGIN = 'the comparison';

/** A pod with just these labels. Its id is the one that `jobnet reach` takes. */
export function imaginePod(namespace: string, labels: LabelMap = {}): Pods {
  const pairs = Object.entries(labels).map((entry) => entry.join('='));
  const id = ['pod', namespace, ...(pairs.length > 0 ? [pairs.sort(compareText).join()] : [])].join(':');
  return makeStandIn(id, namespace, Labels.NONE.with(makeAddedLabels(ORIGIN, labels)));
}

/** A pod that a query selects, then others that each differ in one label, with another listed or excluded value. */
export function imagineSelected({ podSelector, scope }: Omit<PodQuery, 'resource'>): [Pods, ...Pods[]] {
  const [labels, ...otherLabels] = getLabelsAround(podSelector?.requirements ?? []);
  const [home, ...otherHomes] =
    typeof scope === 'string' ? [{ [NAMESPACE_NAME_LABEL]: scope }] : getLabelsAround(scope?.requirements ?? []);
  return [
    imagineWithin(home, labels),
    ...otherLabels.map((each) => imagineWithin(home, each)),
    ...otherHomes.map((each) => imagineWithin(each, labels)),
  ];
}

/** The same pod under a service account that has no more labels than some requirements take. */
export function imagineAccount(pod: Pods, requirements: readonly Requirement[]): Pods {
  if (requirements.length === 0) return pod;
  return { ...pod, accountLabels: Labels.NONE.with(makeAddedLabels(ORIGIN, getLabelsAround(requirements)[0])) };
}

/** One address of each range that some policies name, outside the smaller ranges within it. */
export function imagineAddresses(policies: readonly Policy[]): Address[] {
  const named = policies
    .flatMap((policy) => DIRECTIONS.flatMap((direction) => listRules(policy, direction)))
    .flatMap(({ peers }) => peers.flatMap((peer) => [peer, ...(peer.and ?? [])]))
    .flatMap((peer) => (peer.kind === 'addresses' ? peer.blocks : []))
    .flatMap(({ cidr, except }) => [cidr, ...except]);
  const ranges = uniqueBy([...parseCidrs([EVERY_ADDRESS]), ...named], ({ family, first, last }) =>
    [family, first, last].join(),
  );
  return ranges.flatMap((range) => {
    const holes = ranges.filter((other) => other !== range && includes(range, other));
    const free = getFirstOutside(range, holes);
    return free > range.last ? [] : [makeAddress(`ip:${range.text}`, [{ ...range, first: free, last: free }])];
  });
}

/** Names a witness, or a pod group, in a sentence. */
export function describeWitness(end: Endpoint): string {
  if (isPodGroup(end)) return describeEndpoint(end);
  if (end.kind === 'address') return end.id.endsWith('/0') ? 'any address' : end.id.replace(/^ip:/, '');
  const labels = describeLabels(toLabelMap(end.labels.all));
  const traits = describeLabels(
    toLabelMap(end.namespaceLabels?.all.filter(({ key }) => key !== NAMESPACE_NAME_LABEL) ?? []),
  );
  const unnamed = traits === '' ? 'other namespaces' : `namespaces with ${traits}`;
  const where = end.namespace === ELSEWHERE ? unnamed : `namespace "${end.namespace}"`;
  return `${labels === '' ? 'any pod' : `pods with ${labels}`} in ${where}`;
}

function imagineWithin(namespaceLabels: LabelMap, labels: LabelMap): Pods {
  const { [NAMESPACE_NAME_LABEL]: name, ...others } = namespaceLabels;
  const namespace = name === undefined || name === SOME_VALUE ? ELSEWHERE : name;
  const pod = imaginePod(namespace, labels);
  if (namespace !== ELSEWHERE && Object.keys(others).length === 0) return pod;
  const known = makeAddedLabels(ORIGIN, { ...others, [NAMESPACE_NAME_LABEL]: namespace });
  return { ...pod, namespaceLabels: Labels.NONE.with(known) };
}

function getLabelsAround(requirements: readonly Requirement[]): [LabelMap, ...LabelMap[]] {
  const decided = requirements.filter(({ key, operator }) => isLiteral(key) && operator !== undefined);
  const valuesOf = ({ values }: Requirement): readonly string[] => (values.length > 0 ? values : [SOME_VALUE]);
  const least = Object.fromEntries(decided.filter(isPositive).map((each) => [each.key, valuesOf(each)[0] ?? '']));
  const others = decided.flatMap((each) =>
    valuesOf(each)
      .slice(isPositive(each) ? 1 : 0)
      .map((value) => ({ ...least, [each.key]: value })),
  );
  return [least, ...others];
}

function getFirstOutside(range: Cidr, holes: readonly Cidr[]): bigint {
  return holes
    .toSorted((a, b) => Number(a.first - b.first))
    .reduce((next, { first, last }) => (first <= next && next <= last ? last + 1n : next), range.first);
}

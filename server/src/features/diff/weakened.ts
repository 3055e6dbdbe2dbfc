/** The entries of `never` and `flows` that say less than they did. */
import type { Ban, DeclaredFlow } from '../../config/intent';
import type { Config } from '../../config/schema';
import { includes } from '../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { describeBan, locateBan } from '../../model/conflicts';
import { holdsName } from '../../model/domains';
import {
  computeBannedPorts,
  computeDeclaredPorts,
  describeEnd,
  resolveEnds,
  type Ends,
  type ResolvedEnd,
} from '../../model/ends';
import { capitalise } from '../../util/words';
import type { Alert } from './report';

/** The connections that an entry speaks of. */
interface ClaimedConnections extends Ends {
  readonly ports: PortSet;
  readonly acrossNamespaces?: boolean | undefined;
}

/** Alerts for entries that now cover less. One may move, get another reason, grow, or be split without an alert. */
export function findWeakenedPromises(before: Config, after: Config): Alert[] {
  const bans = (after.never ?? []).map((ban) => getBanClaim(ban, after));
  const flows = (after.flows ?? []).map((flow) => getFlowClaim(flow, after));
  const lapsed = (before.never ?? [])
    .filter((ban) => !isImplied(getBanClaim(ban, before), bans))
    .map((ban) => {
      const successor = after.never?.find((each) => describeBan(each) === describeBan(ban));
      const fate = successor ? 'covers less than it did' : 'is gone, and no other covers all of it';
      return { message: `${capitalise(describeBan(ban))} ${fate}.`, at: locateBan(successor ?? ban) };
    });
  const undeclared = (before.flows ?? [])
    .filter((flow) => !isImplied(getFlowClaim(flow, before), flows))
    .map(({ from, to, field }) => ({
      message: `The flow from ${describeEnd(from)} to ${describeEnd(to)} is no longer declared in full.`,
      at: field.get('from').keySpan,
    }));
  const [was = 'error', is = 'error'] = [before, after].map(({ rules }) => rules?.['forbidden-flow-open']);
  const [first] = after.never ?? [];
  const silenced =
    first && is !== was && is !== 'error' && was !== 'off'
      ? [{ message: `The rule forbidden-flow-open is now set to ${is}.`, at: locateBan(first) }]
      : [];
  return [...lapsed, ...undeclared, ...silenced].map((each) => ({
    ...each,
    kind: 'weakened-promise',
    environments: [],
  }));
}

function getBanClaim(ban: Ban, config: Config): ClaimedConnections {
  return { ...resolveEnds(ban, config), ports: computeBannedPorts(ban), acrossNamespaces: ban.acrossNamespaces };
}

function getFlowClaim(flow: DeclaredFlow, config: Config): ClaimedConnections {
  return { ...resolveEnds(flow, config), ports: computeDeclaredPorts(flow, config) };
}

function isImplied(old: ClaimedConnections, claims: readonly ClaimedConnections[]): boolean {
  const candidates = claims.filter(({ acrossNamespaces }) => !acrossNamespaces || old.acrossNamespaces);
  return splitEnd(old.from).every((from) =>
    splitEnd(old.to).every((to) => {
      const wider = candidates.filter((claim) => takesIn(claim.from, from) && takesIn(claim.to, to));
      return PortSet.union(wider.map(({ ports }) => ports)).covers(old.ports);
    }),
  );
}

function splitEnd(end: ResolvedEnd): ResolvedEnd[] {
  if (end.pods ?? end.isAnything) return [end];
  return [
    ...end.ranges.map((range) => ({ ...end, ranges: [range], domains: [] })),
    ...end.domains.map((domain) => ({ ...end, ranges: [], domains: [domain] })),
  ];
}

function takesIn(outer: ResolvedEnd, inner: ResolvedEnd): boolean {
  const isHarmless = (exception: ResolvedEnd): boolean =>
    areApart(exception, inner) || splitEnd(exception).every((part) => inner.except.some((old) => takesIn(old, part)));
  if (!outer.except.every(isHarmless)) return false;
  if (outer.isAnything || inner.isAnything) return outer.isAnything;
  if (outer.pods ?? inner.pods) {
    const required = getRequiredLabels(inner);
    return !!outer.pods && !!inner.pods && [...getRequiredLabels(outer)].every(([key, is]) => required.get(key) === is);
  }
  return (
    inner.ranges.every((range) => outer.ranges.some((each) => includes(each, range))) &&
    inner.domains.every((domain) => outer.domains.some((each) => holdsName(each, domain)))
  );
}

function areApart(a: ResolvedEnd, b: ResolvedEnd): boolean {
  if (a.isAnything || b.isAnything) return false;
  if (!a.pods !== !b.pods) return true;
  const theirs = getRequiredLabels(b);
  if (a.pods) return [...getRequiredLabels(a)].some(([key, value]) => (theirs.get(key) ?? value) !== value);
  const overlaps = a.ranges.some((ours) => b.ranges.some((each) => includes(ours, each) || includes(each, ours)));
  return !overlaps && a.domains.length + b.domains.length === 0;
}

function getRequiredLabels({
  pods: { namespace, namespaceLabels, labels = {} } = {},
}: ResolvedEnd): Map<string, string> {
  const ofNamespace = { ...namespaceLabels, ...(namespace && { [NAMESPACE_NAME_LABEL]: namespace }) };
  return new Map([
    ...Object.entries(ofNamespace).map(([key, value]) => [`namespace ${key}`, value] as const),
    ...Object.entries(labels).map(([key, value]) => [`pod ${key}`, value] as const),
  ]);
}

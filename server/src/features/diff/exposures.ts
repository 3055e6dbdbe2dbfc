/** The ports of workloads that a change opens to callers whom nobody chose. */
import { PortSet } from '../../kubernetes/ports';
import { getNameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import { computeListenerPorts, isUnguarded } from '../../model/ports';
import { isAnyAddress } from '../../reachability/strangers';
import { ELSEWHERE } from '../../reachability/witnesses';
import { groupBy, isDefined } from '../../util/collections';
import type { ChangedPair } from './connections';
import { findGroup, type ComparedEnd } from './ends';
import { findHome, isStranger, phraseEnds } from './naming';
import { phrase, type DiffReportLine, type Phrase } from './phrase';

export interface NewExposure {
  readonly pods: string;
  readonly ports: PortSet;
  /** The strangers and addresses that may now connect. */
  readonly callers: readonly string[];
  /** Whoever connects can run code, with no authentication. */
  readonly runsCode: boolean;
  readonly at: Span;
}

/** The newly exposed ports: one that runs code if any stranger gains it, and any other if all do on an old workload. */
export function findExposures(pairs: readonly ChangedPair[]): NewExposure[] {
  const opened = pairs.filter(({ effect, from }) => effect === 'opened' && (isStranger(from) || isInternet(from)));
  const byDestination = groupBy(opened, ({ to }) => to);
  return [true, false].flatMap((runsCode) =>
    [...byDestination].flatMap(([to, all]) => {
      const group = findGroup(to);
      if (!group || (!runsCode && to.before.length === 0)) return [];
      const unguarded = computeListenerPorts(group.listeners.filter(isUnguarded));
      const watched = runsCode ? unguarded : computeKnownPorts(group).subtract(unguarded);
      const gains = all
        .filter(({ from, ports }) => ports.overlaps(watched) && (runsCode || isAnyone(from)))
        .map(({ from, ports }) => ({ caller: from.id, ports: ports.intersect(watched) }));
      return Array.from(groupBy(gains, ({ ports }) => JSON.stringify(ports)).values(), (same) => ({
        pods: to.id,
        ports: same[0].ports,
        callers: same.map(({ caller }) => caller),
        runsCode,
        at: getNameSpan(group.resource),
      }));
    }),
  );
}

export function describeExposures(exposures: readonly NewExposure[], ends: readonly ComparedEnd[]): DiffReportLine[] {
  const present = ends.filter(({ after }) => after.length > 0);
  const byId = new Map(present.map((end) => [end.id, end]));
  const name = (ids: readonly string[]): Phrase => phraseEnds(ids.map((id) => byId.get(id)).filter(isDefined), present);
  const alike = groupBy(exposures, ({ ports, callers, runsCode }) => JSON.stringify([ports, callers, runsCode]));
  return Array.from(alike.values(), (same) => {
    const [{ ports, callers, runsCode }] = same;
    return {
      mark: '!',
      text: phrase`${[String(ports)]} of ${name(same.map(({ pods }) => pods))} to ${name(callers)}`,
      ...(runsCode && { detail: ['Whoever connects can run code in the job, unless something authenticates them.'] }),
      at: same.map(({ at }) => at),
    };
  });
}

function isAnyone(end: ComparedEnd): boolean {
  return isInternet(end) || findHome(end) === ELSEWHERE;
}

function isInternet({ id, after: [endpoint] }: ComparedEnd): boolean {
  return id.startsWith('ip:') && endpoint?.kind === 'address' && isAnyAddress(endpoint);
}

function computeKnownPorts({ listeners, ports = [] }: PodGroup): PortSet {
  return PortSet.union([
    computeListenerPorts(listeners),
    ...ports.map(({ port, protocol }) => PortSet.of(port, protocol)),
  ]);
}

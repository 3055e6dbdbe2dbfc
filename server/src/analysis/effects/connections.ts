/** Compares the connections before and after an edit. */
import { PortSet } from '../../kubernetes/ports';
import { describeSelector } from '../../kubernetes/selector';
import { getIdentity, type Resource } from '../../manifests/resource';
import { UNLISTED_HOST } from '../../model/domains';
import { isPodGroup, type Endpoint } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { PodQuery, Policy } from '../../policy/policy';
import type { Access } from '../../reachability/access';
import { evaluateGates, listGates } from '../../reachability/evaluate';
import type { Gate } from '../../reachability/gate';
import { describeWitness } from '../../reachability/witnesses';
import type { Cost, Observation } from './cost';
import { makeNeededPortsFinder } from './needs';
import { ProbePlanner, type Probe, type ProbeSet } from './probes';
import { listExistingVersions, type BeforeAndAfter, type Revision } from './revision';
import { describeBypassed, readSafeguards, type Safeguards } from './safeguards';

interface ProbeResult {
  readonly access: Access;
  readonly safeguards: Safeguards;
}

interface Difference {
  readonly probe: Probe;
  readonly opened: PortSet;
  readonly closed: PortSet;
  /** Something unknown decides whether the connection is open, before the edit or after it. */
  readonly isInDoubt: boolean;
}

export function observeConnections(revision: Revision, isKnownElsewhere: (query: PodQuery) => boolean): Observation {
  const { model } = revision.environment;
  const [anchor] = revision.subjects.flatMap(listExistingVersions);
  if (!anchor) return () => [];
  const surveys = new ProbePlanner(revision, isKnownElsewhere).planProbeSets().map((probeSet) => ({
    survey: probeSet,
    readings: probeSet.probes.map((probe) => ({ probe, after: readProbe(probe, 'after', model) })),
  }));
  return () =>
    surveys.flatMap(({ survey: probeSet, readings }) => {
      const bypasses: Cost[] = [];
      const differences = readings.flatMap(({ probe, after: { access: after, safeguards } }) => {
        const { access: before, safeguards: earlier } = readProbe(probe, 'before', model, probeSet.rejected);
        const [opened, closed] = [computeGainedPorts(before, after), computeGainedPorts(after, before)];
        for (const name of describeBypassed(earlier, safeguards, opened))
          bypasses.push({ kind: 'bypasses', text: `overrides ${name}` });
        const isInDoubt = !after.sure.covers(opened) || !before.sure.covers(closed);
        return opened.isEmpty && closed.isEmpty ? [] : [{ probe, opened, closed, isInDoubt }];
      });
      return [...bypasses, ...computeCosts(differences, probeSet, anchor.resource, model)];
    });
}

function computeCosts(
  differences: readonly Difference[],
  { dropped }: ProbeSet,
  anchor: Resource,
  model: Model,
): Cost[] {
  const neededPorts = makeNeededPortsFinder(anchor, model);
  const judged = differences.map((difference) => ({
    ...difference,
    needed: difference.opened.isEmpty ? PortSet.NONE : neededPorts(difference.probe),
  }));
  // A blocked flow that now passes shows whom a selector was meant for. The pods that it named may exist all the same.
  const isSupported = judged.some(
    ({ opened, needed, probe }) => opened.overlaps(needed) && isPodGroup(probe.subject.after),
  );
  const wasNamedInVain = (end: Endpoint): boolean =>
    end.kind === 'pods' && !end.resource && dropped.some((query) => model.selects(query, end) === 'yes');
  const harmful = judged.filter(({ opened, closed, needed }) => !closed.isEmpty || !needed.covers(opened));
  const known = harmful.filter(
    ({ probe }) => !wasNamedInVain(probe.subject.before) && !wasNamedInVain(probe.other.before),
  );
  const changes = known
    .sort((a, b) => Number(a.isInDoubt) - Number(b.isInDoubt) || getRank(a.probe) - getRank(b.probe))
    .flatMap(({ probe, opened, closed, needed, isInDoubt }): Cost[] => {
      const [lets, cuts] = isInDoubt ? ['may let', 'may cut'] : ['lets', 'cuts'];
      const { from, to } = describeEnds(probe);
      const unneeded = opened.subtract(needed);
      return [
        ...(unneeded.isEmpty
          ? []
          : [{ kind: 'opens', text: `${lets} ${from} reach ${to}${describeOnPorts(unneeded)}` } as const]),
        ...(closed.isEmpty
          ? []
          : [{ kind: 'closes', text: `${cuts} ${from} off from ${to}${describeOnPorts(closed)}` } as const]),
      ];
    });
  return isSupported && known.length === harmful.length ? changes : [...changes, ...dropped.map(describeGuessCost)];
}

function describeGuessCost({ podSelector, scope }: PodQuery): Cost {
  const [labels, namespaces] = [podSelector, scope].map((each) =>
    typeof each === 'object' ? describeSelector(each) : '',
  );
  const which = [labels && `with ${labels}`, namespaces && `in a namespace with ${namespaces}`].filter(Boolean);
  return { kind: 'guesses', text: `assumes that there is no pod ${which.join(' ')}` };
}

function readProbe(
  { direction, subject, other }: Probe,
  side: keyof BeforeAndAfter<unknown>,
  model: Model,
  leftOut?: Resource,
): ProbeResult {
  const [from, to] = direction === 'ingress' ? [other[side], subject[side]] : [subject[side], other[side]];
  // An address that stands for any other goes by none of the names that a rule lists.
  const host = to.kind === 'address' ? (to.domain ?? UNLISTED_HOST) : undefined;
  const gates = listGates(model, from, to, direction, host);
  const isKept = ({ resource }: Policy): boolean => !leftOut || getIdentity(resource) !== getIdentity(leftOut);
  const kept: Gate[] = leftOut ? gates.map((gate) => ({ ...gate, policies: gate.policies.filter(isKept) })) : gates;
  return { access: evaluateGates(kept), safeguards: readSafeguards(kept) };
}

function computeGainedPorts(was: Access, is: Access): PortSet {
  return is.sure.subtract(was.sure).union(is.possible.subtract(was.possible));
}

/** Ranks examples, lowest first. A title has room for one, and known pods and the whole internet say the most. */
function getRank({ subject, other }: Probe): number {
  const ofOther = other.after.kind === 'address' ? 0 : isPodGroup(other.after) ? 1 : 2;
  return (isPodGroup(subject.after) ? 0 : 3) + ofOther;
}

function describeEnds({ direction, subject, other }: Probe): { from: string; to: string } {
  const [own, far] = [describeWitness(subject.after), describeWitness(other.after)];
  return direction === 'ingress' ? { from: far, to: own } : { from: own, to: far };
}

function describeOnPorts(ports: PortSet): string {
  return ports.covers(PortSet.ALL) ? '' : ` on ${String(ports)}`;
}

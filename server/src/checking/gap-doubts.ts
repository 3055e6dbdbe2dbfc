/** Which of the things that a model lacks could make a report wrong. */
import type { Resource } from '../manifests/resource';
import type { Endpoint } from '../model/endpoints';
import type { Gap, PossibleOperator } from '../model/gaps';
import type { Model } from '../model/model';
import { blockadesOf, type Blockade } from '../reachability/blockades';
import type { Report } from './rule';

/** Something unread may hold what the report misses. One such gap says as much as several. */
export function gapsBehindAbsence({ restsOnAbsence }: Report, resource: Resource, model: Model): Gap[] {
  const gaps = restsOnAbsence ? model.gapsIn(resource.namespace) : [];
  return gaps.filter(({ unfamiliar }) => !unfamiliar).slice(0, 1);
}

/** Workloads that may be an operator, and that as one would let every flow of the report pass. */
export function gapsBehindBlockades({ blockades = [] }: Report, model: Model): Gap[] {
  if (blockades.length === 0) return [];
  return model
    .possibleOperators()
    .filter(({ possibleOperator: operator }) => operator && blockades.every((each) => mayLift(operator, each, model)));
}

function mayLift({ pods, systems, guardedGroups }: PossibleOperator, { flow, gate }: Blockade, model: Model): boolean {
  if (gate.direction === 'ingress' && guardedGroups.includes(gate.subject.resource?.group ?? '')) return true;
  const replace = (end: Endpoint): Endpoint =>
    end.kind !== 'address' && systems.includes(end.installation?.system ?? '') ? pods : end;
  const [from, to] = [replace(flow.from), replace(flow.to)];
  return (from !== flow.from || to !== flow.to) && blockadesOf(model, { ...flow, from, to }).length === 0;
}

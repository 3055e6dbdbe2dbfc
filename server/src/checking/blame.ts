/** One cause gives one finding: when a slip in a policy is what denies a flow, the slip is reported, not the flow. */
import type { RuleId } from '../config/rule-ids';
import { isAtLeast } from '../config/severity';
import { describeResource, type Resource } from '../manifests/resource';
import { describeEndpoint, type Flow } from '../model/flows';
import type { Policy } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { evaluateGate } from '../reachability/evaluate';
import type { Intent } from '../reachability/gate';
import { unique } from '../util/collections';
import { suggestAdmissionFixes } from './blocked-flows/admit';
import { describeBlocked, getSeverity, noteFlows, pickWorst } from './blocked-flows/wording';
import type { Report } from './rule';
import { UNWRITTEN_NAMESPACE } from './selectors/unwritten-namespace';

/** A report of a mistake in some policies, kept until it is known which flows the mistake denies. */
export interface Mistake {
  readonly rule: RuleId;
  readonly resource: Resource;
  readonly policies: readonly Policy[];
  readonly report: Report;
  readonly intent: Intent;
}

/** The mistakes without which a flow would pass. Empty if it would be blocked anyway. */
export function findCulprits({ gate, closed, flow }: Blockade, mistakes: readonly Mistake[]): Mistake[] {
  const isMeantFor = (policy: Policy, { intent }: Mistake): boolean =>
    intent.selects?.(policy.subject.podSelector, gate.subject) === true;
  const relevant = mistakes.filter((mistake) =>
    mistake.policies.some((policy) => gate.policies.includes(policy) || isMeantFor(policy, mistake)),
  );
  const passesWithout = (corrected: readonly Mistake[]): boolean => {
    const meant = corrected.flatMap((mistake) => mistake.policies.filter((policy) => isMeantFor(policy, mistake)));
    const asMeant = (policy: Policy): Policy =>
      corrected.find(({ intent }) => intent.policy?.resource === policy.resource)?.intent.policy ?? policy;
    const spared = corrected.flatMap(({ intent, policies }) => (intent.spares?.(gate.subject) ? policies : []));
    const policies = unique([...gate.policies, ...meant])
      .filter((policy) => !spared.includes(policy))
      .map(asMeant);
    const { possible } = evaluateGate({ ...gate, policies, intents: corrected.map(({ intent }) => intent) });
    return flow.anyPort ? possible.overlaps(closed) : possible.covers(closed);
  };
  if (relevant.length === 0 || !passesWithout(relevant)) return [];
  return relevant.reduceRight((needed, mistake) => {
    const others = needed.filter((other) => other !== mistake);
    return passesWithout(others) ? others : needed;
  }, relevant);
}

/** The mistake, at the severity of the flows that it denies, and naming them. */
export function blameMistake(report: Report, blockades: readonly [Blockade, ...Blockade[]]): Report {
  const worst = pickWorst(blockades);
  const severity = getSeverity(worst);
  return {
    ...report,
    severity: isAtLeast(severity, report.severity) ? severity : report.severity,
    message: `${report.message} As a result, ${describeBlocked(worst)}.`,
    related: [...(report.related ?? []), ...noteFlows(blockades)],
    restsOnAbsence: false,
    // A blocked flow proves the slip, unless the slip is only where the objects are assumed to be.
    doubts: report.doubts?.filter((doubt) => doubt === UNWRITTEN_NAMESPACE),
    blockades,
    *fixes(all) {
      yield* report.fixes?.(all) ?? [];
      const title = `Add a rule for ${describeFlow(worst.flow)}, and leave this as it is`;
      const forms = [...suggestAdmissionFixes(title, all, worst.gate.model)].filter((fix) => fix.title === title);
      yield* forms.map((fix) => ({ ...fix, isWorkaround: true }));
    },
  };
}

function describeFlow({ from, to, among, resource }: Flow): string {
  return among
    ? `the traffic within ${describeResource(resource)}`
    : `${describeEndpoint(from)} to reach ${describeEndpoint(to)}`;
}

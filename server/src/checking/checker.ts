import type { RuleId } from '../config/rule-ids';
import { isAtLeast } from '../config/severity';
import type { Doubt } from '../manifests/doubt';
import type { Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { describeBan, findConflicts, locateBan } from '../model/conflicts';
import type { Endpoint } from '../model/endpoints';
import type { Flow } from '../model/flows';
import type { Gap, PossibleOperator } from '../model/gaps';
import type { Scheduler } from '../model/incremental';
import type { Dormancy, Model, Subject } from '../model/model';
import { listSelections } from '../model/selections';
import { byResource } from '../model/selector-index';
import { Table } from '../model/table';
import { findBlockades, judgeFlow, type Blockade } from '../reachability/blockades';
import { gather, groupBy, unique } from '../util/collections';
import { formatList } from '../util/words';
import { blameMistake, findCulprits, type Mistake } from './blame';
import type { Report, Rule } from './rule';
import { mayPassOnceApplied, UNWRITTEN_NAMESPACE } from './selectors/unwritten-namespace';

const CLUSTER_WIDE = '';

export interface CheckerOutput {
  report(rule: RuleId, report: Report, resource: Resource): void;
  /** Is called for a flow that is neither sure to pass nor sure to be blocked. */
  doubt(flow: Flow, doubts: readonly Doubt[]): void;
  /** Is called with the doubts that keep a report from being an error or a warning. */
  doubtAlarm(doubts: readonly Doubt[]): void;
  isSilenced(rule: RuleId, at: Span): boolean;
  /** Is called with what a rule has thrown. The other rules still run. */
  fail(what: string, resource: Resource, error: unknown): void;
}

/** Runs the rules, and gives each blocked flow to the mistake that explains it or else to the rule for its kind. */
export class Checker {
  private readonly mistakes: Table<Mistake>;

  constructor(
    scheduler: Scheduler,
    private readonly model: Model,
    private readonly rules: readonly Rule[],
    private readonly output: CheckerOutput,
  ) {
    this.mistakes = new Table<Mistake>(scheduler, byResource);
  }

  /** Finds the mistakes of a resource. It runs for every resource before any `check`. */
  inspect(subject: Subject): void {
    const { resource, prediction } = subject;
    const { policies = [], selections: own = [] } = prediction;
    const selections = own.concat(gather(policies, listSelections));
    if (selections.length + policies.length === 0) return;
    const inspected = { resource, prediction, selections };
    for (const { id, findMistakes } of this.rules) {
      if (!findMistakes) continue;
      try {
        for (const report of findMistakes(inspected, this.model)) {
          if (!report.latent) this.report(id, report, resource);
          const { intent } = report;
          // A silenced mistake must not stand in for the flow that it blocks.
          if (!intent || this.output.isSilenced(id, report.at)) continue;
          this.mistakes.put(intent.namespace ?? resource.namespace, { rule: id, resource, policies, report, intent });
        }
      } catch (error) {
        this.output.fail(`rule ${id}`, resource, error);
      }
    }
  }

  check(subject: Subject, flows: readonly Flow[]): void {
    const { resource, prediction } = subject;
    const unexplained = this.listUnexplainedBlockades(flows, resource);
    for (const { id, concerns, check, blocked } of this.rules) {
      try {
        if (check && (!concerns || prediction[concerns]))
          for (const report of check(subject, this.model)) this.report(id, report, resource);
        if (!blocked || unexplained.length === 0) continue;
        const own = unexplained.filter(({ flow }) => flow.need.kind === blocked.kind);
        if (own.length > 0) for (const report of blocked.report(own, this.model)) this.report(id, report, resource);
      } catch (error) {
        this.output.fail(`rule ${id}`, resource, error);
      }
    }
  }

  private listUnexplainedBlockades(flows: readonly Flow[], resource: Resource): Blockade[] {
    const unexplained: Blockade[] = [];
    const explained: { mistake: Mistake; blockade: Blockade }[] = [];
    for (const blockade of gather(flows, (flow) => this.findOwnBlockades(flow))) {
      const mistakes = [blockade.gate.subject.namespace, CLUSTER_WIDE].flatMap((key) => this.mistakes.get(key));
      const culprits = findCulprits(blockade, mistakes);
      const { isInferred } = blockade.flow.need;
      if (isInferred ? culprits.every(({ report }) => report.latent) : culprits.length === 0)
        unexplained.push(blockade);
      if (!isInferred) explained.push(...culprits.map((mistake) => ({ mistake, blockade })));
    }
    for (const [mistake, [first, ...rest]] of groupBy(explained, (pair) => pair.mistake)) {
      const report = blameMistake(mistake.report, [first.blockade, ...rest.map(({ blockade }) => blockade)]);
      this.report(mistake.rule, report, resource);
    }
    return unexplained;
  }

  private findOwnBlockades(flow: Flow): readonly Blockade[] {
    const { blockades, doubts } = judgeFlow(this.model, flow);
    if (doubts.length > 0 && !flow.need.isInferred) this.output.doubt(flow, doubts);
    return blockades;
  }

  private report(rule: RuleId, found: Report, resource: Resource): void {
    const report = noteConflicts(found, this.model);
    const own = unique([...(report.doubts ?? []), ...doubtBlockades(report.blockades ?? [], this.model)]);
    if (own.length > 0 && isAtLeast(report.severity, 'warning') && !this.output.isSilenced(rule, report.at))
      this.output.doubtAlarm(own);
    const dormant = report.blockades && this.model.findPrediction(resource)?.dormant;
    const doubts = [
      ...own,
      ...listGapsBehindAbsence(report, resource, this.model),
      ...(dormant ? [doubtDormancy(dormant)] : []),
    ];
    this.output.report(rule, doubts.length > 0 ? { ...report, doubts } : report, resource);
  }
}

export function doubtDormancy({ reason, evidence }: Dormancy): Doubt {
  return { cause: reason, remedy: 'Turn the feature on.', at: evidence };
}

/** Notes that a promise forbids a blocked flow. The flow gets no fix, since only the author knows which is wrong. */
function noteConflicts(report: Report, model: Model): Report {
  const { blockades, message, related = [], fixes } = report;
  if (!model.config.never || !blockades) return report;
  const bans = unique(blockades.flatMap(({ flow, closed }) => findConflicts({ ...flow, ports: closed }, model)));
  if (bans.length === 0) return report;
  return {
    ...report,
    message: `${message} This need conflicts with ${formatList(bans.map(describeBan))}, so one of them has to change.`,
    related: [...bans.map((ban) => ({ at: locateBan(ban), message: 'This promise forbids it.' })), ...related],
    fixes(all) {
      const permitted = all.filter(({ flow, closed }) => findConflicts({ ...flow, ports: closed }, model).length === 0);
      return permitted.length > 0 ? (fixes?.(permitted) ?? []) : [];
    },
  };
}

/** A gap that may hold what a report says is missing. One such gap says as much as several. */
function listGapsBehindAbsence({ restsOnAbsence }: Report, resource: Resource, model: Model): Gap[] {
  const gaps = restsOnAbsence ? model.listGapsIn(resource.namespace) : [];
  return gaps.filter(({ unfamiliar }) => !unfamiliar).slice(0, 1);
}

/** The doubts that could let some blocked flows all pass: a possible operator, or a namespace that is not written. */
export function doubtBlockades(blockades: readonly Blockade[], model: Model): Doubt[] {
  if (blockades.length === 0) return [];
  const operators = model
    .listPossibleOperators()
    .filter(({ possibleOperator: operator }) => operator && blockades.every((each) => mayLift(operator, each, model)));
  return blockades.every((each) => mayPassOnceApplied(each, model)) ? [...operators, UNWRITTEN_NAMESPACE] : operators;
}

function mayLift({ pods, systems, guardedGroups }: PossibleOperator, { flow, gate }: Blockade, model: Model): boolean {
  if (gate.direction === 'ingress' && guardedGroups.includes(gate.subject.resource?.group ?? '')) return true;
  const replace = (end: Endpoint): Endpoint =>
    end.kind !== 'address' && systems.includes(end.installation?.system ?? '') ? pods : end;
  const [from, to] = [replace(flow.from), replace(flow.to)];
  return (from !== flow.from || to !== flow.to) && findBlockades(model, { ...flow, from, to }).length === 0;
}

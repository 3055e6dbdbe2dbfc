import type { RuleId } from '../../config/rule-ids';
import { atLeast, capped } from '../../config/severity';
import type { Resource } from '../../manifests/resource';
import type { Flow } from '../../model/flows';
import type { Scheduler } from '../../model/incremental';
import { Table } from '../../model/table';
import type { Model } from '../../model/model';
import type { Subject } from '../../model/prediction';
import { selectionsOf } from '../../model/selections';
import { byResource } from '../../model/selector-index';
import { blockadesOf, type Blockade } from '../../reachability/blockades';
import { groupBy } from '../../util/collections';
import { blamed, culpritsOf, type Suspect } from './blame';
import type { Report, Rule } from './rule';

const CLUSTER_WIDE = '';

export interface CheckerOutput {
  report(rule: RuleId, report: Report, resource: Resource): void;
  /** Hears what a rule has thrown. The other rules still run. */
  fail(what: string, resource: Resource, error: unknown): void;
}

/** Runs the rules, and gives each blocked flow to the mistake that explains it or else to the rule for its kind. */
export class Checker {
  private readonly suspects: Table<Suspect>;

  constructor(
    scheduler: Scheduler,
    private readonly model: Model,
    private readonly rules: readonly Rule[],
    private readonly output: CheckerOutput,
  ) {
    this.suspects = new Table<Suspect>(scheduler, byResource);
  }

  /** Runs for every resource before any `check`. */
  inspect(subject: Subject): void {
    const { resource, prediction } = subject;
    const { policies = [], selections: own = [] } = prediction;
    const selections = own.concat(policies.flatMap(selectionsOf));
    if (selections.length + policies.length === 0) return;
    const inspected = { resource, prediction, selections };
    for (const { id, mistakes } of this.rules) {
      if (!mistakes) continue;
      try {
        for (const mistake of this.weighed(mistakes, inspected)) {
          if (!mistake.latent) this.report(id, mistake, resource);
          const { intent } = mistake;
          if (!intent) continue;
          this.suspects.put(intent.namespace ?? resource.namespace, { rule: id, resource, policies, mistake, intent });
        }
      } catch (error) {
        this.output.fail(`rule ${id}`, resource, error);
      }
    }
  }

  check(subject: Subject, flows: readonly Flow[]): void {
    const { resource } = subject;
    const unexplained = this.unexplainedBlockades(flows, resource);
    for (const { id, check, onlyWith, blocked } of this.rules) {
      try {
        if (check && (!onlyWith || subject.prediction[onlyWith]))
          for (const report of this.weighed(check, subject)) this.report(id, report, resource);
        if (!blocked || unexplained.length === 0) continue;
        const own = unexplained.filter(({ flow }) => flow.need.kind === blocked.kind);
        if (own.length > 0) for (const report of blocked.report(own, this.model)) this.report(id, report, resource);
      } catch (error) {
        this.output.fail(`rule ${id}`, resource, error);
      }
    }
  }

  /** A report that only holds if an unknown namespace is a particular one is at most a note. */
  private weighed<S, T extends Report>(find: (subject: S, model: Model) => Iterable<T>, subject: S): T[] {
    const { guesses } = this.model;
    const before = guesses.count;
    const reports = [...find(subject, this.model)];
    if (reports.length === 0 || guesses.count === before) return reports;
    const certain = guesses.refused(() => [...find(subject, this.model)]);
    return reports.map((report) => {
      const same = certain.filter(({ at }) => at.file === report.at.file && at.start === report.at.start);
      const isCertain = same.some(({ severity }) => atLeast(severity, report.severity));
      return isCertain ? report : { ...report, severity: capped(report.severity, 'info') };
    });
  }

  private unexplainedBlockades(flows: readonly Flow[], resource: Resource): Blockade[] {
    const unexplained: Blockade[] = [];
    const explained: { suspect: Suspect; blockade: Blockade }[] = [];
    for (const blockade of flows.flatMap((flow) => blockadesOf(this.model, flow))) {
      const suspects = [blockade.gate.subject.namespace, CLUSTER_WIDE].flatMap((key) => this.suspects.get(key));
      const culprits = culpritsOf(blockade, suspects);
      if (culprits.length === 0) unexplained.push(blockade);
      explained.push(...culprits.map((suspect) => ({ suspect, blockade })));
    }
    for (const [suspect, [first, ...rest]] of groupBy(explained, (pair) => pair.suspect)) {
      const report = blamed(suspect.mistake, [first.blockade, ...rest.map(({ blockade }) => blockade)]);
      this.report(suspect.rule, report, resource);
    }
    return unexplained;
  }

  private report(rule: RuleId, report: Report, resource: Resource): void {
    const isInDoubt = report.restsOnAbsence && this.model.gapsIn(resource.namespace).some((gap) => !gap.unfamiliar);
    const isMoot = report.blockades !== undefined && this.model.predictionOf(resource)?.dormant !== undefined;
    const severity = isInDoubt || isMoot ? capped(report.severity, 'info') : report.severity;
    this.output.report(rule, severity === report.severity ? report : { ...report, severity }, resource);
  }
}

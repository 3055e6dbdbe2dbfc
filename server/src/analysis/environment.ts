import { Checker } from '../checking/checker';
import { isIgnored, isIgnoredAtSource } from '../checking/ignore-comments';
import type { Report, Rule } from '../checking/rule';
import type { RuleId } from '../config/rule-ids';
import type { Config } from '../config/schema';
import type { Doubt } from '../manifests/doubt';
import { compareResources, describeResource, type Resource } from '../manifests/resource';
import { toVisibleSpan } from '../manifests/source-file';
import type { PodGroup } from '../model/endpoints';
import type { Flow } from '../model/flows';
import type { Gap } from '../model/gaps';
import { Scheduler, type Task } from '../model/incremental';
import { Model, type Prediction, type Subject } from '../model/model';
import { listSelections } from '../model/selections';
import { byResource } from '../model/selector-index';
import { Table } from '../model/table';
import { Registry } from '../operators/registry';
import { listSystemsFor } from '../operators/systems';
import { predictSkippedFile } from '../operators/unknown/objects';
import { compareText } from '../util/collections';
import { runToEnd, type Steps } from '../util/steps';
import { describeError } from '../util/words';
import { describeOverload, FileLoads } from './file-loads';
import type { Journal } from './journal';
import type { LiveCluster } from './live/cluster';
import { Overlap } from './live/overlap';
import { relateToWorkspace } from './live/reports';

/** Each stage runs for every resource before the next begins, and reads only what the earlier ones wrote. */
const STAGE = { declare: 0, predict: 1, relate: 2, check: 3 } as const;

/** The name of the source of live objects, which is the path of no file. */
const LIVE = 'live';
/**
 * The most rounds of joining: a live runtime decides which pods are predicted, and those which live pods are left out.
 */
const JOIN_ROUNDS = 3;
/** Stands in until a resource's first prediction. */
const UNPREDICTED: Prediction = {};

/** A report, with the rule that made it and what that rule was checking. */
export interface RuleReport {
  readonly rule: RuleId;
  readonly report: Report;
  /** The environment that was checked. Undefined for a report on the text of a file. */
  readonly environment?: Environment;
  /** The resource that was checked. Undefined for a report on a file or on a whole environment. */
  readonly resource?: Resource;
  /** There is no other environment, so the message need not name this one. */
  readonly isEverywhere?: boolean;
}

/** A fault in JobNet itself, which left part of its work on a file undone. */
export interface Failure {
  readonly path: string;
  readonly message: string;
}

/** A needed flow that is neither sure to pass nor sure to be blocked. */
export interface UncheckedFlow {
  readonly flow: Flow;
  readonly doubts: readonly Doubt[];
}

interface Unit {
  subject: Subject;
  flows: readonly Flow[];
  /** How many pod groups the unit adds to the load of its file. */
  groups: number;
  readonly tasks: Task[];
}

/** The objects that end up in one cluster, analysed so that a change redoes only what depends on it. */
export class Environment {
  readonly model: Model;
  /** The journals that record every prediction that is replaced. */
  readonly journals = new Set<Journal>();
  private readonly scheduler = new Scheduler();
  private readonly registry: Registry;
  private readonly checker: Checker;
  private readonly reports: Table<RuleReport & { resource: Resource }>;
  private readonly failed = new Table<Failure>(this.scheduler, (a, b) => compareText(a.path, b.path));
  private readonly alarmDoubts = new Table<Doubt>(this.scheduler, (a, b) => compareText(a.cause, b.cause));
  private readonly unchecked = new Table<UncheckedFlow>(this.scheduler, (a, b) => byResource(a.flow, b.flow));
  private readonly subjectsByPath = new Table<Subject>(this.scheduler, byResource);
  /** The units by source, then by the resource that was given, which may expand to several. */
  private readonly sources = new Map<string, Map<Resource, Unit[]>>();
  private readonly loads = new FileLoads((path) => this.predictAgain(path));
  private gapTask: Task | undefined;
  /** How many rounds of joining live objects are left, since the workspace last changed. */
  private joinsLeft = JOIN_ROUNDS;

  /** @param onChange Is called with the path of each file whose reports changed. */
  constructor(
    readonly name: string,
    config: Config,
    rules: readonly Rule[],
    onChange: (path: string) => void,
    private readonly live?: LiveCluster,
  ) {
    this.registry = new Registry(listSystemsFor(config));
    this.model = new Model(this.scheduler, live?.complete(config) ?? config, this.registry.wellKnownPods);
    this.reports = new Table<RuleReport & { resource: Resource }>(this.scheduler, byResource, onChange);
    this.checker = new Checker(this.scheduler, this.model, rules, {
      report: (rule, raw, resource) => {
        const report = live ? relateToWorkspace(raw, resource, { live, model: this.model, stated: config }) : raw;
        if (!report) return;
        const placed = moveToValues(rule, report, resource);
        this.reports.put(toVisibleSpan(placed.at).file.path, { rule, report: placed, resource, environment: this });
      },
      doubt: (flow, doubts) => this.unchecked.put('', { flow, doubts }),
      doubtAlarm: (doubts) => doubts.forEach((doubt) => this.alarmDoubts.put('', doubt)),
      isSilenced: (rule, at) => config.rules?.[rule] === 'off' || isIgnoredAtSource(rule, at),
      fail: (what, resource, error) => this.fail(what, resource, error),
    });
  }

  /** Replaces what one source (a file, a build) contributes. Resources that are the same objects as before are kept. */
  *supply(source: string, resources: readonly Resource[]): Steps {
    if (source !== LIVE) this.joinsLeft = JOIN_ROUNDS;
    const held = this.sources.get(source) ?? new Map<Resource, Unit[]>();
    const unwanted = new Map(held);
    this.sources.set(source, held);
    for (const resource of resources) {
      if (unwanted.delete(resource)) continue;
      held.set(resource, this.createUnits(resource));
      yield;
    }
    for (const [resource, units] of unwanted) {
      held.delete(resource);
      for (const unit of units) this.retract(unit);
      yield;
    }
    if (held.size === 0) this.sources.delete(source);
  }

  /** Replaces what could not be read or rendered for this environment. */
  setGaps(gaps: readonly Gap[]): void {
    this.gapTask?.retract();
    this.gapTask = this.scheduler.add(STAGE.predict, () => gaps.forEach((gap) => this.model.addGap(gap)));
  }

  /** Brings the model and the reports up to date, unless told to pause. Returns whether they are. */
  settle(shouldPause?: () => boolean): boolean {
    while (this.scheduler.settle(shouldPause)) if (!this.joinLive()) return true;
    return false;
  }

  /** How a cluster and the objects of the workspace correspond. */
  computeOverlap(live: LiveCluster): Overlap {
    const predicted: PodGroup[] = [];
    // This runs after every edit, so it does without the order that `listAllPods` gives.
    for (const [source, resources] of this.sources) {
      if (source === LIVE) continue;
      for (const units of resources.values())
        for (const { subject } of units) predicted.push(...(subject.prediction.pods ?? []));
    }
    return new Overlap(live, this.model, predicted);
  }

  /** Checks, step by step, the resources that can give some files their findings, and leaves the others waiting. */
  checkFirst(paths: readonly string[]): Steps {
    return this.scheduler.runAhead(STAGE.check, () => {
      const wanted = new Set(
        paths.flatMap((path) => this.listSubjectsIn(path)).flatMap((each) => this.listAffectedBy(each)),
      );
      return this.listUnits().flatMap(
        ({ subject, tasks }) => (wanted.has(subject.resource) && tasks[STAGE.check]) || [],
      );
    });
  }

  /** Takes back everything, so that listeners hear of the reports that go with it. */
  *dispose(): Steps {
    for (const source of this.sources.keys()) yield* this.supply(source, []);
  }

  listSubjects(): Subject[] {
    return this.listUnits()
      .map(({ subject }) => subject)
      .sort((a, b) => compareResources(a.resource, b.resource));
  }

  /** The resources that are defined in a file, or rendered from it. */
  listSubjectsIn(path: string): readonly Subject[] {
    return this.subjectsByPath.get(path);
  }

  /** How much has to be analysed again when a file changes, in objects and pairs of pod groups. */
  countWorkIn(path: string): number {
    return this.listSubjectsIn(path).length + this.loads.countPairsIn(path);
  }

  listReportsIn(path: string): readonly RuleReport[] {
    return this.reports.get(path);
  }

  /** Each resource with the connections that it needs, in no particular order. */
  *listAnalysed(): Iterable<Readonly<Pick<Unit, 'subject' | 'flows'>>> {
    for (const source of this.sources.values()) for (const units of source.values()) yield* units;
  }

  /** What keeps some report from being an error or a warning. */
  listDoubtsAboutAlarms(): readonly Doubt[] {
    return this.alarmDoubts.get('');
  }

  listUncheckedFlows(): readonly UncheckedFlow[] {
    return this.unchecked.get('');
  }

  listFailures(): readonly Failure[] {
    return this.failed.get('');
  }

  /** Adds the live objects that the workspace does not replace. Returns whether that changed anything. */
  private joinLive(): boolean {
    if (!this.live || this.joinsLeft === 0) return false;
    const [before, after] = [this.sources.get(LIVE), this.computeOverlap(this.live).listSurvivors()];
    const isSame = after.length === (before?.size ?? 0) && after.every((resource) => before?.has(resource));
    this.joinsLeft = isSame ? 0 : this.joinsLeft - 1;
    if (!isSame) runToEnd(this.supply(LIVE, after));
    return !isSame;
  }

  private listUnits(): Unit[] {
    return [...this.sources.values()].flatMap((source) => [...source.values()].flat());
  }

  /**
   * The resources whose checks can report on a subject: a blocked flow is found where it is needed, and shown on the
   * policy.
   */
  private listAffectedBy({ resource, prediction: { policies = [] } }: Subject): Resource[] {
    const governed = policies
      .flatMap(listSelections)
      .flatMap((selection) => (selection.use === 'subject' ? this.model.selectPods(selection) : []));
    return [resource, ...governed.map((group) => group.resource)].flatMap((each) => [
      each,
      ...this.model.listFlowsAt(each).map((flow) => flow.resource),
    ]);
  }

  private createUnits(resource: Resource): Unit[] {
    try {
      return this.registry.expand(resource).map((each) => this.createUnit(each));
    } catch (error) {
      return [this.createUnit(resource, `unwrapping failed on ${describeResource(resource)}: ${describeError(error)}`)];
    }
  }

  /**
   * @param failure A failure for the unit to record. Only a task can do that, so that it goes away with its resource.
   */
  private createUnit(resource: Resource, failure?: string): Unit {
    const work = (stage: number): void => {
      if (failure !== undefined && stage === STAGE.declare)
        this.failed.put('', { path: resource.file.path, message: failure });
      try {
        this.runStage(unit, stage);
      } catch (error) {
        this.fail('the analysis', resource, error);
      }
      // The next stage uses this stage's result directly rather than through a table, so rerun it.
      unit.tasks[stage + 1]?.invalidate();
    };
    const tasks = Object.values(STAGE).map((stage) => this.scheduler.add(stage, work));
    const unit: Unit = { subject: { resource, prediction: UNPREDICTED }, flows: [], groups: 0, tasks };
    return unit;
  }

  private runStage(unit: Unit, stage: number): void {
    const { registry, model, checker } = this;
    const { resource } = unit.subject;
    switch (stage) {
      case STAGE.declare:
        if (!resource.incomplete) registry.declare(resource, model.objects);
        break;
      case STAGE.predict:
        this.replaceSubject(unit, { resource, prediction: this.predict(unit) });
        model.add(unit.subject);
        this.subjectsByPath.put(toVisibleSpan(resource.root.span).file.path, unit.subject);
        break;
      case STAGE.relate:
        unit.flows = registry.predictPodFlows(unit.subject, model);
        for (const flow of unit.flows) model.addFlow(flow);
        checker.inspect(unit.subject);
        break;
      case STAGE.check:
        checker.check(unit.subject, unit.flows);
    }
  }

  /** Predicts a resource, unless the others already overload its file. It runs again when they no longer do. */
  private predict(unit: Unit): Prediction {
    const { resource } = unit.subject;
    const isFutile = this.loads.isOverloaded(resource.file.path, unit.groups);
    const prediction = isFutile ? {} : this.registry.predict(resource, this.model.objects);
    this.count(unit, prediction.pods?.length ?? 0);
    return this.loads.isOverloaded(resource.file.path)
      ? predictSkippedFile(resource, describeOverload(), this.model.objects)
      : prediction;
  }

  private predictAgain(path: string): void {
    for (const { subject, tasks } of this.listUnits())
      if (subject.resource.file.path === path) tasks[STAGE.predict]?.invalidate();
  }

  private count(unit: Unit, groups: number): void {
    this.loads.change(unit.subject.resource.file.path, unit.groups, groups);
    unit.groups = groups;
  }

  private retract(unit: Unit): void {
    for (const task of unit.tasks) task.retract();
    this.count(unit, 0);
    this.replaceSubject(unit, undefined);
  }

  private replaceSubject(unit: Unit, subject: Subject | undefined): void {
    for (const journal of this.journals)
      journal.replace(unit.subject.prediction === UNPREDICTED ? undefined : unit.subject, subject);
    if (subject) unit.subject = subject;
  }

  private fail(what: string, resource: Resource, error: unknown): void {
    const message = `${what} failed on ${describeResource(resource)}: ${describeError(error)}`;
    this.failed.put('', { path: resource.file.path, message });
  }
}

/**
 * Moves a report from a template to the value that it copies. One on a Secret stays, as only there can it be masked.
 */
function moveToValues(rule: RuleId, report: Report, resource: Resource): Report {
  const { at, related = [] } = report;
  const origin = resource.kind === 'Secret' ? undefined : at.file.template?.findOrigin(at);
  if (!origin || isIgnored(rule, toVisibleSpan(at))) return report;
  return { ...report, at: origin, related: [{ at, message: 'The template uses the value here.' }, ...related] };
}

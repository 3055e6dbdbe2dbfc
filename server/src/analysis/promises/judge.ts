/** Judges the promises of `.jobnet.yaml`, which takes all environments: each may hold only a piece of a cluster. */
import type { Ban } from '../../config/intent';
import type { Doubt } from '../../manifests/doubt';
import { isLivePath, toVisibleSpan } from '../../manifests/source-file';
import { resolveEnds } from '../../model/ends';
import { doubtAllOf } from '../../model/hidden-policies';
import { NamespaceSketches, type Territory } from '../../reachability/proof/places';
import { findBreaches, type Vacancies } from '../../reachability/proof/prove';
import type { FailureKind } from '../../rendering/failure';
import { isFetchedPath } from '../../rendering/remote';
import { reportBreaches, reportUnproved } from '../../rules/forbidden-flow-open';
import { reportIdleEntries } from '../../rules/selector-matches-nothing/idle-entries';
import { groupBy } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { describeError } from '../../util/words';
import type { Environment, Failure, RuleReport } from '../environment';
import type { LooseSharing } from '../findings/merge-reports';
import type { Grouping } from '../grouping/grouping';
import { Journal } from '../journal';
import { divideNamespaces, surveyNamespaces } from './territories';

/**
 * The failures that cannot hide a breach: what is about to be read, is switched off, or is only a Secret's contents.
 */
const HARMLESS: readonly FailureKind[] = ['pending', 'optional', 'secret'];

export interface JudgeOptions {
  readonly sharing: LooseSharing;
  readonly isExcluded: (path: string) => boolean;
  /** Is called with the path of each file whose reports may have changed. */
  readonly onChange: (path: string) => void;
  readonly onFailure: (failure: Failure) => void;
}

export class PromiseJudge {
  private reports: ReadonlyMap<string, readonly RuleReport[]> = new Map();
  /** Records every change since the last judgement began. */
  private journal = new Journal();
  private environments: readonly Environment[] = [];
  private circumstances: string | undefined;
  private running: Steps | undefined;

  constructor(
    private readonly grouping: Grouping,
    private readonly options: JudgeOptions,
  ) {}

  /** The files in which promises have reports. */
  listPaths(): string[] {
    return [...this.reports.keys()];
  }

  listReportsIn(path: string): readonly RuleReport[] {
    return this.reports.get(path) ?? [];
  }

  /**
   * Judges the promises, unless told to pause. Call it once the environments have settled. Returns whether it is done.
   */
  settle(shouldPause?: () => boolean): boolean {
    const { grouping } = this;
    const environments = grouping.listEnvironments();
    if (!environments.some(hasIntent)) return true;
    const circumstances = JSON.stringify([
      environments.map((each) => [each.name, !grouping.doubtDeployment(each)]),
      grouping.buildGaps.listDescriptions(),
    ]);
    const isEdited = this.journal.added.size + this.journal.removed.size > 0;
    const isRegrouped = environments.some((each, at) => each !== this.environments[at]);
    if (isEdited || isRegrouped || circumstances !== this.circumstances) {
      for (const each of this.environments) each.journals.delete(this.journal);
      [this.journal, this.environments, this.circumstances] = [new Journal(), environments, circumstances];
      for (const each of environments) each.journals.add(this.journal);
      this.running = this.judge();
    }
    while (this.running && !shouldPause?.()) if (this.running.next().done) this.running = undefined;
    return !this.running;
  }

  private *judge(): Steps {
    const { grouping, environments } = this;
    const found: RuleReport[] = [];
    for (const own of groupBy(environments.filter(hasIntent), ({ model }) => findConfigPath(model.config)).values()) {
      const isIncomplete = own.some((each) => grouping.findGrouped(each)?.buildGaps.length);
      found.push(
        ...reportIdleEntries(
          own[0].model.config,
          own.map(({ model }) => model),
          isIncomplete,
        ),
      );
      yield;
      const { never = [] } = own[0].model.config;
      if (never.length === 0) continue;
      const territories = divideNamespaces(own.map(surveyNamespaces), this.options.sharing, (each) =>
        this.isCluster(each),
      );
      for (const ban of never) {
        try {
          for (const report of yield* this.judgeBan(ban, territories)) found.push(report);
        } catch (error) {
          const message = `the proof of ${ban.field.path} failed: ${describeError(error)}`;
          this.options.onFailure({ path: ban.field.span.file.path, message });
        }
      }
    }
    const before = this.reports;
    this.reports = groupBy(found, ({ report }) => toVisibleSpan(report.at).file.path);
    for (const path of [...before.keys(), ...this.reports.keys()]) this.options.onChange(path);
  }

  private *judgeBan(ban: Ban, territories: ReadonlyMap<Environment, Territory>): Steps<RuleReport[]> {
    const [{ grouping }, { isExcluded }] = [this, this.options];
    const isShown = (path: string): boolean => !isExcluded(path) && !isLivePath(path) && !isFetchedPath(path);
    const deployed = [...territories].filter(([environment]) => !grouping.doubtDeployment(environment));
    const isVacant = (role: 'from' | 'to'): boolean =>
      deployed.every(
        ([, each]) => new NamespaceSketches(resolveEnds(ban, each.model.config)[role], each, '').held.length === 0,
      );
    const vacant: Vacancies = { from: isVacant('from'), to: isVacant('to') };
    // New namespaces meet only cluster-wide policies, so an environment that has none says nothing about them.
    const guarding = deployed.filter(([, territory]) => hasClusterPolicy(territory));
    const answering = vacant.from && vacant.to ? (guarding.length > 0 ? guarding : deployed.slice(0, 1)) : undefined;
    const [reports, isAlone]: [RuleReport[], boolean] = [[], this.environments.length === 1];
    for (const [environment, territory] of territories) {
      const isJudged = answering
        ? answering.some(([each]) => each === environment)
        : territory.held.length > 0 || hasClusterPolicy(territory);
      const breaches = isJudged ? yield* findBreaches(ban, territory, vacant) : [];
      const gaps = breaches.some(({ isSure }) => isSure) ? [] : this.listGaps(ban, environment, territory);
      for (const report of [
        ...reportBreaches(ban, breaches, {
          model: environment.model,
          environment: isAlone ? undefined : environment.name,
          isShown,
        }),
        ...gaps.map((gap) => reportUnproved(ban, gap)),
      ])
        reports.push({ rule: 'forbidden-flow-open', report, environment, isEverywhere: isAlone });
    }
    return reports;
  }

  /** What was not read, and could hold a policy or a namespace that the promise is about. */
  private listGaps(ban: Ban, environment: Environment, territory: Territory): Doubt[] {
    const { config } = environment.model;
    const { from, to } = resolveEnds(ban, config);
    const isMeant = (name: string): boolean => {
      const own = territory.held.filter((place) => place.name === name);
      const held = own.length > 0 ? own : [{ name, labels: environment.model.objects.getNamespaceLabels(name) }];
      return [from, to].some((end) => new NamespaceSketches(end, { ...territory, held }, '').held.length > 0);
    };
    const buildGaps = (this.grouping.findGrouped(environment)?.buildGaps ?? []).filter(
      ({ kind, namespace, at }) =>
        !HARMLESS.includes(kind) &&
        !this.options.isExcluded(at.file.path) &&
        (namespace === undefined || isMeant(namespace)),
    );
    return [
      ...buildGaps.map(({ cause, remedy, at }) => ({
        cause: `Something that could hold a policy was not read: ${cause.replace(/\.$/, '')}.`,
        remedy: `${remedy.replace(/\.$/, '')}.`,
        at,
      })),
      ...doubtAllOf(config.hiddenPolicies),
    ];
  }

  private isCluster(environment: Environment): boolean {
    const { plan } = this.grouping.findGrouped(environment) ?? {};
    return plan?.isConfigured === true || plan?.layers.some(({ via }) => via) === true;
  }
}

function hasIntent({ model: { config } }: Environment): boolean {
  return (config.flows ?? config.never) !== undefined;
}

/** The file that holds a configuration's flows or promises. Each folder of a multi-root workspace may have its own. */
function findConfigPath({ flows, never }: Environment['model']['config']): string | undefined {
  return (flows ?? never)?.[0]?.field.span.file.path;
}

function hasClusterPolicy({ model }: Territory): boolean {
  return model.listAllPolicies().some(({ subject }) => typeof subject.scope !== 'string');
}

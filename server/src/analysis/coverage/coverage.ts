/** What was read, and what was not checked. */
import { CONFIG_FILE } from '../../config/schema';
import { isAtLeast } from '../../config/severity';
import type { Doubt } from '../../manifests/doubt';
import type { Flow } from '../../model/flows';
import { doubtAllOf } from '../../model/hidden-policies';
import type { Subject } from '../../model/model';
import { isFetchedPath } from '../../rendering/remote';
import { unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment } from '../environment';
import { listVitalKinds } from '../files/contents';
import type { Workspace } from '../workspace';
import { GapList, Tally, type CoverageGap } from './gap-list';
import type { UnreadSource } from './unbuilt';
import { listUnreadSources } from './unread';

export interface Coverage {
  readonly objects: number;
  /** How many environments hold an object. */
  readonly environments: number;
  readonly flows: number;
  /** How many of the flows something unknown could decide. */
  readonly uncheckedFlows: number;
  /** One gap for each cause, in the order of their places. */
  readonly gaps: readonly CoverageGap[];
}

const PARTIAL_READ: Doubt = {
  cause: 'Not all files of the workspace were read.',
  remedy: 'Choose "Read the Rest", or reload the window.',
};

/** This many objects are counted in well under a millisecond. */
const OBJECTS_PER_STEP = 200;

/** Counts what was checked, and lists the gaps. A caller has to start again if the workspace changes meanwhile. */
export function* measureCoverage(workspace: Workspace, environments: readonly Environment[]): Steps<Coverage> {
  const [objects, flows, unchecked, gaps] = [new Tally(), new Tally(), new Tally(), new GapList()];
  for (const source of yield* listUnreadSources(workspace, environments)) {
    const { lostKinds } = source.document
      ? gaps.addDocument(source, source.document)
      : gaps.add(source.sharedGap ?? source);
    for (const kind of listLostKinds(source, workspace)) lostKinds.add(kind);
  }
  if (workspace.isPartial) gaps.add(PARTIAL_READ);
  const inUse = new Set<Environment>();
  let visited = 0;
  for (const environment of environments) {
    for (const doubt of listBuildDoubts(workspace, environment)) gaps.add(doubt);
    for (const { subject, flows: needed } of environment.listAnalysed()) {
      if (subject.resource.standsInFor) continue;
      inUse.add(environment);
      objects.add(environment, subject.resource);
      flows.add(environment, subject.resource, needed.length);
      addGapsOf(subject, gaps, workspace);
      if (++visited % OBJECTS_PER_STEP === 0) yield;
    }
    for (const [flow, doubts] of groupDoubtsByFlow(workspace, environment)) {
      unchecked.add(environment, flow.resource);
      for (const gap of unique(doubts.map((doubt) => gaps.add(doubt)))) gap.flows.add(environment, flow.resource);
      yield;
    }
    const hidden = doubtAllOf(environment.model.config.hiddenPolicies);
    const held = environment.listDoubtsAboutAlarms().filter(({ isSlight }) => !isSlight || hidden.length === 0);
    for (const doubt of [...held, ...hidden]) gaps.add(doubt);
  }
  return {
    objects: objects.total,
    environments: inUse.size,
    flows: flows.total,
    uncheckedFlows: unchecked.total,
    gaps: gaps.listGaps(),
  };
}

function listBuildDoubts(workspace: Workspace, environment: Environment): Doubt[] {
  const doubts = workspace.listInputs(environment).flatMap((inputs) => inputs.doubts);
  return doubts.filter(({ at }) => !at || !workspace.getRoot(at.file.path).excludes(at.file.path));
}

function groupDoubtsByFlow(workspace: Workspace, environment: Environment): Map<Flow, readonly Doubt[]> {
  const byFlow = new Map(environment.listUncheckedFlows().map(({ flow, doubts }) => [flow, doubts]));
  for (const [flow, doubt] of listFlowsHiddenByRules(workspace, environment))
    byFlow.set(flow, [...(byFlow.get(flow) ?? []), doubt]);
  return byFlow;
}

function addGapsOf({ resource, prediction }: Subject, gaps: GapList, workspace: Workspace): void {
  const { gap, policies, doubts } = prediction;
  const likely = gap?.isUnlikely ? undefined : gap;
  if (!likely && !doubts?.length && !policies?.some(({ doubt }) => doubt)) return;
  const root = workspace.getRoot(resource.file.path);
  if (root.excludes(resource.file.path)) return;
  for (const doubt of [...(doubts ?? []), ...(policies ?? []).flatMap((policy) => policy.doubt ?? [])]) gaps.add(doubt);
  if (!likely) return;
  if (likely.unfamiliar && !likely.skipped) return gaps.addObjectOfKind(likely, resource);
  const { lostKinds } = gaps.add(likely);
  if (likely.skipped === 'limit') for (const kind of listVitalKinds([resource.kind], root.config)) lostKinds.add(kind);
}

function listLostKinds({ kind, kinds, at }: UnreadSource, workspace: Workspace): string[] {
  // A syntax error that is reported fails the check already, as the finding that it is.
  const isReported =
    kind === 'document' &&
    workspace
      .listFindingsIn(at.file.path)
      .some((finding) => finding.rule === 'yaml-syntax' && finding.at.start === at.start);
  const isBeyondReach = kind === 'pending' || isFetchedPath(at.file.path);
  return isReported || isBeyondReach ? [] : listVitalKinds(kinds, workspace.getRoot(at.file.path).config);
}

/** The blocked flows whose findings are hidden because their rule is off. */
function* listFlowsHiddenByRules(workspace: Workspace, environment: Environment): Iterable<[Flow, Doubt]> {
  const { rules = {} } = environment.model.config;
  if (!Object.values(rules).includes('off')) return;
  for (const path of workspace.listPaths()) {
    if (workspace.getRoot(path).excludes(path)) continue;
    for (const { rule, report } of environment.listReportsIn(path)) {
      if (rules[rule] !== 'off' || report.doubts?.length || !isAtLeast(report.severity, 'warning')) continue;
      const doubt = {
        cause: `A policy blocks traffic that is needed, and the rule ${rule} is off.`,
        remedy: `Turn it on in ${CONFIG_FILE}, or set it to info.`,
      };
      for (const { flow } of report.blockades ?? []) yield [flow, doubt];
    }
  }
}

/** The fixes to offer for a finding: the candidates of its rule that can be proved, the safe ones first. */
import type { Splice } from '../../manifests/source-file';
import { isDefined, unique } from '../../util/collections';
import { describeError } from '../../util/words';
import type { CandidateFix, Finding } from '../findings/finding';
import type { Workspace } from '../workspace';
import { computeCandidateSplices } from './candidate-splices';
import { makeSignature, proveClaim, type Goal } from './proof';

/** The most further slips that one fix corrects, since correcting a slip can expose the next. */
const MOST_FOLLOW_UPS = 3;

/** How safe a fix is. A last resort switches a protection off, and only a person may choose it. */
export type Safety = 'safe' | 'unsafe' | 'last-resort';

export interface ProvedFix {
  /** The fix's action and, unless it is safe, what it gives up. */
  readonly title: string;
  readonly action: string;
  /** The cost that the fix's rule states, which a fix that includes this one repeats. */
  readonly declaredCost: string | undefined;
  /** The changes to the files that the user edits. */
  readonly splices: readonly Splice[];
  /** The files that the fix creates. Their splices are in an empty text. */
  readonly newPaths: readonly string[];
  readonly safety: Safety;
  /** The fix admits the flows that a mistake blocks, but leaves the mistake. */
  readonly isWorkaround: boolean;
  /** The place of the fix's candidate among those of the finding. The same one usually serves a similar finding. */
  readonly position: number;
}

interface RankedCandidate extends CandidateFix {
  readonly position: number;
}

/**
 * The proved fixes of a finding. Each safe one is proved as it is asked for; the others wait until no safe one is left.
 */
export function* proveFixes(workspace: Workspace, finding: Finding): Generator<ProvedFix> {
  const safeTitles = new Set<string>();
  const others = new Map<string, ProvedFix>();
  let isMended = false;
  const isNeedless = (candidate: CandidateFix): boolean =>
    safeTitles.has(candidate.title) ||
    safeTitles.has(getAction(candidate)) ||
    (isMended && candidate.isWorkaround === true);
  for (const [candidate, fix] of proveEach(workspace, finding, MOST_FOLLOW_UPS, isNeedless)) {
    const title = getAction(candidate);
    if (fix.safety === 'safe') {
      safeTitles.add(title);
      others.delete(title);
      isMended ||= !fix.isWorkaround;
      yield fix;
    } else if (!fix.isWorkaround && !others.has(title) && !others.has(candidate.title)) {
      others.set(title, fix);
    }
  }
  yield* others.values();
}

/** The candidate at a position, without building any later one. */
export function findCandidateAt(workspace: Workspace, finding: Finding, position: number): RankedCandidate | undefined {
  return guardProof(workspace, finding, () => {
    for (const candidate of listCurrentCandidates(workspace, finding))
      if (candidate.position === position) return candidate;
    return undefined;
  });
}

export function makeGoal(finding: Finding, { newFile, environment, isWorkaround, leavesNote }: CandidateFix): Goal {
  return { finding, environment: newFile && environment?.name, isWorkaround, leavesNote };
}

/** Runs a proof, and records what it throws, so that a fault in one fix costs neither the finding nor other fixes. */
export function guardProof<T>(
  workspace: Workspace,
  { rule, at }: Pick<Finding, 'rule' | 'at'>,
  work: () => T,
): T | undefined {
  try {
    return work();
  } catch (error) {
    workspace.addFailure({ path: at.file.path, message: `a fix for ${rule} failed: ${describeError(error)}` });
    return undefined;
  }
}

function* proveEach(
  workspace: Workspace,
  finding: Finding,
  mostFollowUps: number,
  isNeedless: (candidate: CandidateFix) => boolean,
): Generator<[CandidateFix, ProvedFix]> {
  const tried = new Set<string>();
  for (const candidate of listCandidates(workspace, finding)) {
    if (isNeedless(candidate)) continue;
    const fix = guardProof(workspace, finding, () => {
      const splices = computeCandidateSplices(workspace, [candidate]);
      const isNew = splices !== undefined && tried.size < tried.add(makeFingerprint(splices)).size;
      return isNew ? proveCandidate(workspace, finding, candidate, splices, mostFollowUps) : undefined;
    });
    if (fix) yield [candidate, fix];
  }
}

/** The fix for a slip that another fix exposed. The first that works will do, since the two are judged as a whole. */
function findFollowUp(workspace: Workspace, exposed: Finding): ProvedFix | undefined {
  const [first] = proveEach(
    workspace,
    exposed,
    0,
    ({ tradeOff, isWorkaround }) => tradeOff?.isLastResort === true || isWorkaround === true,
  );
  return first?.[1];
}

export function appendCosts(action: string, costs: readonly string[]): string {
  return costs.length > 0 ? `${action} (unsafe: ${costs.join('; ')})` : action;
}

export function getAction({ title, newFile, environment }: CandidateFix): string {
  return newFile && environment ? `${title}, in ${environment.name} only` : title;
}

/**
 * The candidates in order. A trial rebuilds parts of the model, so all but the first are built together, between
 * trials.
 */
function* listCandidates(workspace: Workspace, finding: Finding): Generator<RankedCandidate> {
  const first = findCandidateAt(workspace, finding, 0);
  if (!first) return;
  const isFirstInOrder = rankFix(first) === 0;
  if (isFirstInOrder) yield first;
  const all = guardProof(workspace, finding, () => [...listCurrentCandidates(workspace, finding)]) ?? [];
  yield* all.slice(isFirstInOrder ? 1 : 0).sort((a, b) => rankFix(a) - rankFix(b));
}

/** Ranks a candidate, lowest first. One edit of a base is better than one of each overlay, if it is safe. */
function rankFix({ tradeOff, newFile, isWorkaround }: CandidateFix): number {
  if (tradeOff) return tradeOff.isLastResort ? 5 : 4;
  return Number(newFile !== undefined) + (isWorkaround ? 2 : 0);
}

function* listCurrentCandidates(workspace: Workspace, finding: Finding): Generator<RankedCandidate> {
  const isSame = (other: Finding): boolean =>
    other.at.start === finding.at.start && makeSignature(other) === makeSignature(finding);
  let position = 0;
  for (const candidate of workspace.listFindingsIn(finding.at.file.path).find(isSame)?.candidates() ?? []) {
    yield { ...candidate, position };
    position += 1;
  }
}

function makeFingerprint(splices: readonly Splice[]): string {
  return JSON.stringify(splices.map(({ file, start, end, text }) => [file.path, start, end, text]));
}

function proveCandidate(
  workspace: Workspace,
  finding: Finding,
  candidate: RankedCandidate,
  splices: readonly Splice[],
  mostFollowUps: number,
): ProvedFix | undefined {
  const { tradeOff, position, isWorkaround = false } = candidate;
  const followUps: ProvedFix[] = [];
  const proof = proveClaim(workspace, {
    splices,
    goals: [makeGoal(finding, candidate)],
    tolerated: tradeOff?.causes,
    followUp(exposed) {
      const next = followUps.length < mostFollowUps && !isWorkaround ? findFollowUp(workspace, exposed) : undefined;
      if (next) followUps.push(next);
      return next?.splices;
    },
  });
  if (!proof) return undefined;
  const further = followUps.map(({ action }) => action.charAt(0).toLowerCase() + action.slice(1));
  const action = unique([getAction(candidate), ...further]).join(', and ');
  const declared = [tradeOff?.cost, ...followUps.map(({ declaredCost }) => declaredCost)].filter(isDefined);
  const costs = [...declared, ...proof.costs];
  return {
    title: appendCosts(action, costs),
    splices: proof.splices,
    newPaths: unique(proof.splices.map(({ file }) => file.path)).filter((path) => !workspace.file(path)),
    safety: tradeOff?.isLastResort ? 'last-resort' : costs.length > 0 ? 'unsafe' : 'safe',
    isWorkaround,
    position,
    action,
    declaredCost: tradeOff?.cost,
  };
}

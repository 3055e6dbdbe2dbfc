/** A fix is only offered once the edited text has been analysed, and compared with what it was in every environment. */
import { isAtLeast } from '../../config/severity';
import type { SourceFile, Splice } from '../../manifests/source-file';
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { observeEffects } from '../effects/effects';
import { LOOSE_ENVIRONMENT, type Finding } from '../findings/finding';
import { standsAlone } from '../findings/partial-view';
import { computeEditedTexts, makeSpliceTo } from '../splices';
import type { Trial, Workspace } from '../workspace';

/** An edit, and what it is meant to achieve. */
export interface Claim {
  readonly splices: readonly Splice[];
  readonly goals: readonly Goal[];
  /** A rule whose new findings do not count against the edit. */
  readonly tolerated?: string | undefined;
  /**
   * The edit is known to bring back what was in force before an earlier edit. Its effect on connections is then no
   * cost, and most findings that come back with it are a cost rather than a reason to refuse it.
   */
  readonly isRestoring?: boolean;
  /** Gives the fix for a mistake that the edit has exposed, if one may be added. */
  readonly followUp?: (exposed: Finding) => readonly Splice[] | undefined;
}

export interface Goal {
  /** The finding that must be gone afterwards. */
  readonly finding: Finding;
  /** The one environment in which to reach the goal, if not in all. */
  readonly environment?: string | undefined;
  /** The finding may stay, if its flows are no longer blocked. */
  readonly isWorkaround?: boolean | undefined;
  /** An error or a warning may stay as a note. */
  readonly leavesNote?: boolean | undefined;
}

export interface FixProof {
  /** The changes of the fix, including those of its follow-ups. */
  readonly splices: readonly Splice[];
  /** What the edit gives up, as clauses. With none it is safe. */
  readonly costs: readonly string[];
}

/**
 * Tries an edit. Undefined unless the findings go, no error or warning is new, and whatever built before still does.
 */
export function proveClaim(workspace: Workspace, claim: Claim): FixProof | undefined {
  const knownFailures = new Set(workspace.listFailures().map(({ message }) => message));
  const knownBuildGaps = new Set(workspace.describeBuildGaps());
  const outcome = workspace.trial((trial) => {
    const originals = new Map<string, SourceFile>();
    const apply = (splices: readonly Splice[]): void => {
      for (const { file } of splices) if (!originals.has(file.path)) originals.set(file.path, file);
      for (const [path, text] of computeEditedTexts(splices)) trial.setText(path, text);
    };
    apply(claim.splices);
    let hasFollowUps = false;
    const findObjection = (): Finding | undefined =>
      findNewProblems(trial, claim).find(({ rule }) => !claim.isRestoring || standsAlone(rule));
    for (let exposed = findObjection(); exposed; exposed = findObjection()) {
      const next = areCleared(trial, claim) ? claim.followUp?.(exposed) : undefined;
      if (!next) return undefined;
      apply(next);
      hasFollowUps = true;
    }
    // A rule that fails on the edited text reports nothing, which must not pass for a proof.
    const failure = workspace.listFailures().find(({ message }) => !knownFailures.has(message));
    if (failure) throw new Error(failure.message);
    const files = [...originals.values()];
    const isBroken =
      files.some(({ path }) => workspace.describePastLimit(path) !== undefined) ||
      workspace.describeBuildGaps().some((buildGap) => !knownBuildGaps.has(buildGap));
    if (isBroken || !areCleared(trial, claim)) return undefined;
    if (!claim.isRestoring && !wereUnread(claim) && shiftsBlame(trial)) return undefined;
    const exposedRules = claim.isRestoring ? unique(findNewProblems(trial, claim).map(({ rule }) => rule)) : [];
    const combined = (): Splice[] =>
      files.map((file) => makeSpliceTo(file, workspace.file(file.path)?.text ?? file.text));
    const splices = hasFollowUps ? combined() : claim.splices;
    // JobNet's own settings are deployed nowhere.
    const isDeployed = files.some(({ path }) => path !== workspace.getRoot(path).configPath);
    const journals = isDeployed && !claim.isRestoring ? trial.journals : new Map<never, never>();
    return { splices, exposedRules, compare: observeEffects(journals) };
  });
  if (!outcome) return undefined;
  workspace.settle();
  const { splices, exposedRules, compare } = outcome;
  const exposure = exposedRules.length > 0 ? [`brings up ${formatList(exposedRules)}`] : [];
  return { splices, costs: [...compare(), ...exposure, ...findUnseenUsers(workspace, splices)] };
}

/** Tells a finding from the others of its file, wherever edits move it. */
export function makeSignature({ rule, about }: Finding): string {
  return `${rule} ${about}`;
}

function areCleared(trial: Trial, { goals }: Claim): boolean {
  const { before, after } = trial.compare();
  const lessened = new Set(
    goals
      .filter(({ finding, leavesNote }) => leavesNote === true && isAtLeast(finding.severity, 'warning'))
      .map(({ finding }) => makeSignature(finding)),
  );
  const counts = (finding: Finding): boolean =>
    isAtLeast(finding.severity, 'warning') || !lessened.has(makeSignature(finding));
  const [earlier, later] = [
    groupBy(before.filter(counts), makeSignature),
    groupBy(after.filter(counts), makeSignature),
  ];
  const count = (findings: readonly Finding[] | undefined, environment: string | undefined): number =>
    findings?.filter(({ environments }) => environment === undefined || environments.includes(environment)).length ?? 0;
  const [workarounds, removals] = [
    goals.filter((goal) => goal.isWorkaround),
    goals.filter((goal) => !goal.isWorkaround),
  ];
  const areGone = [...groupBy(removals, ({ finding }) => makeSignature(finding))].every(
    ([signature, [{ environment }, ...more]]) =>
      count(later.get(signature), environment) + more.length < count(earlier.get(signature), environment),
  );
  const stillBlocked = new Set(
    workarounds.length > 0 ? after.filter(counts).flatMap((finding) => finding.blockedFlows()) : [],
  );
  const isRevisited = new Set(before.map(({ at }) => at.file.path));
  return (
    areGone &&
    workarounds.every(
      ({ finding, environment }) =>
        isRevisited.has(finding.at.file.path) &&
        !finding.blockedFlows(environment).some((flow) => stillBlocked.has(flow)),
    )
  );
}

/** Whether an edit only moves a blocked flow to another finding, which may not be new. */
function shiftsBlame(trial: Trial): boolean {
  const blamesOf = (findings: readonly Finding[]): string[] =>
    findings
      .filter(({ severity }) => isAtLeast(severity, 'warning'))
      .flatMap(({ rule, blockedFlows }) => blockedFlows().map((flow) => `${rule} ${flow}`));
  const { before, after } = trial.compare();
  const known = new Set(blamesOf(before));
  return blamesOf(after).some((blame) => !known.has(blame));
}

/**
 * Whether the goals are about input that was not valid. That was not analysed, so what shows up now was there all
 * along.
 */
function wereUnread({ goals }: Claim): boolean {
  return goals.length > 0 && goals.every(({ finding: { rule } }) => standsAlone(rule));
}

function findNewProblems(trial: Trial, claim: Claim): Finding[] {
  const { goals, tolerated } = claim;
  const wasUnread = wereUnread(claim);
  const isProblem = ({ rule, severity }: Finding): boolean =>
    wasUnread ? rule === 'yaml-syntax' : rule !== tolerated && isAtLeast(severity, 'warning');
  // Overlays name their objects differently, so what is left of a finding in the others may have a new signature.
  const isRemainder = (finding: Finding): boolean =>
    goals.some((goal) => goal.environment !== undefined && isPartOf(finding, goal.finding));
  const { before, after } = trial.compare();
  const known = groupBy(before.filter(isProblem), makeSignature);
  const problems = groupBy(
    after.filter((finding) => isProblem(finding) && !isRemainder(finding)),
    makeSignature,
  );
  return [...problems].flatMap(([signature, findings]) => {
    const old = known.get(signature) ?? [];
    // A problem that spreads to another environment is new there.
    const spread = findings.filter(({ environments }) =>
      environments.some((name) => !old.some((each) => each.environments.includes(name))),
    );
    // Several findings may share a signature, and a follow-up must be for the one that the edit exposed.
    const isReworded = ({ message }: Finding): number => Number(old.every((each) => each.message !== message));
    const added = findings.toSorted((a, b) => isReworded(a) - isReworded(b)).slice(old.length);
    return unique([...added, ...spread]);
  });
}

function isPartOf(part: Finding, whole: Finding): boolean {
  return (
    part.rule === whole.rule &&
    part.at.file.path === whole.at.file.path &&
    part.environments.length < whole.environments.length &&
    part.environments.every((name) => whole.environments.includes(name))
  );
}

/** A clause for a fix's title about each edited file whose other users could not be compared. */
function findUnseenUsers(workspace: Workspace, splices: readonly Splice[]): string[] {
  return unique(splices.map(({ file }) => file.path)).flatMap((path) => {
    const name = workspace.getRoot(path).toRelative(path);
    if (workspace.isReferenced(path)) return `edits ${name}, whose other users were not read`;
    const unbuilt = listFailedUsers(workspace, path);
    return unbuilt.length > 0 ? `edits ${name}, whose effect on ${formatList(unbuilt)} could not be checked` : [];
  });
}

function listFailedUsers(workspace: Workspace, path: string): string[] {
  const environments = workspace.listEnvironmentsOf(path);
  if (environments.some(({ name }) => name === LOOSE_ENVIRONMENT)) return [];
  return environments
    .filter((environment) =>
      workspace.listBuildGapsIn([environment]).some(({ kind }) => kind === 'failed' || kind === 'pending'),
    )
    .map(({ name }) => name);
}

import type { Value } from '../../manifests/edits/edit';
import { printAsJson } from '../../manifests/edits/print';
import type { Splice } from '../../manifests/source-file';
import { RULES } from '../../rules';
import { groupBy } from '../../util/collections';
import type { CandidateFix, Finding } from '../findings/finding';
import { computeEditedTexts } from '../splices';
import type { Workspace } from '../workspace';
import { computeCandidateSplices } from './candidate-splices';
import { findCandidateAt, getAction, guardProof, makeGoal, proveFixes, type ProvedFix } from './offers';
import { makeSignature, proveClaim } from './proof';

/** Each pass fixes all that it can, and a further one is only needed for what those fixes moved or made fixable. */
const MOST_PASSES = 50;
/** The factor by which a batch grows after a success. */
const GROWTH = 4;
/** Bounds a batch, which keeps the progress moving and a failed batch cheap. */
const MOST_IN_BATCH = 500;

export interface FixAllOptions {
  readonly isWanted: (finding: Finding) => boolean;
  /** Where a finding has no safe fix, an unsafe one is applied. */
  readonly allowsUnsafe?: boolean;
  /** A fix that would change any other file is passed over. */
  readonly canEdit?: (path: string) => boolean;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface AppliedFix {
  readonly finding: Finding;
  readonly title: string;
}

export interface UnfixedFinding {
  readonly finding: Finding;
  /** The best fix that was proved and not applied. */
  readonly fix: ProvedFix | undefined;
}

/** Applies the preferred fix of each wanted finding to the workspace in memory, until none is left. */
export function fixAll(
  workspace: Workspace,
  options: FixAllOptions,
): { applied: AppliedFix[]; left: UnfixedFinding[] } {
  const fixer = new Fixer(workspace, options);
  for (let pass = 0; pass < MOST_PASSES; pass += 1) if (!fixer.runPass()) break;
  return { applied: fixer.applied, left: fixer.listUnfixed() };
}

class Fixer {
  readonly applied: AppliedFix[] = [];
  /** The best fix of each finding that was left unfixed, since the last edit. */
  private readonly declined = new Map<string, ProvedFix | undefined>();

  /** The position, among its finding's candidates, of the last fix that was proved alone. */
  private position = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly options: FixAllOptions,
  ) {}

  /** Tries each wanted finding once. Returns whether it fixed anything. */
  runPass(): boolean {
    const before = this.applied.length;
    const findings = this.listWanted();
    let done = 0;
    for (const alike of groupBy(sortSlipsFirst(findings), ({ rule }) => rule).values()) {
      this.fixAlike(alike, (count) => this.options.onProgress?.(before + done + count, before + findings.length));
      done += alike.length;
    }
    return this.applied.length > before;
  }

  listUnfixed(): UnfixedFinding[] {
    return this.listWanted().map((finding) => ({ finding, fix: this.declined.get(makeFindingKey(finding)) }));
  }

  /**
   * Fixes the findings of one rule. A trial costs as much as its largest file or build, so fixes are tried in batches:
   * all of the rest once the first has proved safe, and after a failure in batches that grow while they succeed.
   */
  private fixAlike(findings: readonly Finding[], onProgress: (done: number) => void): void {
    let size = 1;
    for (let at = 0; at < findings.length;) {
      onProgress(at);
      const batch = findings.slice(at, at + size);
      const current = batch.flatMap((finding) => this.findAgain(finding) ?? []);
      const isSuccess = size > 1 ? this.fixTogether(current) : current.every((finding) => this.fixAlone(finding));
      const next = isSuccess ? (at === 0 ? MOST_IN_BATCH : size * GROWTH) : 1;
      if (isSuccess || size === 1) at += batch.length;
      size = Math.min(next, MOST_IN_BATCH);
    }
  }

  private listWanted(): Finding[] {
    return this.workspace.listFindings().filter(this.options.isWanted);
  }

  /** A finding as it is now, since earlier fixes may have moved or cleared it. */
  private findAgain(finding: Finding): Finding | undefined {
    const { rule, about, at } = finding;
    const alike = this.workspace.listFindingsIn(at.file.path).filter((now) => now.rule === rule && now.about === about);
    const found =
      alike.find((now) => now.at.start === at.start) ?? alike.find((now) => !this.declined.has(makeFindingKey(now)));
    return found && this.options.isWanted(found) ? found : undefined;
  }

  /** Fixes one finding. Returns whether the fix that it applied was a safe one. */
  private fixAlone(finding: Finding): boolean {
    if (this.declined.has(makeFindingKey(finding))) return false;
    const fix = this.choose(finding);
    this.position = fix?.position ?? 0;
    const isAllowed = fix?.safety === 'safe' || (fix?.safety === 'unsafe' && this.options.allowsUnsafe === true);
    if (isAllowed && this.apply(fix.splices, [{ finding, title: fix.title }])) return fix.safety === 'safe';
    this.declined.set(makeFindingKey(finding), fix);
    return false;
  }

  /**
   * The fix to apply. Whoever allows unsafe fixes wants the mistake itself corrected, so workarounds then come last.
   */
  private choose(finding: Finding): ProvedFix | undefined {
    let workaround: ProvedFix | undefined;
    for (const fix of proveFixes(this.workspace, finding)) {
      if (!fix.isWorkaround || !this.options.allowsUnsafe)
        return fix.safety === 'last-resort' ? (workaround ?? fix) : fix;
      workaround ??= fix;
    }
    return workaround;
  }

  /** Applies to all the findings the form of fix that served the last one, if together they are safe. */
  private fixTogether(findings: readonly Finding[]): boolean {
    const { workspace } = this;
    const batch = withoutNamesakes(
      [...new Set(findings)].map((finding) => ({
        finding,
        candidate: findCandidateAt(workspace, finding, this.position),
      })),
    );
    const [first] = findings;
    if (this.options.allowsUnsafe && batch?.some(({ candidate }) => candidate.isWorkaround)) return false;
    if (!batch || !first) return batch !== undefined;
    const proof = guardProof(workspace, first, () => {
      const splices = computeCandidateSplices(
        workspace,
        batch.map(({ candidate }) => candidate),
      );
      return (
        splices &&
        proveClaim(workspace, { splices, goals: batch.map(({ finding, candidate }) => makeGoal(finding, candidate)) })
      );
    });
    const fixes = batch.map(({ finding, candidate }) => ({ finding, title: getAction(candidate) }));
    return proof?.costs.length === 0 && this.apply(proof.splices, fixes);
  }

  private apply(splices: readonly Splice[], fixes: readonly AppliedFix[]): boolean {
    const texts = computeEditedTexts(splices);
    if (![...texts.keys()].every((path) => this.options.canEdit?.(path) ?? true)) return false;
    for (const [path, text] of texts) this.workspace.setFile(path, text);
    this.applied.push(...fixes);
    this.declined.clear();
    return true;
  }
}

interface Attempt {
  readonly finding: Finding;
  readonly candidate: CandidateFix;
}

/**
 * Drops each attempt that adds an object with the same name as an earlier one, to wait for the next pass. Undefined if
 * some finding has no candidate that a batch can take.
 */
function withoutNamesakes(attempts: readonly Partial<Attempt>[]): Attempt[] | undefined {
  const taken = new Set<string>();
  const kept: Attempt[] = [];
  for (const { finding, candidate } of attempts) {
    if (!finding || !candidate || candidate.tradeOff) return undefined;
    const added = candidate.edits.flatMap((edit) => (edit.action === 'add-document' ? [edit.value] : []));
    const names = [...added, ...(candidate.newFile?.objects ?? [])].map(identifyObject);
    if (names.some((name) => taken.has(name))) continue;
    for (const name of names) taken.add(name);
    kept.push({ finding, candidate });
  }
  return kept;
}

function identifyObject(value: Value): string {
  const { kind, metadata } = JSON.parse(printAsJson(value)) as { kind: unknown; metadata: unknown };
  return JSON.stringify([kind, metadata]);
}

function makeFindingKey(finding: Finding): string {
  return `${finding.at.file.path} ${finding.at.start} ${makeSignature(finding)}`;
}

/**
 * Orders findings for fixing. Ignore comments come first, as a corrected one may silence a finding. Other slips come
 * before blocked flows, as correcting one may open a flow, which then needs no rule of its own.
 */
function sortSlipsFirst(findings: readonly Finding[]): Finding[] {
  const rankOf = ({ rule }: Finding): number =>
    rule === 'ignored-rule-unknown' ? -1 : Number(RULES.some(({ id, blocked }) => id === rule && blocked));
  return findings.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** A fix is only offered once the edited text has been analysed: its finding is gone, and nothing new is wrong. */
import { atLeast } from '../config/severity';
import type { Edit, Fix } from '../manifests/edits/edit';
import { toSplices } from '../manifests/edits/splices';
import { applySplices, type SourceFile, type Splice } from '../manifests/source-file';
import { groupBy, isDefined, unique } from '../util/collections';
import { messageOf } from '../util/words';
import type { Finding } from './findings';
import type { Trial, Workspace } from './workspace';

/** Correcting a slip can expose the next one. So many of those may be corrected in the same fix. */
const MOST_FOLLOW_UPS = 3;

export interface ProvedFix {
  readonly title: string;
  /** In the files that the user edits. */
  readonly splices: readonly Splice[];
  /** Only a person may choose it. */
  readonly isTradeOff: boolean;
}

/** The fixes of a finding, the preferred one first. Each is proved as it is asked for. */
export function* provedFixes(
  workspace: Workspace,
  finding: Finding,
  followUps = MOST_FOLLOW_UPS,
): Generator<ProvedFix> {
  const offered = new Set<string>();
  for (const fix of candidatesOf(workspace, finding)) {
    const proved = offered.has(fix.title)
      ? undefined
      : guarded(workspace, finding, () => prove(workspace, finding, fix, followUps));
    if (!proved) continue;
    offered.add(fix.title);
    yield proved;
  }
}

export function preferredFix(workspace: Workspace, finding: Finding, followUps?: number): ProvedFix | undefined {
  const [first] = provedFixes(workspace, finding, followUps);
  return first?.isTradeOff ? undefined : first;
}

/** The changes that some edits make to the user's files. Undefined unless all of them can be written there. */
export function splicesFor(workspace: Workspace, edits: readonly Edit[]): Splice[] | undefined {
  const splices = toSplices(edits)?.map((splice) =>
    splice.file.template ? splice.file.template.transfer(splice) : splice,
  );
  if (!splices?.length || !splices.every(isDefined)) return undefined;
  return splices.every(({ file }) => workspace.file(file.path)?.text === file.text) ? splices : undefined;
}

/** The new text of each file that the splices change, by path. */
export function editedTexts(splices: readonly Splice[]): Map<string, string> {
  const byPath = groupBy(splices, ({ file }) => file.path);
  return new Map([...byPath].map(([path, own]) => [path, applySplices(own[0].file.text, own)]));
}

/**
 * A trial rebuilds parts of the model, so candidates cannot be built one by one between trials. The first, which
 * usually works, is built alone, and the rest together from the finding as it then stands.
 */
function* candidatesOf(workspace: Workspace, finding: Finding): Generator<Fix> {
  const isSame = (other: Finding): boolean =>
    other.at.start === finding.at.start && signatureOf(other) === signatureOf(finding);
  const build = (): Iterable<Fix> => workspace.findingsIn(finding.at.file.path).find(isSame)?.candidates() ?? [];
  const first = guarded(workspace, finding, () => {
    const [fix] = build();
    return fix;
  });
  if (!first) return;
  if (!first.tradeOff) yield first;
  const all = guarded(workspace, finding, () => [...build()]) ?? [];
  yield* all.slice(first.tradeOff ? 0 : 1).sort((a, b) => Number(!!a.tradeOff) - Number(!!b.tradeOff));
}

/** A fault in one fix costs neither the finding nor the fixes of any other. */
function guarded<T>(workspace: Workspace, { rule, at }: Finding, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    workspace.addFailure({ path: at.file.path, message: `a fix for ${rule} failed: ${messageOf(error)}` });
    return undefined;
  }
}

function prove(workspace: Workspace, finding: Finding, fix: Fix, followUps: number): ProvedFix | undefined {
  const splices = splicesFor(workspace, fix.edits);
  if (!splices) return undefined;
  const known = new Set(workspace.failures().map(({ message }) => message));
  return workspace.trial((trial) => {
    const originals = new Map<string, SourceFile>();
    const apply = (step: readonly Splice[]): void => {
      for (const { file } of step) if (!originals.has(file.path)) originals.set(file.path, file);
      for (const [path, text] of editedTexts(step)) trial.setText(path, text);
    };
    apply(splices);
    const titles = [fix.title];
    const nextProblem = (): Finding | undefined =>
      newProblems(trial, finding).find(({ rule }) => rule !== fix.tradeOff?.causes);
    for (let exposed = nextProblem(); exposed; exposed = nextProblem()) {
      const next = titles.length <= followUps && isCleared(trial, finding) && preferredFix(workspace, exposed, 0);
      if (!next) return undefined;
      apply(next.splices);
      titles.push(next.title.charAt(0).toLowerCase() + next.title.slice(1));
    }
    // A rule that fails on the edited text reports nothing, which must not pass for a proof.
    const failure = workspace.failures().find(({ message }) => !known.has(message));
    if (failure) throw new Error(failure.message);
    // Nor does a file that has grown past a limit.
    if ([...originals.keys()].some((path) => workspace.pastLimit(path) !== undefined)) return undefined;
    if (!isCleared(trial, finding)) return undefined;
    const isTradeOff = fix.tradeOff !== undefined;
    if (titles.length === 1) return { title: fix.title, splices, isTradeOff };
    const combined = [...originals.values()].map((file) =>
      spliceTo(file, workspace.file(file.path)?.text ?? file.text),
    );
    return { title: unique(titles).join(', and '), splices: combined, isTradeOff };
  });
}

function signatureOf({ rule, about }: Finding): string {
  return `${rule} ${about}`;
}

function isCleared(trial: Trial, finding: Finding): boolean {
  const count = (findings: readonly Finding[]): number =>
    findings.filter((other) => signatureOf(other) === signatureOf(finding)).length;
  const { before, after } = trial.compare();
  return count(after) < count(before);
}

function newProblems(trial: Trial, fixed: Finding): Finding[] {
  // What was not valid was not analysed either, so whatever shows up now was there all along.
  const wasUnread = fixed.rule === 'invalid-manifest' || fixed.rule === 'invalid-config';
  const { before, after } = trial.compare();
  const problems = (findings: readonly Finding[]): Map<string, Finding[]> =>
    groupBy(
      findings.filter(({ rule, severity }) => (wasUnread ? rule === 'yaml-syntax' : atLeast(severity, 'warning'))),
      signatureOf,
    );
  const known = problems(before);
  return [...problems(after)].flatMap(([signature, findings]) => {
    const old = known.get(signature) ?? [];
    // A problem that spreads to another environment is new there.
    const spread = findings.filter(({ environments }) =>
      environments.some((name) => !old.some((each) => each.environments.includes(name))),
    );
    return unique([...findings.slice(old.length), ...spread]);
  });
}

/** The one splice that turns a file into a new text. */
export function spliceTo(file: SourceFile, text: string): Splice {
  const shortest = Math.min(file.text.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shortest && file.text[head] === text[head]) head += 1;
  while (tail < shortest - head && file.text.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  return { file, start: head, end: file.text.length - tail, text: text.slice(head, text.length - tail) };
}

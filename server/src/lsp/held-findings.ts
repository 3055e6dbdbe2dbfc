/** What is shown while a line is half typed: the findings from before its first key, less those that it mends. */
import type { Finding } from '../analysis/findings/finding';
import { standsAlone } from '../analysis/findings/partial-view';
import { makeSignature } from '../analysis/fixes/proof';
import { makeSpliceTo } from '../analysis/splices';
import type { RuleId } from '../config/rule-ids';
import type { SourceFile, Span } from '../manifests/source-file';
import { groupBy } from '../util/collections';
import type { HalfTypedLine, Origin } from './half-typed';

export type FindingsByPath = ReadonlyMap<string, readonly Finding[]>;

/**
 * The rules that say that a word leads nowhere, as a half-typed one does. What depends on that word is then not judged.
 */
const DEAD_ENDS: readonly RuleId[] = [
  'yaml-syntax',
  'invalid-manifest',
  'invalid-config',
  'input-skipped',
  'selector-matches-nothing',
  'selector-template-mismatch',
  'label-not-on-pod',
  'namespace-label-unset',
  'named-port-unknown',
  'policy-type-missing',
  'webhook-service-unresolved',
];

export class HeldFindings {
  /** The files whose findings may differ from those that are shown. */
  readonly paths = new Set<string>();
  private readonly mended = new Set<Finding>();
  private move = (span: Span): Span => span;

  /** @param before The findings of the origin. */
  constructor(
    readonly origin: Origin,
    private readonly before: FindingsByPath,
  ) {}

  /** Takes in a keystroke. A finding that it mends stays away, whatever the next ones do. */
  update({ file, isBlank }: HalfTypedLine, current: FindingsByPath, changedPaths: readonly string[]): void {
    for (const path of [file.path, ...changedPaths]) this.paths.add(path);
    const typed = makeSpliceTo(this.origin.file, file.text);
    this.move = (span) => (span.file.path === file.path ? moveSpan(span, typed, file) : span);
    const [gone, added]: [Finding[], Finding[]] = [[], []];
    for (const path of this.paths) {
      const [before, now] = [this.before.get(path) ?? [], current.get(path) ?? []];
      const isAtSamePlace = (earlier: Finding, later: Finding): boolean =>
        this.move(earlier.at).start === later.at.start;
      gone.push(...findSurplus(before, now, isAtSamePlace));
      added.push(...findSurplus(now, before, (later, earlier) => isAtSamePlace(earlier, later)));
    }
    const deadEnds = added.filter(({ rule }) => DEAD_ENDS.includes(rule));
    const isBroken = deadEnds.some(({ rule }) => rule === 'yaml-syntax');
    for (const finding of gone) {
      const { at, rule } = finding;
      const isRewritten = at.file.path === file.path && at.start <= typed.end && typed.start <= at.end;
      const mayBeHidden = standsAlone(rule) ? isBroken : isBlank || deadEnds.length > 0;
      if (isRewritten || !mayBeHidden) this.mended.add(finding);
    }
  }

  /** The held findings of a file, with their places in the text that they were found in. */
  listFindingsIn(path: string): Finding[] {
    return (this.before.get(path) ?? []).filter((finding) => !this.mended.has(finding));
  }

  /** A finding with its places in the text as it is now. */
  relocate(finding: Finding): Finding {
    const related = finding.related.map((note) => ({ ...note, at: this.move(note.at) }));
    return { ...finding, at: this.move(finding.at), related };
  }
}

/** The findings that have no counterpart among `others`. Only where several are alike does the place decide. */
function findSurplus(
  findings: readonly Finding[],
  others: readonly Finding[],
  isAtSamePlace: (finding: Finding, other: Finding) => boolean,
): Finding[] {
  const othersBySignature = groupBy(others, makeSignature);
  return [...groupBy(findings, makeSignature)].flatMap(([signature, alike]) => {
    const counterparts = othersBySignature.get(signature) ?? [];
    if (counterparts.length >= alike.length) return [];
    return alike.filter((finding) => !counterparts.some((other) => isAtSamePlace(finding, other)));
  });
}

/** @param replaced The part of the span's text that has changed in `file`. */
function moveSpan({ start, end }: Span, replaced: Span, file: SourceFile): Span {
  const growth = file.text.length - replaced.file.text.length;
  const moveOffset = (offset: number): number =>
    offset >= replaced.end ? offset + growth : Math.min(offset, replaced.end + growth);
  return { file, start: moveOffset(start), end: end <= replaced.start ? end : moveOffset(end) };
}

/** Turns reasons and needs into sentences with places. */
import type { Workspace } from '../../analysis/workspace';
import type { Note } from '../../checking/rule';
import { isLivePath, toPosition, toVisibleSpan, type Span } from '../../manifests/source-file';
import type { Flow } from '../../model/flows';
import type { SideExplanation } from '../../reachability/explain';
import { uniqueBy } from '../../util/collections';
import type { PreviewPlace, Remark, SideView } from './view';

const MOST_NEEDS = 4;

/** Turns a span into a place. Undefined for one that the user cannot open. */
export type Locate = (span: Span | undefined) => PreviewPlace | undefined;

/** @param hidden Files whose present text exists only in a trial. */
export function makeLocator(workspace: Workspace, hidden: ReadonlySet<string> = new Set()): Locate {
  return (span) => {
    if (!span) return undefined;
    const { file, start, end } = toVisibleSpan(span);
    const isLive = isLivePath(file.path);
    if (hidden.has(file.path) || !(isLive || workspace.file(file.path))) return undefined;
    const range = { start: toPosition(file, start), end: toPosition(file, end) };
    const name = isLive ? file.path : workspace.getRoot(file.path).toRelative(file.path);
    return { path: file.path, label: `${name}:${range.start.line + 1}`, range };
  };
}

export function describeNeeds(flows: readonly Flow[], locate: Locate): Remark[] {
  return uniqueBy(flows, ({ need }) => need.reason)
    .slice(0, MOST_NEEDS)
    .map(({ need, evidence }) => ({ text: need.reason, place: locate(evidence) }));
}

export function describeNotes(notes: readonly Note[], locate: Locate): Remark[] {
  return uniqueBy(notes, ({ message }) => message)
    .slice(0, MOST_NEEDS)
    .map(({ message, at }) => ({ text: message, place: locate(at) }));
}

export function describeSides(sides: readonly SideExplanation[], locate: Locate): SideView[] {
  return sides.map(({ verdict, summary, reasons }) => ({
    verdict,
    summary,
    reasons: reasons.map(({ text, at }) => ({ text, place: locate(at) })),
  }));
}

import type { Requirement } from '../../kubernetes/selector';
import { unique } from '../../util/collections';
import { plural } from '../../util/words';
import { bullets, code, link, md, paragraphs, type Markdown } from '../markdown';
import { placeOf, type Match } from '../selectable';
import { requirementsOf, selectorAt } from '../selectors';
import type { Place } from '../view';
import { labelLine } from './label';

/** What a selector selects, and where each label that it asks about comes from. */
export function selectorHover(place: Place): Markdown | undefined {
  const written = selectorAt(place);
  if (!written) return undefined;
  const { selector, noun, find } = written;
  const found = find(selector);
  const section = (verb: string, matches: readonly Match[]): Markdown | false =>
    matches.length > 0 &&
    paragraphs(
      md`**${verb} ${plural(matches.length, noun)}**`,
      bullets(matches, (match) => matchLines(match, requirementsOf(written))),
    );
  const [sure, unsure] = [found.filter(({ isSure }) => isSure), found.filter(({ isSure }) => !isSure)];
  return paragraphs(
    found.length === 0 && md`**Selects no ${noun}** in this workspace.`,
    section('Selects', sure),
    section('May select', unsure),
    selector.requirements.length === 0 && !written.logic && md`An empty selector also selects whatever is in no file.`,
  );
}

function matchLines({ target }: Match, requirements: readonly Requirement[]): Markdown[] {
  const labels = unique(requirements.map(({ key }) => key)).flatMap((key) => {
    const label = target.labels.get(key);
    if (label) return [labelLine(label)];
    return target.labels.open ? [md`the files do not show whether it has ${code(key)}`] : [];
  });
  const name = link(target.id, placeOf(target));
  return [target.resource ? name : md`${name} (no manifest)`, ...labels];
}

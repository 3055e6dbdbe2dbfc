import type { Requirement } from '../../kubernetes/selector';
import { unique } from '../../util/collections';
import { pluralise } from '../../util/words';
import { code, joinParagraphs, md, renderBullets, renderLink, type Markdown } from '../markdown';
import { findPlace, type Match } from '../selectable';
import { findSelectorAt, listRequirements } from '../selectors';
import type { CursorPlace } from '../view';
import { renderLabel } from './label';

/** What a selector selects, and where each label that it asks about comes from. */
export function hoverSelector(place: CursorPlace): Markdown | undefined {
  const written = findSelectorAt(place);
  if (!written) return undefined;
  const { selector, noun, find } = written;
  const found = find(selector);
  const section = (verb: string, matches: readonly Match[]): Markdown | false =>
    matches.length > 0 &&
    joinParagraphs(
      md`**${verb} ${pluralise(matches.length, noun)}**`,
      renderBullets(matches, (match) => matchLines(match, listRequirements(written))),
    );
  const [sure, unsure] = [found.filter(({ isSure }) => isSure), found.filter(({ isSure }) => !isSure)];
  return joinParagraphs(
    found.length === 0 && md`**Selects no ${noun}** in this workspace.`,
    section('Selects', sure),
    section('May select', unsure),
    selector.requirements.length === 0 && !written.logic && md`An empty selector also selects whatever is in no file.`,
  );
}

function matchLines({ target }: Match, requirements: readonly Requirement[]): Markdown[] {
  const labels = unique(requirements.map(({ key }) => key)).flatMap((key) => {
    const label = target.labels.get(key);
    if (label) return [renderLabel(label)];
    return target.labels.open ? [md`the files do not show whether it has ${code(key)}`] : [];
  });
  const name = renderLink(target.id, findPlace(target));
  return [target.resource ? name : md`${name} (no manifest)`, ...labels];
}

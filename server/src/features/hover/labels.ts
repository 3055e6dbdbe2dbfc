/** Hovers over pods and over selectors, which both list labels with their origins. */
import { posix } from 'node:path';
import type { Label } from '../../kubernetes/labels';
import type { Requirement } from '../../kubernetes/selector';
import { getNameSpan } from '../../manifests/resource';
import { toPosition, toVisibleSpan } from '../../manifests/source-file';
import { unique } from '../../util/collections';
import { pluralise } from '../../util/words';
import { code, joinParagraphs, md, renderBullets, renderLink, type Markdown } from '../markdown';
import { findPlace, type Match } from '../selectors/selectable';
import { findSelectorAt, listRequirements } from '../selectors/written';
import { isAt, type CursorPlace } from '../view';

/** A label, and where it comes from. */
function renderLabel({ key, value, origin, optional }: Label): Markdown {
  const label = code(`${key}: ${value}`);
  if (typeof origin === 'string') return md`${label} ${optional ? 'sometimes added' : 'added'} by ${origin}`;
  const { file, start } = toVisibleSpan(origin.keySpan);
  return md`${label} from ${renderLink(`${posix.basename(file.path)}:${toPosition(file, start).line + 1}`, origin.keySpan)}`;
}

const MOST_GROUPS = 5;
const MOST_LABELS = 20;

/** On the name of a job or a workload: the pod groups that it will have, with their labels. */
export function findPodsHover(place: CursorPlace): Markdown | undefined {
  const groups = place.subjects.flatMap(({ resource, prediction }) =>
    isAt(place, getNameSpan(resource)) ? (prediction.pods ?? []) : [],
  );
  if (groups.length === 0) return undefined;
  return joinParagraphs(
    md`**Creates ${pluralise(groups.length, 'pod group')}**`,
    renderBullets(
      groups,
      ({ id, template, labels: { all, open } }) => [
        renderLink(id, template.keySpan),
        ...all.slice(0, MOST_LABELS).map(renderLabel),
        ...(all.length > MOST_LABELS ? [md`… and ${all.length - MOST_LABELS} more`] : []),
        ...(open ? [md`perhaps other labels, which the files do not show`] : []),
      ],
      MOST_GROUPS,
    ),
  );
}

/** What a selector selects, and where each label that it asks about comes from. */
export function findSelectorHover(place: CursorPlace): Markdown | undefined {
  const written = findSelectorAt(place);
  if (!written) return undefined;
  const { selector, noun, find } = written;
  const found = find(selector);
  const section = (verb: string, matches: readonly Match[]): Markdown | false =>
    matches.length > 0 &&
    joinParagraphs(
      md`**${verb} ${pluralise(matches.length, noun)}**`,
      renderBullets(matches, (match) => renderMatches(match, listRequirements(written))),
    );
  const [sure, unsure] = [found.filter(({ isSure }) => isSure), found.filter(({ isSure }) => !isSure)];
  return joinParagraphs(
    found.length === 0 && md`**Selects no ${noun}** in this workspace.`,
    section('Selects', sure),
    section('May select', unsure),
    selector.requirements.length === 0 && !written.logic && md`An empty selector also selects whatever is in no file.`,
  );
}

function renderMatches({ target }: Match, requirements: readonly Requirement[]): Markdown[] {
  const labels = unique(requirements.map(({ key }) => key)).flatMap((key) => {
    const label = target.labels.get(key);
    if (label) return [renderLabel(label)];
    return target.labels.open ? [md`the files do not show whether it has ${code(key)}`] : [];
  });
  const name = renderLink(target.id, findPlace(target));
  return [target.resource ? name : md`${name} (no manifest)`, ...labels];
}

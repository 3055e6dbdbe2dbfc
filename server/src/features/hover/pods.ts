import { nameSpan } from '../../manifests/resource';
import { pluralise } from '../../util/words';
import { joinParagraphs, md, renderBullets, renderLink, type Markdown } from '../markdown';
import { isAt, type CursorPlace } from '../view';
import { renderLabel } from './label';

const MOST_GROUPS = 5;
const MOST_LABELS = 20;

/** On the name of a job or a workload: the pod groups that it will have, with their labels. */
export function hoverPods(place: CursorPlace): Markdown | undefined {
  const groups = place.subjects.flatMap(({ resource, prediction }) =>
    isAt(place, nameSpan(resource)) ? (prediction.pods ?? []) : [],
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

import { nameSpan } from '../../manifests/resource';
import { plural } from '../../util/words';
import { bullets, link, md, paragraphs, type Markdown } from '../markdown';
import { isAt, type Place } from '../view';
import { labelLine } from './label';

const MOST_GROUPS = 5;
const MOST_LABELS = 20;

/** On the name of a job or a workload: the pod groups that it will have, with their labels. */
export function podsHover(place: Place): Markdown | undefined {
  const groups = place.subjects.flatMap(({ resource, prediction }) =>
    isAt(place, nameSpan(resource)) ? (prediction.pods ?? []) : [],
  );
  if (groups.length === 0) return undefined;
  return paragraphs(
    md`**Creates ${plural(groups.length, 'pod group')}**`,
    bullets(
      groups,
      ({ id, template, labels: { all, open } }) => [
        link(id, template.keySpan),
        ...all.slice(0, MOST_LABELS).map(labelLine),
        ...(all.length > MOST_LABELS ? [md`… and ${all.length - MOST_LABELS} more`] : []),
        ...(open ? [md`perhaps other labels, which the files do not show`] : []),
      ],
      MOST_GROUPS,
    ),
  );
}

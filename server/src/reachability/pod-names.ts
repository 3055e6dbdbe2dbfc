/**
 * How the command line names an imagined pod: `pod:NAMESPACE[:LABELS[:NAMESPACE_LABELS[:ACCOUNT_LABELS]]]`, each a list
 * of `key=value`. A dash stands for a list of no labels, and an empty list for what the files show.
 */
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, type LabelMap } from '../kubernetes/labels';
import type { Pods } from '../model/endpoints';
import { makeStandIn } from '../model/platform';
import { ACCOUNT_NAME } from '../policy/condition';
import { compareText } from '../util/collections';

const NO_LABELS = '-';
/** The key of the service account's name in a list of labels. No label can have this key. */
const ACCOUNT_KEY = '@name';

export function namePod(namespace: string, lists: readonly [LabelMap, ...(LabelMap | undefined)[]]): string {
  const texts = lists.map((labels, at) => {
    const pairs = Object.entries(labels ?? {}).map(
      ([key, value]) => `${key === ACCOUNT_NAME ? ACCOUNT_KEY : key}=${value}`,
    );
    return pairs.sort(compareText).join() || (labels && at > 0 ? NO_LABELS : '');
  });
  return ['pod', namespace, ...texts].join(':').replace(/:+$/, '');
}

/** Reads the name of an imagined pod. Undefined for a text that is no such name. */
export function readPodName(text: string): Pods | undefined {
  const [start, namespace, ...rest] = text.split(':');
  const lists = rest.map((list) => (list === '' || list === NO_LABELS ? [] : list.split(',')));
  const isValid = lists.length <= 3 && lists.flat().every((pair) => /^[^=]+=[^=]*$/.test(pair));
  if (start !== 'pod' || !namespace || !isValid) return undefined;
  const labelsAt = (at: number, more: LabelMap = {}): Labels => {
    const pairs = (lists[at] ?? []).map((pair) => pair.split('='));
    const written = Object.fromEntries(
      pairs.map(([key = '', value]) => [key === ACCOUNT_KEY ? ACCOUNT_NAME : key, value]),
    );
    return Labels.NONE.with(makeAddedLabels('the question', { ...written, ...more }));
  };
  return {
    ...makeStandIn(text, namespace, labelsAt(0)),
    ...(rest[1] && { namespaceLabels: labelsAt(1, { [NAMESPACE_NAME_LABEL]: namespace }) }),
    ...(rest[2] && { accountLabels: labelsAt(2) }),
  };
}

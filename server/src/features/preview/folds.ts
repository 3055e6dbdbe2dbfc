/** Keeps a graph small: only a stretch of a long list of cards is drawn, and a last card counts and opens the rest. */
import type { Fold, GraphNode, OpenedFolds } from './view';

/** How many cards are drawn before and after the user has opened the fold. */
export interface Room {
  readonly closed: number;
  readonly opened: number;
}

export interface Folded<Item> {
  readonly hidden: readonly Item[];
  /** The card that stands for the hidden items. */
  readonly more: Pick<GraphNode, 'id' | 'kind' | 'title' | 'subtitle' | 'opens'>;
}

/** @param items The items, the most urgent first. */
export function foldItems<Item>(items: readonly Item[], fold: Fold, room: Room, opened: OpenedFolds): Folded<Item> {
  const asked = opened[fold];
  const size = asked === undefined ? room.closed : room.opened;
  // An edit may have made the list shorter since the fold was opened.
  const start = asked !== undefined && asked < items.length ? asked : 0;
  const hidden = items.length > size + 1 ? [...items.slice(0, start), ...items.slice(start + size)] : [];
  const next = size === room.opened && start + size < items.length ? start + size : 0;
  const subtitle = describeStretch(next, room.opened, items.length);
  return {
    hidden,
    more: { id: `more ${fold}`, kind: 'more', title: `${hidden.length} more`, subtitle, opens: { [fold]: next } },
  };
}

function describeStretch(start: number, size: number, total: number): string {
  return total <= size + 1 ? 'show all' : `show ${start + 1} to ${Math.min(start + size, total)} of ${total}`;
}

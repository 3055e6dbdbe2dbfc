/** Says many pairs in few lines, each of the form "all of these to all of those". */
import { groupBy, unique } from '../../util/collections';

export interface Rectangle<T> {
  readonly from: readonly T[];
  readonly to: readonly T[];
}

/**
 * Covers pairs with rectangles, so that each pair lies in exactly one, and no other pair in any.
 * @param isSingle Whether an end has no connection with itself, and so may stand on both sides without saying more.
 */
export function coverPairs<T>(
  pairs: readonly { readonly from: T; readonly to: T }[],
  isSingle: (end: T) => boolean = () => false,
): Rectangle<T>[] {
  const bySource = mergeRows(
    pairs.map(({ from, to }) => [from, to]),
    isSingle,
  );
  if (bySource.length === 1) return bySource;
  const byDestination = mergeRows(
    pairs.map(({ from, to }) => [to, from]),
    isSingle,
  );
  return bySource.length <= byDestination.length
    ? bySource
    : byDestination.map(({ from, to }) => ({ from: to, to: from }));
}

function mergeRows<T>(cells: readonly (readonly [row: T, column: T])[], isSingle: (end: T) => boolean): Rectangle<T>[] {
  const positions = new Map(unique(cells.map(([, column]) => column)).map((column, at) => [column, at]));
  const keyOf = (columns: readonly T[]): string =>
    Uint32Array.from(columns, (column) => positions.get(column) ?? 0)
      .sort()
      .join();
  const rows = Array.from(
    groupBy(cells, ([row]) => row),
    ([row, own]) => {
      const columns = unique(own.map(([, column]) => column));
      const padded = isSingle(row) && positions.has(row) ? unique([...columns, row]) : columns;
      return { row, exact: { columns, key: keyOf(columns) }, padded: { columns: padded, key: keyOf(padded) } };
    },
  );
  const sharers = groupBy(
    rows.flatMap(({ exact, padded }) => unique([exact.key, padded.key])),
    (key) => key,
  );
  const countSharers = ({ key }: { key: string }): number => sharers.get(key)?.length ?? 0;
  const chosen = rows.map(({ row, exact, padded }) => ({
    row,
    ...(countSharers(padded) > countSharers(exact) ? padded : exact),
  }));
  return Array.from(groupBy(chosen, ({ key }) => key).values(), (same) => ({
    from: same.map(({ row }) => row),
    to: same[0].columns,
  }));
}

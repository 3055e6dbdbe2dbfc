/** Turns the points that the layout reserved for edges into lines that meet their boxes squarely. */
import { getBottom, getTop, traceCurve, type Box, type Point } from './geometry';

/** The length of the straight piece that an arrowhead sits on. */
const STUB = 9;
const CORNER = 12;
const BETWEEN_ENDS = 22;
const LOOP_HEIGHT = 12;

/** A line that runs down from one box to another. */
export interface Wire {
  readonly upper: Box;
  readonly lower: Box;
  /** Where the wire has to pass, and for how long it must run straight there. */
  readonly via: readonly Box[];
  readonly heads: { readonly upper: boolean; readonly lower: boolean };
}

export interface WirePath {
  readonly path: string;
  /** The tip of each arrowhead, and where it points, in degrees clockwise from the right. */
  readonly heads: readonly (Point & { readonly angle: number })[];
}

/**
 * The points that dagre gave an edge in rows that hold something. Between rows a line may swing freely.
 * @param solids The slots of all cards and pills.
 */
export function findWaypoints(points: readonly Point[], upper: Box, lower: Box, solids: readonly Box[]): Box[] {
  return points
    .filter(({ y }) => y > getBottom(upper) && y < getTop(lower))
    .flatMap(({ x, y }) => {
      const heights = solids.filter((box) => Math.abs(box.y - y) < 1).map(({ height }) => height);
      return heights.length > 0 ? [{ x, y, width: 0, height: Math.max(...heights) }] : [];
    })
    .sort((a, b) => a.y - b.y);
}

/** @param all Every wire of the drawing, since those that meet one box share its side. */
export function traceWire(wire: Wire, all: readonly Wire[]): WirePath {
  const { upper, lower, via, heads } = wire;
  const start = { x: computeMeetingPoint(wire, 'upper', all), y: getBottom(upper) };
  const end = { x: computeMeetingPoint(wire, 'lower', all), y: getTop(lower) };
  const points = [
    start,
    ...(heads.upper ? [{ ...start, y: start.y + STUB }] : []),
    ...via.flatMap((box) => [getTop(box), getBottom(box)].map((y) => ({ x: box.x, y }))),
    ...(heads.lower ? [{ ...end, y: end.y - STUB }] : []),
    end,
  ];
  return {
    path: traceCurve(points),
    heads: [...(heads.upper ? [{ ...start, angle: -90 }] : []), ...(heads.lower ? [{ ...end, angle: 90 }] : [])],
  };
}

/** A loop out of the right side of a card, through a pill, and back. */
export function traceLoop(card: Box, pill: Box): WirePath {
  const [x, y] = [card.x + card.width / 2, card.y + LOOP_HEIGHT];
  const arc = `a${LOOP_HEIGHT} ${LOOP_HEIGHT} 0 0 1 0 ${2 * LOOP_HEIGHT}`;
  return {
    path: `M${x} ${card.y - LOOP_HEIGHT}H${pill.x - pill.width / 2}${arc}H${x}`,
    heads: [{ x, y, angle: 180 }],
  };
}

/** Where a wire meets a box: as near to straight on as the box's corners and the other wires allow. */
function computeMeetingPoint(wire: Wire, end: 'upper' | 'lower', all: readonly Wire[]): number {
  const box = wire[end];
  const heading = ({ upper, lower, via }: Wire): number =>
    (end === 'upper' ? (via[0] ?? lower) : (via.at(-1) ?? upper)).x;
  const sharing = all.filter((each) => each[end] === box).sort((a, b) => heading(a) - heading(b));
  const reach = box.width / 2 - CORNER;
  const gap = Math.min(BETWEEN_ENDS, (2 * reach) / sharing.length);
  const [before, after] = [sharing.indexOf(wire), sharing.length - 1 - sharing.indexOf(wire)];
  return Math.min(Math.max(heading(wire), box.x - reach + before * gap), box.x + reach - after * gap);
}

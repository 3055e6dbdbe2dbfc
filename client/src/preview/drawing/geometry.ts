const PADDING = 40;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** A rectangle, whose point is its centre. */
export interface Box extends Point, Size {}

/** The scale at which one size just fits into another. */
export function scaleToFit(size: Size, room: Size): number {
  return Math.min(room.width / size.width, room.height / size.height);
}

/** The attributes of an SVG `rect`, moved up and to the right by `shift`. */
export function toRectangle({ x, y, width, height }: Box, shift = 0): Record<keyof Box, number> {
  return { x: x - width / 2 + shift, y: y - height / 2 - shift, width, height };
}

export function getTop({ y, height }: Box): number {
  return y - height / 2;
}

export function getBottom({ y, height }: Box): number {
  return y + height / 2;
}

/** Narrows a frame to the boxes that it holds, since dagre widens it for every edge that crosses it. */
export function narrowFrame(frame: Box, boxes: readonly Box[]): Box {
  const held = boxes.filter(
    ({ x, y }) => Math.abs(x - frame.x) < frame.width / 2 && Math.abs(y - frame.y) < frame.height / 2,
  );
  const left = Math.max(Math.min(...held.map(({ x, width }) => x - width / 2)) - PADDING, frame.x - frame.width / 2);
  const right = Math.min(Math.max(...held.map(({ x, width }) => x + width / 2)) + PADDING, frame.x + frame.width / 2);
  return { ...frame, x: (left + right) / 2, width: right - left };
}

/** A smooth path that runs vertically through each point. */
export function traceCurve(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, at) => {
    const previous = points[at - 1];
    if (!previous) return `M${formatPoint(x, y)}`;
    const middle = (previous.y + y) / 2;
    return `C${formatPoint(previous.x, middle)} ${formatPoint(x, middle)} ${formatPoint(x, y)}`;
  });
  return steps.join('');
}

function formatPoint(x: number, y: number): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

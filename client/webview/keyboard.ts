import type { Point } from '../src/preview/drawing/geometry';
import type { Zoom } from './viewport';

export const ARROW_KEYS: Partial<Record<string, Point>> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowRight: { x: 1, y: 0 },
  ArrowDown: { x: 0, y: 1 },
};

/** On many keyboards, plus is the equals key with Shift. */
export const ZOOM_KEYS: Partial<Record<string, Zoom>> = { '+': 'in', '=': 'in', '-': 'out', '0': 'fit' };

/** Where an arrow key, Home or End leads within the graph or the tabs. */
export function findNeighbour(from: Element, key: string): HTMLElement | SVGElement | undefined {
  const stops = [...(from.closest('.canvas, [role=tablist]')?.querySelectorAll<HTMLElement>('[tabindex]') ?? [])];
  if (key === 'Home') return stops[0];
  if (key === 'End') return stops.at(-1);
  const arrow = ARROW_KEYS[key];
  return arrow && stops.at((stops.findIndex((stop) => stop === from) + arrow.x + arrow.y) % stops.length);
}

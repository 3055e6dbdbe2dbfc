/** Zooms and pans the drawing. It shows the whole graph until the user moves it, and then stays where it was put. */
import { select } from 'd3-selection';
import { zoom, zoomIdentity, type D3ZoomEvent, type ZoomTransform } from 'd3-zoom';
import { scaleToFit, type Point, type Size } from '../src/preview/drawing/geometry';

const SCALE = { least: 0.05, mostFitted: 1.2, most: 4, step: 1.3 };
/** In pixels: what a fitted graph leaves free, one step of a key, and a slip of the hand that is still a click. */
const [MARGIN, PAN_STEP, CLICK_SLIP] = [8, 80, 4];

export type Zoom = 'in' | 'out' | 'fit';

/** The user's zoom and pan, or undefined while the graph is fitted. It outlasts each redrawing of the page. */
let chosen: ZoomTransform | undefined;

const behaviour = zoom<SVGSVGElement, unknown>()
  .scaleExtent([SCALE.least, SCALE.most])
  .clickDistance(CLICK_SLIP)
  .on('zoom', ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
    chosen = transform;
    document.querySelector('.drawing')?.setAttribute('transform', transform.toString());
  });

/** Attaches zooming and panning. Call it whenever the page has been drawn. */
export function attachViewport(): void {
  const canvas = findCanvas();
  if (!canvas) return;
  const kept = chosen;
  // A double click on a card would open it and zoom as well.
  select(canvas).call(behaviour).on('dblclick.zoom', null);
  behaviour.transform(select(canvas), kept ?? fitToCanvas(canvas));
  chosen = kept;
}

/** Makes the next drawing fit its canvas again. */
export function resetViewport(): void {
  chosen = undefined;
}

export function zoomViewport(how: Zoom): void {
  const canvas = findCanvas();
  if (!canvas) return;
  if (how !== 'fit') return behaviour.scaleBy(select(canvas), how === 'in' ? SCALE.step : 1 / SCALE.step);
  resetViewport();
  attachViewport();
}

/** Looks one step further in a direction. */
export function panViewport({ x, y }: Point): void {
  moveDrawing({ x: -x * PAN_STEP, y: -y * PAN_STEP });
}

/** Brings a part of the drawing to the middle, unless it is in view. */
export function revealInViewport(part: Element): void {
  const canvas = findCanvas();
  if (!canvas || canvas === part || !canvas.contains(part)) return;
  const [room, box] = [canvas.getBoundingClientRect(), part.getBoundingClientRect()];
  if (box.left >= room.left && box.right <= room.right && box.top >= room.top && box.bottom <= room.bottom) return;
  moveDrawing({
    x: (room.left + room.right - box.left - box.right) / 2,
    y: (room.top + room.bottom - box.top - box.bottom) / 2,
  });
}

/** Moves the drawing by some pixels of the screen. */
function moveDrawing({ x, y }: Point): void {
  const canvas = findCanvas();
  if (!canvas) return;
  const scale = (chosen ?? fitToCanvas(canvas)).k;
  behaviour.translateBy(select(canvas), x / scale, y / scale);
}

function fitToCanvas(canvas: SVGSVGElement): ZoomTransform {
  const size: Size = { width: Number(canvas.dataset.width), height: Number(canvas.dataset.height) };
  const { width, height } = canvas.getBoundingClientRect();
  const fitting = scaleToFit(size, { width: width - 2 * MARGIN, height: height - 2 * MARGIN });
  const scale = Math.max(Math.min(fitting, SCALE.mostFitted), SCALE.least);
  return zoomIdentity.translate((width - size.width * scale) / 2, (height - size.height * scale) / 2).scale(scale);
}

function findCanvas(): SVGSVGElement | null {
  return document.querySelector<SVGSVGElement>('.canvas');
}

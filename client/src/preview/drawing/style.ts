import type { EdgeState, GraphNode } from '../../../../server/src/features/preview/view';
import { element, type Markup } from './markup';

export type Palette = Readonly<Record<EdgeState | 'paper' | 'card' | 'frame' | 'ink' | 'muted' | 'accent', string>>;

/** The editor's theme, through the properties in `media/preview.css`. */
export const THEMED: Palette = {
  paper: 'var(--paper)',
  card: 'var(--card)',
  frame: 'var(--frame)',
  ink: 'var(--ink)',
  muted: 'var(--muted)',
  accent: 'var(--accent)',
  allowed: 'var(--allowed)',
  forbidden: 'var(--forbidden)',
  blocked: 'var(--blocked)',
  open: 'var(--open)',
  unknown: 'var(--unknown)',
};

export const PRINTED: Palette = {
  paper: '#ffffff',
  card: '#f6f8fa',
  frame: '#afb8c1',
  ink: '#1f2328',
  muted: '#59636e',
  accent: '#0969da',
  allowed: '#1a7f37',
  forbidden: '#bf3989',
  blocked: '#cf222e',
  open: '#9a6700',
  unknown: '#6e7781',
};

/** Each state has a line and a sign of its own, so that colour is never the only difference. */
const STATES: Record<EdgeState, { readonly width: number; readonly dashes?: string; readonly sign: string }> = {
  allowed: { width: 1.5, sign: 'M-3.2 .2l2.2 2.3 4.2-4.7' },
  forbidden: { width: 2.8, sign: 'M-2.4 4v-7.6h5.4l-1.6 2.2 1.6 2.2h-5.4' },
  blocked: { width: 2.4, dashes: '5 5', sign: 'M-2.6-2.6l5.2 5.2m0-5.2l-5.2 5.2' },
  open: { width: 1.5, dashes: '9 4 1 4', sign: 'M0-3.5v4m0 2.9v.1' },
  unknown: { width: 1.8, dashes: '.1 4.5', sign: 'M-2-1.9a2 2 0 1 1 3 1.6c-.7.4-1 .7-1 1.3m0 2.6v.1' },
};

const CUBE = 'M0-8.5l7.5 4.2v8.6L0 8.5l-7.5-4.2v-8.6zM-7.5-4.3L0 0l7.5-4.3M0 0v8.5';
const ICONS: Record<GraphNode['kind'], string> = {
  pod: CUBE,
  pods: CUBE,
  assumed: 'M0-8.5l7.5 4.2v8.6L0 8.5l-7.5-4.2v-8.6z',
  address: 'M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0h16M0-8c-4.8 4.5-4.8 11.5 0 16c4.8-4.5 4.8-11.5 0-16',
  namespace: 'M-7.5-7.5h6v6h-6zM1.5-7.5h6v6h-6zM-7.5 1.5h6v6h-6zM1.5 1.5h6v6h-6z',
  more: 'M-7 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0M5 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0',
};

const ROUND = { fill: 'none', 'stroke-linecap': 'round', 'stroke-linejoin': 'round' };

export function drawLine(path: string, state: EdgeState, palette: Palette): Markup {
  const { width, dashes } = STATES[state];
  return element('path', {
    d: path,
    ...ROUND,
    stroke: palette[state],
    'stroke-width': width,
    'stroke-dasharray': dashes,
  });
}

/** The head of a line, along the x axis with its tip at the origin. A blocked edge runs into a bar. */
export function drawLineEnd(transform: string, state: EdgeState, palette: Palette): Markup {
  const colour = palette[state];
  return state === 'blocked'
    ? element('path', { d: 'M-3-7v14', transform, ...ROUND, stroke: colour, 'stroke-width': 3.2 })
    : element('path', { d: 'M0 0l-9-4.5v9z', transform, fill: colour });
}

export function drawSign(x: number, y: number, state: EdgeState, palette: Palette): Markup {
  return element(
    'g',
    { transform: `translate(${x} ${y})` },
    element('circle', { r: 7.5, fill: palette[state] }),
    element('path', { d: STATES[state].sign, ...ROUND, stroke: palette.paper, 'stroke-width': 1.7 }),
  );
}

export function drawIcon(x: number, y: number, kind: GraphNode['kind'], stroke: string): Markup {
  return element('path', { d: ICONS[kind], transform: `translate(${x} ${y})`, ...ROUND, stroke, 'stroke-width': 1.3 });
}

export const SAMPLE = { width: 44, height: 16 };

/** A short piece of an edge, for a legend. */
export function drawSample(state: EdgeState, palette: Palette): Markup[] {
  const middle = SAMPLE.height / 2;
  return [drawLine(`M18 ${middle}H${SAMPLE.width - 2}`, state, palette), drawSign(middle, middle, state, palette)];
}

import { EDGE_STATES, STATE_NAMES, type Graph, type GraphEdge } from '../../server/src/features/preview/view';
import { draw, type Handles } from '../src/preview/drawing/draw';
import { layOut, type Layout } from '../src/preview/drawing/layout';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import { SAMPLE, sample, THEMED } from '../src/preview/drawing/style';
import { revealing, running } from './controls';

/** The drawing fits the panel between these scales, and scrolls rather than become too small to read. */
const SCALE = { least: 0.7, most: 1.2 };

/** The explanation goes beside the graph if that leaves it this many pixels. */
const ROOM_FOR_DETAILS = 380;

/** The graph and its legend, with the details of the selected edge beside or below them. */
export function graphView(graph: Graph, selected: GraphEdge | undefined, details: Child): Markup {
  const layout = layOut(graph);
  const isWide = window.innerWidth >= layout.width + ROOM_FOR_DETAILS;
  const figure = element('div', { class: 'figure' }, drawing(graph, layout, selected), legend(graph));
  return element('div', { class: isWide ? 'split wide' : 'split' }, figure, details);
}

function drawing(graph: Graph, layout: Layout, selected: GraphEdge | undefined): Markup {
  const handles: Handles = {
    node: ({ id, own, place }) => ({
      class: own ? 'node own' : 'node',
      tabindex: 0,
      ...(place ? { role: 'link', ...running(revealing(place), id) } : { role: 'img', 'data-key': id }),
    }),
    // The pill is what the keyboard and a screen reader get.
    line: ({ id, state }) => ({
      class: `line ${state}${id === selected?.id ? ' selected' : ''}`,
      'aria-hidden': 'true',
      ...running({ type: 'select', edge: id }),
    }),
    pill: ({ id }) => ({
      class: 'pill',
      role: 'button',
      tabindex: 0,
      'aria-expanded': String(id === selected?.id),
      ...running({ type: 'select', edge: id }, id),
    }),
  };
  const { width, height } = layout;
  const limits = (name: string, scale: number): string =>
    `${name}-width: ${width * scale}px; ${name}-height: ${height * scale}px;`;
  const attributes = {
    viewBox: `0 0 ${width} ${height}`,
    style: limits('min', SCALE.least) + limits('max', SCALE.most),
    role: 'group',
    'aria-label': `Connections of ${graph.title}. Arrow keys move, and Enter opens.`,
  };
  const svg = element('svg', attributes, ...draw(layout, THEMED, handles));
  return element('div', { class: 'graph', 'data-key': 'graph' }, svg);
}

function legend({ edges }: Graph): Markup {
  const items = EDGE_STATES.map((state) => {
    const count = edges.filter((edge) => edge.state === state).length;
    return element(
      'li',
      {},
      element('svg', { ...SAMPLE, 'aria-hidden': 'true' }, ...sample(state, THEMED)),
      STATE_NAMES[state],
      count > 0 && element('b', {}, String(count)),
    );
  });
  return element('ul', { class: 'legend', 'aria-label': 'Legend' }, ...items);
}

import { STATE_NAMES, type Graph, type GraphEdge, type GraphNode } from '../../server/src/features/preview/view';
import { drawGraph, type Handles } from '../src/preview/drawing/draw';
import type { Layout } from '../src/preview/drawing/layout';
import { listLegendEntries } from '../src/preview/drawing/legend';
import { element, type Attributes, type Markup } from '../src/preview/drawing/markup';
import { chooseLayout, listLayouts } from '../src/preview/drawing/overview-layout';
import { drawSample, SAMPLE, THEMED } from '../src/preview/drawing/style';
import { getContent, type GraphScreen } from '../src/preview/messages';
import { bindCommand, makeRevealCommand, renderButton, renderGlyph, type ViewState } from './controls';
import { renderEdgeDetails } from './explanation';
import type { Zoom } from './viewport';

/** In a panel at least this many pixels wide, the explanation goes beside the graph. */
const WIDE_PANEL = 800;
/** About how many pixels the heading, the tabs and the legend take. */
const AROUND_GRAPH = 190;

const ZOOM_BUTTONS: readonly (readonly [Zoom, name: string, key: string, path: string])[] = [
  ['out', 'Zoom out', '-', 'M3 8h10'],
  ['in', 'Zoom in', '+', 'M3 8h10M8 3v10'],
  ['fit', 'Fit the graph', '0', 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10'],
];

/** Caches layouts. The page is drawn again for each selection, and the layout is the slow part. */
const LAYOUTS = new WeakMap<Graph, [Layout, ...Layout[]]>();

/** The graph and its legend, with the details of the selected edge beside or below them. */
export function renderGraph(screen: GraphScreen, view: ViewState): Markup {
  const { graph } = getContent(screen);
  const selected = findSelectedEdge(graph, view);
  const footer = element('div', { class: 'footer' }, renderLegend(graph, selected), renderZoomControls(screen));
  return element(
    'div',
    { class: window.innerWidth >= WIDE_PANEL ? 'split wide' : 'split' },
    element('div', { class: 'figure' }, renderCanvas(graph, selected), footer),
    selected && renderEdgeDetails(selected, screen, view),
  );
}

/** The selected edge. It stays selected when an edit changes its state, so that a fix can be seen to work. */
export function findSelectedEdge({ edges }: Graph, { selected }: ViewState): GraphEdge | undefined {
  return (
    edges.find(({ id }) => id === selected?.id) ?? edges.find(({ route }) => JSON.stringify(route) === selected?.route)
  );
}

function renderCanvas(graph: Graph, selected: GraphEdge | undefined): Markup {
  const layouts = LAYOUTS.get(graph) ?? listLayouts(graph);
  LAYOUTS.set(graph, layouts);
  const layout = chooseLayout(layouts, { width: window.innerWidth, height: window.innerHeight - AROUND_GRAPH });
  const handles: Handles = {
    node: (node) => ({ class: node.own ? 'node own' : 'node', tabindex: 0, ...makeNodeHandle(node) }),
    // The pill is what the keyboard and a screen reader get.
    line: ({ id, state }) => ({
      class: `line ${state}${id === selected?.id ? ' selected' : ''}`,
      'aria-hidden': 'true',
      ...bindCommand({ type: 'select', edge: id }),
    }),
    pill: ({ id, state }) => ({
      class: `pill ${state}`,
      role: 'button',
      tabindex: 0,
      'aria-expanded': String(id === selected?.id),
      ...bindCommand({ type: 'select', edge: id }, id),
    }),
  };
  const attributes = {
    class: 'canvas',
    role: 'group',
    tabindex: -1,
    'aria-label': `Connections of ${graph.title}. Arrow keys move, Enter opens, and plus and minus zoom.`,
    'data-key': 'canvas',
    'data-width': layout.width,
    'data-height': layout.height,
  };
  const drawing = element('g', { class: 'drawing' }, ...drawGraph(layout, THEMED, handles));
  return element('div', { class: 'graph' }, element('svg', attributes, drawing));
}

function makeNodeHandle({ id, opens, leadsTo, place }: GraphNode): Attributes {
  if (opens) return { role: 'button', ...bindCommand({ type: 'openFold', opens }, id) };
  if (leadsTo) return { role: 'link', ...bindCommand({ type: 'go', topic: leadsTo }, id) };
  return place ? { role: 'link', ...bindCommand(makeRevealCommand(place), id) } : { role: 'img', 'data-key': id };
}

/** The legend. Each entry selects the next edge of its state, which finds one in a graph of any size. */
function renderLegend(graph: Graph, selected: GraphEdge | undefined): Markup {
  const items = listLegendEntries(graph).map(({ state, count }) => {
    const edges = graph.edges.filter((edge) => edge.state === state);
    const next = edges[(edges.findIndex((edge) => edge === selected) + 1) % edges.length];
    const attributes = {
      class: `quiet ${state}`,
      'data-key': `legend ${state}`,
      'aria-label': `Select the next of ${count}: ${STATE_NAMES[state]}`,
      disabled: next ? undefined : '',
    };
    const line = element('svg', { ...SAMPLE, 'aria-hidden': 'true' }, ...drawSample(state, THEMED));
    const content = [line, STATE_NAMES[state], element('b', {}, String(count))];
    return element('li', {}, renderButton({ type: 'select', edge: next?.id }, attributes, ...content));
  });
  return element('ul', { class: 'legend', 'aria-label': 'Legend' }, ...items);
}

function renderZoomControls({ hasOpenedFolds }: GraphScreen): Markup {
  return element(
    'div',
    { class: 'zoom', role: 'group', 'aria-label': 'Zoom' },
    hasOpenedFolds && renderButton({ type: 'closeFolds' }, { class: 'quiet' }, 'Fold'),
    ...ZOOM_BUTTONS.map(([how, name, key, path]) =>
      renderButton(
        { type: 'zoom', how },
        { class: 'quiet', 'aria-label': name, title: `${name} (${key})` },
        renderGlyph(path),
      ),
    ),
  );
}

import { EDGE_STATES, STATE_NAMES, type Graph } from '../../../../server/src/features/preview/view';
import { draw, label } from './draw';
import { layOut } from './layout';
import { element, toXml } from './markup';
import { PRINTED, SAMPLE, sample } from './style';

const LEGEND = { columns: 2, column: 180, row: 24, margin: 12 };

/** The graph and its legend as a file that needs no style sheet, script or font. */
export function toSvg(graph: Graph): string {
  const layout = layOut(graph);
  const width = Math.ceil(Math.max(layout.width, LEGEND.columns * LEGEND.column + 2 * LEGEND.margin));
  const height = Math.ceil(layout.height + (EDGE_STATES.length / LEGEND.columns) * LEGEND.row + LEGEND.margin);
  const legend = EDGE_STATES.map((state, at) => {
    const x = LEGEND.margin + (at % LEGEND.columns) * LEGEND.column;
    const y = layout.height + LEGEND.margin / 2 + Math.floor(at / LEGEND.columns) * LEGEND.row;
    const name = label(STATE_NAMES[state], SAMPLE.width + 6, SAMPLE.height / 2, { fill: PRINTED.ink });
    return element('g', { transform: `translate(${x} ${y})` }, ...sample(state, PRINTED), name);
  });
  const page = { width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': 'system-ui, sans-serif' };
  const svg = element(
    'svg',
    { xmlns: 'http://www.w3.org/2000/svg', role: 'img', ...page },
    element('title', {}, `Connections of ${graph.title}`),
    element('rect', { width, height, fill: PRINTED.paper }),
    element('g', { transform: `translate(${(width - layout.width) / 2} 0)` }, ...draw(layout, PRINTED)),
    ...legend,
  );
  return `${toXml(svg)}\n`;
}

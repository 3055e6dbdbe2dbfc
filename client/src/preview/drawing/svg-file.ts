import { PROPOSAL_NOTICE, STATE_NAMES, type Graph } from '../../../../server/src/features/preview/view';
import { drawGraph, drawLabel } from './draw';
import { listLegendEntries } from './legend';
import { element, toXml, type Markup } from './markup';
import { chooseLayout, listLayouts } from './overview-layout';
import { drawSample, PRINTED, SAMPLE } from './style';
import { FONT_SIZE, measureText } from './text';

const LEGEND = { columns: 2, column: 200, row: 24, margin: 12 };
const HEADING_ROW = 30;
/** An overview takes the layout that suits a slide. */
const SLIDE = { width: 1600, height: 900 };

/** The graph and its legend as a file that needs no style sheet, script or font. */
export function toSvg(graph: Graph): string {
  const { title, kind, isProposal } = graph;
  const [layout, entries] = [chooseLayout(listLayouts(graph), SLIDE), listLegendEntries(graph)];
  // A job's name is on its frame or card.
  const heading = isProposal ? PROPOSAL_NOTICE : kind === 'overview' ? title : '';
  const text = Math.max(LEGEND.columns * LEGEND.column, measureText(heading, FONT_SIZE.title));
  const width = Math.ceil(Math.max(layout.width, text + 2 * LEGEND.margin));
  const top = heading === '' ? 0 : HEADING_ROW;
  const height = Math.ceil(
    top + layout.height + Math.ceil(entries.length / LEGEND.columns) * LEGEND.row + LEGEND.margin,
  );
  const legend = entries.map(({ state, count }, at) => {
    const x = LEGEND.margin + (at % LEGEND.columns) * LEGEND.column;
    const y = top + layout.height + LEGEND.margin / 2 + Math.floor(at / LEGEND.columns) * LEGEND.row;
    const name = drawLabel(`${STATE_NAMES[state]}: ${count}`, SAMPLE.width + 6, SAMPLE.height / 2, {
      fill: PRINTED.ink,
    });
    return element('g', { transform: `translate(${x} ${y})` }, ...drawSample(state, PRINTED), name);
  });
  const page = { width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': 'system-ui, sans-serif' };
  const svg = element(
    'svg',
    { xmlns: 'http://www.w3.org/2000/svg', role: 'img', ...page },
    element('title', {}, `${isProposal ? 'Proposed connections' : 'Connections'} of ${title}`),
    element('rect', { width, height, fill: PRINTED.paper }),
    heading !== '' && drawHeading(heading, width, isProposal ? PRINTED.accent : PRINTED.muted),
    element('g', { transform: `translate(${(width - layout.width) / 2} ${top})` }, ...drawGraph(layout, PRINTED)),
    ...legend,
  );
  return `${toXml(svg)}\n`;
}

function drawHeading(text: string, width: number, fill: string): Markup {
  return element(
    'g',
    {},
    element('rect', { width, height: HEADING_ROW, fill }),
    drawLabel(text, LEGEND.margin, HEADING_ROW / 2, { fill: PRINTED.paper, 'font-size': FONT_SIZE.title }),
  );
}

import { labelEdge, STATE_NAMES, type GraphEdge, type GraphNode } from '../../../../server/src/features/preview/view';
import { groupBy } from '../../../../server/src/util/collections';
import { pluralise } from '../../../../server/src/util/words';
import { toRectangle, type Box } from './geometry';
import type { Layout, PlacedEdge } from './layout';
import { element, type Attributes, type Markup } from './markup';
import { CARD, getStackDepth } from './sizes';
import { drawIcon, drawLine, drawLineEnd, drawSign, type Palette } from './style';
import { FONT_SIZE, measureText, shortenText } from './text';

const SWAP_AXES = 'matrix(0 1 1 0 0 0)';

/** What the panel adds to make a part of the drawing respond. */
export interface Handles {
  readonly node: (node: GraphNode) => Attributes;
  readonly pill: (edge: GraphEdge) => Attributes;
  readonly line: (edge: GraphEdge) => Attributes;
}

/** Draws a layout back to front. Nodes and pills come in reading order, which is also the order of the Tab key. */
export function drawGraph({ frames, nodes, edges, isSideways }: Layout, palette: Palette, handles?: Handles): Markup[] {
  const badges = groupBy(edges, ({ edge: { route } }) =>
    'members' in route && route.badge ? route.members[0] : undefined,
  );
  const drawPills = (placed: readonly PlacedEdge[] = []): Markup[] =>
    placed.map(({ edge, pill }) => drawPill(edge, pill, palette, handles));
  const parts = [
    ...nodes.map(({ node, box }) => ({
      box,
      markup: [drawNode(node, box, palette, handles), ...drawPills(badges.get(node.id))],
    })),
    ...(badges.get(undefined) ?? []).map((placed) => ({ box: placed.pill, markup: drawPills([placed]) })),
  ].sort((a, b) => a.box.y - b.box.y || a.box.x - b.box.x);
  const lines = edges
    .filter(({ lines }) => lines.length > 0)
    .toReversed()
    .map((placed) => drawLines(placed, palette, handles));
  return [
    ...frames.map(({ box, isJob }) => drawFrame(box, isJob, palette)),
    element('g', { transform: isSideways ? SWAP_AXES : undefined }, ...lines),
    ...frames.filter(({ caption }) => caption !== '').map((frame) => drawCaption(frame, palette)),
    ...parts.flatMap(({ markup }) => markup),
  ];
}

export function drawLabel(text: string, x: number, y: number, attributes: Attributes): Markup {
  return element('text', { x, y, 'dominant-baseline': 'central', 'font-size': FONT_SIZE.small, ...attributes }, text);
}

function drawFrame(box: Box, isJob: boolean, { accent, frame }: Palette): Markup {
  const paint = isJob ? { fill: accent, 'fill-opacity': 0.07, stroke: accent } : { fill: 'none', stroke: frame };
  return element('rect', { ...toRectangle(box), rx: 10, ...paint });
}

function drawCaption({ caption, isJob, box }: Layout['frames'][number], palette: Palette): Markup {
  const { x, y } = toRectangle(box);
  const text = shortenText(caption);
  const width = measureText(text, FONT_SIZE.small) + 14;
  const [stroke, fill] = isJob ? [palette.accent, palette.accent] : [palette.frame, palette.muted];
  return element(
    'g',
    {},
    element('title', {}, isJob ? caption : `Namespace: ${caption}`),
    element('rect', { x: x + 10, y: y - 8, width, height: 16, rx: 4, fill: palette.paper, stroke }),
    drawLabel(text, x + 10 + width / 2, y, { fill, 'text-anchor': 'middle' }),
  );
}

function drawNode(node: GraphNode, whole: Box, palette: Palette, handles?: Handles): Markup {
  const { kind, title, subtitle, namespace, own, gaps } = node;
  const depth = getStackDepth(node);
  const box = {
    x: whole.x - depth / 2,
    y: whole.y + depth / 2,
    width: whole.width - depth,
    height: whole.height - depth,
  };
  const { x: left, y: top } = toRectangle(box);
  const middle = top + CARD.height / 2;
  const card = {
    rx: kind === 'address' ? CARD.height / 2 : 7,
    fill: own ? palette.paper : palette.card,
    stroke: own ? palette.accent : palette.frame,
    'stroke-dasharray': kind === 'assumed' ? '4 3' : undefined,
  };
  const description = [title, subtitle, namespace && `in ${namespace}`, gaps && pluralise(gaps, 'gap')]
    .filter(Boolean)
    .join(', ');
  const name = { fill: palette.ink, 'font-size': FONT_SIZE.title, 'font-weight': own ? 600 : undefined };
  return element(
    'g',
    { ...handles?.node(node), 'aria-label': description },
    element('title', {}, description),
    depth > 0 && element('rect', { ...toRectangle(box, depth), ...card }),
    element('rect', { class: 'face', ...toRectangle(box), ...card }),
    drawIcon(left + 22, middle, kind, own ? palette.accent : palette.muted),
    drawLabel(shortenText(title), left + 39, middle - (subtitle ? 7 : 0), name),
    subtitle !== '' &&
      drawLabel(shortenText(subtitle), left + 39, middle + 9, {
        fill: kind === 'more' ? palette.accent : palette.muted,
      }),
    gaps !== undefined && drawGapTag(pluralise(gaps, 'gap'), left + box.width, top, palette),
  );
}

function drawGapTag(text: string, right: number, y: number, { unknown, paper }: Palette): Markup {
  const width = measureText(text, FONT_SIZE.small) + 10;
  const box = { x: right - 8 - width / 2, y, width, height: 15 };
  return element(
    'g',
    {},
    element('rect', { ...toRectangle(box), rx: 4, fill: unknown }),
    drawLabel(text, box.x, y, { fill: paper, 'text-anchor': 'middle' }),
  );
}

function drawLines({ edge, lines }: PlacedEdge, palette: Palette, handles?: Handles): Markup {
  return element(
    'g',
    handles?.line(edge),
    handles && element('path', { class: 'grip', d: lines.map(({ path }) => path).join('') }),
    ...lines.map(({ path }) => drawLine(path, edge.state, palette)),
    ...lines
      .flatMap(({ heads }) => heads)
      .map(({ x, y, angle }) => drawLineEnd(`translate(${x} ${y}) rotate(${angle})`, edge.state, palette)),
  );
}

function drawPill(edge: GraphEdge, box: Box, palette: Palette, handles?: Handles): Markup {
  const { title, state, ports, count } = edge;
  const left = toRectangle(box).x;
  const description = `${STATE_NAMES[state]}: ${title}, ${ports}${count > 1 ? `, ${count} times` : ''}`;
  return element(
    'g',
    { ...handles?.pill(edge), 'aria-label': description },
    element('title', {}, description),
    element('rect', {
      class: 'face',
      ...toRectangle(box),
      rx: box.height / 2,
      fill: palette.paper,
      stroke: palette[state],
    }),
    // A tint keeps the alarms visible when the graph is too small to read.
    (state === 'blocked' || state === 'forbidden') &&
      element('rect', { ...toRectangle(box), rx: box.height / 2, fill: palette[state], 'fill-opacity': 0.16 }),
    drawSign(left + box.height / 2, box.y, state, palette),
    drawLabel(shortenText(labelEdge(edge)), box.x + 7, box.y, { fill: palette.ink, 'text-anchor': 'middle' }),
  );
}

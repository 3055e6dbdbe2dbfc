/** Gives every part of an overview its place. Cards that share a frame form a grid, and dagre arranges the grids. */
import { Graph as DagreGraph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from '@dagrejs/dagre';
import type { Graph, GraphEdge, GraphNode } from '../../../../server/src/features/preview/view';
import { groupBy, minBy } from '../../../../server/src/util/collections';
import { getBottom, scaleToFit, toRectangle, type Box, type Point, type Size } from './geometry';
import { layOut, toBox, type Layout, type PlacedEdge } from './layout';
import { CARD, getStackDepth, measureCard, measurePill } from './sizes';
import { findWaypoints, traceWire } from './wires';

const SPACING = { nodesep: 22, edgesep: 14, ranksep: 90 };
/** The space around the drawing, around and between the cards of a frame, and around and between a card's badges. */
const GAP = { margin: 16, card: 14, badge: 6 };
const BADGES_PER_ROW = 2;
/** A grid is about this many times as wide as it is high. */
const GRID_SHAPE = 1.4;

/** A card or a grid, with its parts placed from its top left corner. */
interface Piece extends Size, Pick<Layout, 'frames' | 'nodes' | 'edges'> {}

/** The layouts that a graph can have, of which `chooseLayout` picks one. */
export function listLayouts(graph: Graph): [Layout, ...Layout[]] {
  return graph.kind === 'job' ? [layOut(graph)] : [layOutOverview(graph, true), layOutOverview(graph, false)];
}

/** The first layout that fits at full size, or else the one that has to shrink the least. */
export function chooseLayout(layouts: readonly [Layout, ...Layout[]], room: Size): Layout {
  return minBy(layouts, (each) => -Math.min(scaleToFit(each, room), 1)) ?? layouts[0];
}

function layOutOverview({ nodes, edges }: Graph, isSideways: boolean): Layout {
  const badges = groupBy(edges, ({ route }) => ('members' in route ? route.members[0] : undefined));
  const arrows = edges.flatMap((edge) => ('from' in edge.route ? { edge, ...edge.route } : []));
  const blocks = [...groupBy(nodes, ({ id, frame }) => frame ?? id)];
  const hasArrow = (id: string): boolean => arrows.some(({ from, to }) => from === id || to === id);
  const [joined, apart] = [blocks.filter(([id]) => hasArrow(id)), blocks.filter(([id]) => !hasArrow(id))];
  const badgesOf = ({ id }: GraphNode): readonly GraphEdge[] => badges.get(id) ?? [];

  const pieces = new Map(joined.map(([id, cards]) => [id, layOutGrid(cards, badgesOf, cards.length > 1)]));
  const wired = joinPieces(pieces, arrows, isSideways);
  const rest = layOutGrid(
    apart.flatMap(([, cards]) => cards),
    badgesOf,
    false,
    wired.width,
  );
  const width = Math.max(wired.width, rest.width);
  const top = wired.height + (wired.height > 0 && rest.height > 0 ? 2 * GAP.card : 0);
  const below = shiftPiece(rest, { x: Math.max(wired.width - rest.width, 0) / 2 + GAP.margin, y: top + GAP.margin });
  return {
    ...mergePieces([wired, below]),
    width: width + 2 * GAP.margin,
    height: top + rest.height + 2 * GAP.margin,
    isSideways,
  };
}

/**
 * Arranges pieces and their arrows from the margin on. Wires only run down, so a sideways drawing has x and y swapped.
 */
function joinPieces(
  pieces: ReadonlyMap<string, Piece>,
  arrows: readonly { readonly edge: GraphEdge; readonly from: string; readonly to: string }[],
  isSideways: boolean,
): Piece {
  if (arrows.length === 0) return { ...mergePieces([]), width: 0, height: 0 };
  const turn = ({ x = 0, y = 0, width, height }: Size & Partial<Point>): Box =>
    isSideways ? { x: y, y: x, width: height, height: width } : { x, y, width, height };
  const dagre = new DagreGraph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  dagre.setGraph({ ...SPACING, marginx: GAP.margin, marginy: GAP.margin });
  // Dagre keeps its keys in plain objects, so they are never names from manifests.
  const ids = [...pieces.keys()];
  const keyOf = (id: string): string => `piece${ids.indexOf(id)}`;
  for (const [id, piece] of pieces) dagre.setNode(keyOf(id), { ...turn(piece) });
  const labelled = arrows.map(({ edge, from, to }, at) => {
    const { width, height } = turn(measurePill(edge));
    const label: EdgeLabel = { width, height, labelpos: 'c' };
    dagre.setEdge(keyOf(from), keyOf(to), label, `edge${at}`);
    return { edge, from, to, label };
  });
  layout(dagre);

  const boxes = new Map(ids.map((id) => [id, toBox(dagre.node(keyOf(id)))]));
  const findBox = (id: string): Box => boxes.get(id) ?? toBox({});
  const solids = [...boxes.values(), ...labelled.map(({ label }) => toBox(label))];
  const routed = labelled.map(({ edge, from, to, label }) => {
    const isDown = getBottom(findBox(from)) < findBox(to).y;
    const [upper, lower] = isDown ? [findBox(from), findBox(to)] : [findBox(to), findBox(from)];
    const via = findWaypoints(label.points ?? [], upper, lower, solids);
    return { edge, pill: turn(toBox(label)), wire: { upper, lower, via, heads: { upper: !isDown, lower: isDown } } };
  });
  const wires = routed.map(({ wire }) => wire);
  const edges = routed.map(({ edge, pill, wire }): PlacedEdge => ({ edge, pill, lines: [traceWire(wire, wires)] }));
  const placed = Array.from(pieces, ([id, piece]) => shiftPiece(piece, toRectangle(turn(findBox(id)))));
  const { width, height } = turn(toBox(dagre.graph()));
  return {
    ...mergePieces([...placed, { frames: [], nodes: [], edges }]),
    width: width - 2 * GAP.margin,
    height: height - 2 * GAP.margin,
  };
}

/** @param leastWidth The grid takes more columns if they fit into this width. */
function layOutGrid(
  nodes: readonly GraphNode[],
  badgesOf: (node: GraphNode) => readonly GraphEdge[],
  isFramed: boolean,
  leastWidth = 0,
): Piece {
  if (nodes.length === 0) return { ...mergePieces([]), width: 0, height: 0 };
  const natural = nodes.map((node) => layOutCard(node, badgesOf(node)));
  const cell = {
    width: Math.max(...natural.map(({ width }) => width)),
    height: Math.max(...natural.map(({ height }) => height)),
  };
  const [across, down, padding] = [cell.width + GAP.card, cell.height + GAP.card, isFramed ? GAP.card : 0];
  const shapely = Math.round(Math.sqrt((nodes.length * down * GRID_SHAPE) / across));
  const columns = Math.min(Math.max(shapely, Math.floor(leastWidth / across), 1), nodes.length);
  const cards = nodes.map((node, at) =>
    shiftPiece(layOutCard(node, badgesOf(node), cell), {
      x: padding + (at % columns) * across,
      y: padding + Math.floor(at / columns) * down,
    }),
  );
  const width = columns * across - GAP.card + 2 * padding;
  const height = Math.ceil(nodes.length / columns) * down - GAP.card + 2 * padding;
  const frames = isFramed ? [{ caption: '', isJob: false, box: { x: width / 2, y: height / 2, width, height } }] : [];
  return { ...mergePieces(cards), frames, width, height };
}

/** Lays out a card, with its badges in rows below the name. */
function layOutCard(node: GraphNode, badges: readonly GraphEdge[], least: Size = { width: 0, height: 0 }): Piece {
  const [head, depth] = [measureCard(node, ''), getStackDepth(node)];
  const edges: PlacedEdge[] = [];
  for (const [at, edge] of badges.entries()) {
    const size = measurePill(edge);
    const before = at % BADGES_PER_ROW > 0 ? edges.at(-1)?.pill : undefined;
    const left = before ? before.x + before.width / 2 + GAP.badge : 2 * GAP.badge;
    const top = depth + CARD.height + Math.floor(at / BADGES_PER_ROW) * (size.height + GAP.badge);
    edges.push({ edge, pill: { ...size, x: left + size.width / 2, y: top + size.height / 2 }, lines: [] });
  }
  const pills = edges.map(({ pill }) => pill);
  const width = Math.max(
    least.width,
    head.width,
    ...pills.map(({ x, width }) => x + width / 2 + 2 * GAP.badge + depth),
  );
  const height = Math.max(least.height, head.height, ...pills.map((pill) => getBottom(pill) + 1.5 * GAP.badge));
  return { width, height, frames: [], nodes: [{ node, box: { x: width / 2, y: height / 2, width, height } }], edges };
}

/** Moves a piece that has no lines. */
function shiftPiece(piece: Piece, { x, y }: Point): Piece {
  const move = (box: Box): Box => ({ ...box, x: box.x + x, y: box.y + y });
  return {
    ...piece,
    frames: piece.frames.map((frame) => ({ ...frame, box: move(frame.box) })),
    nodes: piece.nodes.map(({ node, box }) => ({ node, box: move(box) })),
    edges: piece.edges.map((placed) => ({ ...placed, pill: move(placed.pill) })),
  };
}

function mergePieces(pieces: readonly Omit<Piece, keyof Size>[]): Omit<Piece, keyof Size> {
  return {
    frames: pieces.flatMap(({ frames }) => frames),
    nodes: pieces.flatMap(({ nodes }) => nodes),
    edges: pieces.flatMap(({ edges }) => edges),
  };
}

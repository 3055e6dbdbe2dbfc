/** Gives every part of a job's graph its place. The rows are ours, and dagre orders and spaces what is in them. */
import { Graph as DagreGraph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from '@dagrejs/dagre';
import {
  WHOLE_JOB,
  type Fan,
  type Graph,
  type GraphEdge,
  type GraphNode,
} from '../../../../server/src/features/preview/view';
import { minBy } from '../../../../server/src/util/collections';
import { narrowFrame, type Box, type Size } from './geometry';
import { assignRows, needsHub } from './rows';
import { measureCard, measurePill } from './sizes';
import { findWaypoints, traceLoop, traceWire, type Wire, type WirePath } from './wires';

const SPACING = { nodesep: 18, edgesep: 16, ranksep: 46, marginx: 10, marginy: 12 };
const BEFORE_LOOP = 26;

export interface PlacedEdge {
  readonly edge: GraphEdge;
  readonly pill: Box;
  readonly lines: readonly WirePath[];
}

export interface Layout extends Size {
  /** The drawing runs from left to right, and its lines are given with x and y swapped. */
  readonly isSideways?: boolean;
  /** The frames, the outer ones first. */
  readonly frames: readonly { readonly caption: string; readonly isJob: boolean; readonly box: Box }[];
  readonly nodes: readonly { readonly node: GraphNode; readonly box: Box }[];
  readonly edges: readonly PlacedEdge[];
}

/** A card, a hub or the job's frame. Dagre keeps its keys in plain objects, so they are never names from manifests. */
interface Anchor {
  readonly key: string;
  readonly row: number;
  /** Valid once dagre has run. */
  readonly box: () => Box;
}

/** An edge that dagre knows of, to be read once it has run. */
type Pending = () => { readonly pill: Box; readonly wires: readonly Wire[]; readonly loop?: WirePath };

export function layOut(graph: Graph): Layout {
  return new Sheet(graph).layOut();
}

class Sheet {
  private readonly dagre = new DagreGraph<GraphLabel, NodeLabel, EdgeLabel>({ compound: true, multigraph: true });
  private readonly frames = new Map<string, { readonly key: string; readonly caption: string }>();
  private readonly cards = new Map<string, Anchor>();
  private readonly jobBox = memoiseBox(() => narrowFrame(toBox(this.dagre.node(WHOLE_JOB)), this.listSolids()));
  private readonly hubs: Anchor[] = [];
  private readonly pills: EdgeLabel[] = [];

  constructor(private readonly graph: Graph) {
    this.dagre.setGraph({ rankdir: 'TB', ...SPACING });
    const rows = assignRows(graph);
    for (const node of graph.nodes) this.addCard(node, rows.get(node.id) ?? 0);
  }

  layOut(): Layout {
    const { dagre, graph } = this;
    const pending = graph.edges.map((edge) => ({ edge, read: this.addEdge(edge) }));
    layout(dagre);
    const routed = pending.map(({ edge, read }) => ({ edge, ...read() }));
    const allWires = routed.flatMap(({ wires }) => wires);
    const jobFrames = graph.hasRoles ? [{ caption: graph.title, isJob: true, box: this.jobBox() }] : [];
    const { width = 0, height = 0 } = dagre.graph();
    return {
      width,
      height,
      frames: [
        ...[...this.frames.values()].map(({ key, caption }) => ({
          caption,
          isJob: false,
          box: narrowFrame(toBox(dagre.node(key)), [...this.listSolids(), ...jobFrames.map(({ box }) => box)]),
        })),
        ...jobFrames,
      ],
      nodes: graph.nodes.map((node) => ({ node, box: this.getCard(node.id).box() })),
      edges: routed.map(({ edge, pill, wires, loop }) => ({
        edge,
        pill,
        lines: loop ? [loop] : wires.map((wire) => traceWire(wire, allWires)),
      })),
    };
  }

  /** Adds a card to dagre. Its slot also holds its loops, which lie to its right. */
  private addCard(node: GraphNode, row: number): void {
    const { dagre, graph } = this;
    const key = `card${this.cards.size}`;
    const isInJobFrame = node.own && graph.hasRoles;
    const size = measureCard(node, isInJobFrame ? graph.title : (node.namespace ?? ''));
    const extra = measureLoops(this.listLoops(node.id));
    dagre.setNode(key, { ...size, width: size.width + extra });
    const frame = this.findFrame(node, row);
    if (isInJobFrame && !dagre.hasNode(WHOLE_JOB)) {
      dagre.setNode(WHOLE_JOB, { width: 0, height: 0 });
      dagre.setParent(WHOLE_JOB, frame);
    }
    dagre.setParent(key, isInJobFrame ? WHOLE_JOB : frame);
    const box = memoiseBox(() => {
      const { x, y } = toBox(dagre.node(key));
      return { ...size, x: x - extra / 2, y };
    });
    this.cards.set(node.id, { key, row, box });
  }

  /** The frame of a node. Another namespace gets one above the job and one below, rather than one that runs past it. */
  private findFrame({ namespace }: GraphNode, row: number): string | undefined {
    if (namespace === undefined) return undefined;
    const isHome = this.graph.nodes.some((node) => node.own && node.namespace === namespace);
    const id = `${isHome ? 0 : Math.sign(row)} ${namespace}`;
    const frame = this.frames.get(id) ?? { key: `frame${this.frames.size}`, caption: namespace };
    this.frames.set(id, frame);
    this.dagre.setNode(frame.key, { width: 0, height: 0 });
    return frame.key;
  }

  private addEdge(edge: GraphEdge): Pending {
    const { route } = edge;
    if ('from' in route)
      return this.addArrow(edge, this.getAnchor(route.from, route.to), this.getAnchor(route.to, route.from));
    if ('sources' in route) return this.addFan(edge, route);
    const [first = '', second] = route.members;
    if (second === undefined) return () => this.layOutLoop(edge, first);
    if (needsHub(route.members)) return this.addMesh(edge, route.members);
    return this.addArrow(edge, this.getCard(first), this.getCard(second), { isTwoWay: true });
  }

  private addArrow(edge: GraphEdge, from: Anchor, to: Anchor, { isTwoWay = false } = {}): Pending {
    const label: EdgeLabel = { ...measurePill(edge), labelpos: 'c' };
    this.pills.push(label);
    const wire = this.connect(from, to, label, isTwoWay);
    return () => ({ pill: { ...toBox(label), ...measurePill(edge) }, wires: [wire()] });
  }

  private addMesh(edge: GraphEdge, members: readonly string[]): Pending {
    const cards = members.map((id) => this.getCard(id));
    const hub = this.addHub(edge, (cards[0]?.row ?? 0) + 1);
    const spokes = cards.map((card) => this.connect(hub, card, {}, false));
    return () => ({ pill: hub.box(), wires: spokes.map((wire) => wire()) });
  }

  /** Adds a fan. Its hub lies next to the job's groups, on the side of the other end. */
  private addFan(edge: GraphEdge, { sources, targets }: Fan): Pending {
    const [from, to] = [sources.map((id) => this.getCard(id)), targets.map((id) => this.getCard(id))];
    const isDown = Math.max(...from.map(({ row }) => row)) < Math.min(...to.map(({ row }) => row));
    const [upper, lower] = (isDown ? [from, to] : [to, from]).map((cards) => cards.map(({ row }) => row));
    const isToPeers = this.graph.nodes.some(({ id, own }) => !own && (isDown ? targets : sources).includes(id));
    const hub = this.addHub(edge, isToPeers ? Math.max(...(upper ?? [])) + 0.5 : Math.min(...(lower ?? [])) - 0.5);
    const inward = from.map((card) => this.connect(card, hub, {}, false));
    const outward = to.map((card) => this.connect(hub, card, {}, false));
    const headless = (wire: () => Wire): Wire => ({ ...wire(), heads: { upper: false, lower: false } });
    return () => ({ pill: hub.box(), wires: [...inward.map(headless), ...outward.map((wire) => wire())] });
  }

  /** A pill with a slot of its own in the job's frame, at which several wires meet. */
  private addHub(edge: GraphEdge, row: number): Anchor {
    const key = `hub${this.hubs.length}`;
    const hub = { key, row, box: memoiseBox(() => toBox(this.dagre.node(key))) };
    this.hubs.push(hub);
    this.dagre.setNode(key, { ...measurePill(edge) });
    this.dagre.setParent(key, WHOLE_JOB);
    return hub;
  }

  private layOutLoop(edge: GraphEdge, id: string): ReturnType<Pending> {
    const [card, loops, size] = [this.getCard(id).box(), this.listLoops(id), measurePill(edge)];
    const right = card.x + card.width / 2 + measureLoops(loops.slice(0, loops.indexOf(edge) + 1));
    const pill = { ...size, x: right - size.width / 2, y: card.y };
    return { pill, wires: [], loop: traceLoop(card, pill) };
  }

  /** Adds an edge. Dagre gets every edge pointing down, and as long as the rows say. */
  private connect(from: Anchor, to: Anchor, label: EdgeLabel, isTwoWay: boolean): () => Wire {
    const isDown = from.row < to.row;
    const [upper, lower] = isDown ? [from, to] : [to, from];
    label.minlen = Math.max(Math.floor(lower.row - upper.row), 1);
    this.dagre.setEdge(upper.key, lower.key, label, `edge${this.dagre.edgeCount()}`);
    return () => {
      const via = findWaypoints(label.points ?? [], upper.box(), lower.box(), this.listSolids());
      const heads = { upper: isTwoWay || !isDown, lower: isTwoWay || isDown };
      return { upper: upper.box(), lower: lower.box(), via, heads };
    };
  }

  /**
   * The anchor of an end. Dagre cannot end an edge on a frame, so the whole job uses its group nearest the other end.
   */
  private getAnchor(id: string, other: string): Anchor {
    if (id !== WHOLE_JOB) return this.getCard(id);
    const own = this.graph.nodes.filter((node) => node.own).map((node) => this.getCard(node.id));
    const nearest = minBy(own, ({ row }) => Math.abs(row - this.getCard(other).row)) ?? this.getCard(other);
    return { ...nearest, box: this.jobBox };
  }

  /** The slots of all cards, hubs and pills. */
  private listSolids(): Box[] {
    return [...[...this.cards.values(), ...this.hubs].map(({ key }) => this.dagre.node(key)), ...this.pills].map(toBox);
  }

  private getCard(id: string): Anchor {
    const card = this.cards.get(id);
    if (!card) throw new Error(`An edge ends at ${id}, which is not in the graph.`);
    return card;
  }

  private listLoops(id: string): GraphEdge[] {
    return this.graph.edges.filter(({ route }) => 'members' in route && route.members.every((member) => member === id));
  }
}

function measureLoops(loops: readonly GraphEdge[]): number {
  return loops.reduce((sum, loop) => sum + BEFORE_LOOP + measurePill(loop).width, 0);
}

export function toBox({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box>): Box {
  return { x, y, width, height };
}

/** Reads a box only once, since wires know that they share a box by its identity. */
function memoiseBox(read: () => Box): () => Box {
  let box: Box | undefined;
  return () => (box ??= read());
}

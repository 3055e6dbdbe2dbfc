/** What the preview shows, as JSON. The editor's side imports this file, so it depends on nothing. */

/** A span of a file that the user edits. Lines and characters count from 0. */
export interface PreviewPlace {
  readonly path: string;
  /** The place as it is shown, such as `ray/policy.yaml:12`. */
  readonly label: string;
  readonly range: Readonly<Record<'start' | 'end', { readonly line: number; readonly character: number }>>;
}

/** The states of an edge, the most urgent first. */
export const EDGE_STATES = ['forbidden', 'blocked', 'unknown', 'open', 'allowed'] as const;
export type EdgeState = (typeof EDGE_STATES)[number];

export const STATE_NAMES: Readonly<Record<EdgeState, string>> = {
  forbidden: 'Breaks a promise',
  blocked: 'Needed, blocked',
  unknown: 'Unknown',
  open: 'Open, not needed',
  allowed: 'Needed, allowed',
};

export type Variant = 'written' | 'generated';

/** A list of cards that may not fit: the graph's own, a job's callers, and the other peers. */
export const FOLDS = ['own', 'callers', 'peers'] as const;
export type Fold = (typeof FOLDS)[number];

/** For each fold that the user has opened, the position of the first card that is drawn. */
export type OpenedFolds = Readonly<Partial<Record<Fold, number>>>;

/** A namespace, or without one all the namespaces of an environment. */
export interface Region {
  readonly environment: string;
  readonly namespace?: string;
}

/** What a graph is about: a region, or the workload in it that has the id `target`. */
export interface Topic extends Region {
  readonly target?: string;
}

/** The way to another graph. */
export interface Signpost {
  readonly title: string;
  readonly topic: Topic;
}

export interface GraphNode {
  readonly id: string;
  /** Pods are `assumed` when no file defines them, and `more` stands for all that did not fit. */
  readonly kind: 'pod' | 'pods' | 'assumed' | 'address' | 'namespace' | 'more';
  readonly title: string;
  readonly subtitle: string;
  /** The caption of the frame around the node. An address has none. */
  readonly namespace?: string;
  /** The node belongs to what the graph is about. */
  readonly own: boolean;
  readonly place?: PreviewPlace;
  readonly leadsTo?: Topic;
  /** The folds to open in order to show the next of the cards that this node stands for. */
  readonly opens?: OpenedFolds;
  /** In an overview, cards with the same arrows share a frame, whose id stands at the end of those arrows. */
  readonly frame?: string;
  /** How many of the overview's gaps lie in the node. */
  readonly gaps?: number;
}

/** In place of a node's id at one end of an arrow: every pod group of the job in focus. */
export const WHOLE_JOB = 'job';

export type Route = Arrow | FullMesh | Fan;

export interface Arrow {
  readonly from: string;
  readonly to: string;
}

/** Every member connects to every other. A mesh of one is a loop. */
export interface FullMesh {
  readonly members: readonly string[];
  /** An overview draws what most cards have as a badge on the card, such as "from anyone". */
  readonly badge?: 'from anyone' | 'to anywhere' | 'inside' | 'between them';
}

/** Every source connects to every target. */
export interface Fan {
  readonly sources: readonly string[];
  readonly targets: readonly string[];
}

export interface GraphEdge {
  readonly id: string;
  readonly route: Route;
  readonly state: EdgeState;
  /** The two ends, such as "notebook → head". */
  readonly title: string;
  /** The ports as text, such as "TCP 8265, 10001". */
  readonly ports: string;
  /**
   * How many peers the edge stands for or, in an overview, pairs of workloads. Its label shows this; the legend sums
   * it.
   */
  readonly count: number;
  /** Why the connection is needed, or forbidden. */
  readonly needs: readonly Remark[];
  /** The first few of the connections that the edge stands for. */
  readonly connections: readonly ConnectionView[];
  readonly connectionCount: number;
}

/** The label of an edge, such as "TCP 80", or "from anyone ×3". */
export function labelEdge({ route, ports, count }: GraphEdge): string {
  const badge = 'members' in route ? route.badge : undefined;
  return `${badge ?? ports}${count > 1 ? ` ×${count}` : ''}`;
}

export interface Graph {
  readonly kind: 'job' | 'overview';
  /** What the graph shows, such as "RayCluster analytics". */
  readonly title: string;
  /** The job's pod groups are named by their roles, and drawn in a frame that bears the title. */
  readonly hasRoles: boolean;
  /** The graph shows policies that are not saved. */
  readonly isProposal?: boolean;
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

export const PROPOSAL_NOTICE = 'Proposal: with generated policies that are not saved';

export interface Remark {
  readonly text: string;
  readonly place?: PreviewPlace;
}

export type ShownVerdict = 'allowed' | 'denied' | 'unknown';

export interface ConnectionView {
  readonly title: string;
  readonly sides: readonly SideView[];
  /** In an overview, the workloads at the connection's ends. */
  readonly workloads?: readonly Signpost[];
}

export interface SideView {
  readonly verdict: ShownVerdict;
  readonly summary: string;
  readonly reasons: readonly Remark[];
}

export interface Preview {
  /** The id of the resource in focus. */
  readonly target: string;
  readonly kind: string;
  readonly name: string;
  /** The resource's namespace, and its environment where there are several. */
  readonly context: string;
  /** The overviews that hold the resource, the widest first. */
  readonly trail: readonly Signpost[];
  /** What the reader must know to read the graph rightly. */
  readonly notes: readonly string[];
  readonly graph: Graph;
  readonly mermaid: string;
  /** The policies that JobNet would generate. Empty for a resource that it does not offer to protect. */
  readonly generatedYaml: string;
  readonly operatorYaml: string;
}

/** The workloads of a namespace, or the namespaces of an environment. */
export interface Overview {
  readonly region: Region;
  readonly name: string;
  /** What the region holds, and its environment where there are several. */
  readonly context: string;
  readonly trail: readonly Signpost[];
  readonly graph: Graph;
  readonly mermaid: string;
  /** The promises, the broken ones first. */
  readonly promises: readonly PromiseView[];
  readonly gaps: readonly Remark[];
}

export interface PromiseView extends Remark {
  readonly status: 'broken' | 'unproved' | 'kept';
  /** The first few of the findings about the promise. */
  readonly findings: readonly Remark[];
  readonly findingCount: number;
}

export interface RegionChoice {
  readonly region: Region;
  readonly label: string;
  readonly description: string;
  readonly atCursor: boolean;
}

export interface ExplainedConnection extends ConnectionView {
  readonly ports: string;
  readonly verdict: ShownVerdict;
  readonly needs: readonly Remark[];
}

/** An answer to one of the questions that lead to an explanation. */
export interface Choice {
  readonly value: string;
  readonly description: string;
}

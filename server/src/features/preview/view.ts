/** What the preview shows, as JSON. The editor's side imports this file, so it depends on nothing. */

/** A span of a file that the user edits. Lines and characters count from 0. */
export interface Place {
  readonly path: string;
  /** Such as `ray/policy.yaml:12`. */
  readonly label: string;
  readonly range: Readonly<Record<'start' | 'end', { readonly line: number; readonly character: number }>>;
}

/** The most urgent first. */
export const EDGE_STATES = ['blocked', 'unknown', 'open', 'allowed'] as const;
export type EdgeState = (typeof EDGE_STATES)[number];

export const STATE_NAMES: Readonly<Record<EdgeState, string>> = {
  blocked: 'Needed, blocked',
  unknown: 'Unknown',
  open: 'Open, not needed',
  allowed: 'Needed, allowed',
};

export type Variant = 'written' | 'generated';

export interface GraphNode {
  readonly id: string;
  /** Pods are `assumed` when no file defines them, and `more` stands for all that did not fit. */
  readonly kind: 'pod' | 'pods' | 'assumed' | 'address' | 'more';
  readonly title: string;
  readonly subtitle: string;
  /** The caption of the frame around it. An address has none. */
  readonly namespace?: string;
  /** It belongs to the job in focus. */
  readonly own: boolean;
  readonly place?: Place;
}

/** In place of a node's id at one end of an arrow: every pod group of the job in focus. */
export const WHOLE_JOB = 'job';

/** An arrow, or a mesh in which every member connects to every other. A mesh of one is a loop. */
export type Route = { readonly from: string; readonly to: string } | { readonly members: readonly string[] };

export interface GraphEdge {
  readonly id: string;
  readonly route: Route;
  readonly state: EdgeState;
  /** Such as "notebook → head". */
  readonly title: string;
  /** Such as "TCP 8265, 10001". */
  readonly ports: string;
  /** Why it is needed. */
  readonly needs: readonly Remark[];
  /** The first few of the connections that it stands for. */
  readonly connections: readonly ConnectionView[];
  readonly connectionCount: number;
}

export interface Graph {
  /** Such as "RayCluster analytics". */
  readonly title: string;
  /** Its pod groups are named by their roles, and drawn in a frame that bears the title. */
  readonly hasRoles: boolean;
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

export interface Remark {
  readonly text: string;
  readonly place?: Place;
}

export type Verdict = 'allowed' | 'denied' | 'unknown';

export interface ConnectionView {
  readonly title: string;
  readonly sides: readonly SideView[];
}

export interface SideView {
  readonly verdict: Verdict;
  readonly summary: string;
  readonly reasons: readonly Remark[];
}

export interface Preview {
  /** The id of the resource in focus. */
  readonly target: string;
  readonly kind: string;
  readonly name: string;
  /** Its namespace, and its environment where there are several. */
  readonly context: string;
  /** What the reader must know to read the graph rightly. */
  readonly notes: readonly string[];
  readonly graph: Graph;
  readonly mermaid: string;
  /** Empty for a resource that JobNet does not offer to protect. */
  readonly generatedYaml: string;
  readonly operatorYaml: string;
}

export interface ExplainedConnection extends ConnectionView {
  readonly ports: string;
  readonly verdict: Verdict;
  readonly needs: readonly Remark[];
}

/** An answer to one of the questions that lead to an explanation. */
export interface Choice {
  readonly value: string;
  readonly description: string;
}

/** The requests of the preview and of Explain Connection. The client imports this file: only names and types. */
import type { Position, WorkspaceEdit } from 'vscode-languageserver';
import type { Choice, OpenedFolds, Overview, Preview, Region, Variant } from '../features/preview/view';

export interface FocusParams {
  readonly cursor?: { readonly uri: string; readonly position: Position };
  /** The id of the resource in focus so far. It stays there unless the cursor points elsewhere. */
  readonly current?: string;
  /** The folds that are open in the graph of that resource. */
  readonly opened?: OpenedFolds;
}

export const PREVIEW_REQUEST = 'jobnet/preview';

export interface PreviewParams extends FocusParams {
  readonly variant: Variant;
}

/** The preview, or why there is none. */
export type PreviewResult = Preview | 'indexing' | 'empty';

export const OVERVIEW_REQUEST = 'jobnet/overview';

/** Which overview to show. Without an environment, the cursor decides. */
export type OverviewParams = Omit<FocusParams, 'current'> & Partial<Region>;

export type OverviewResult = Overview | 'indexing' | 'empty';

/** Takes `FocusParams`, and gives a `RegionChoice` for each overview. */
export const REGIONS_REQUEST = 'jobnet/regions';

/** The last preview or explanation may be out of date. It is sent once, and again only after another request. */
export const OUTDATED_NOTIFICATION = 'jobnet/outdated';

/** Proves the fixes for an edge of the graph as written. */
export const EDGE_FIXES_REQUEST = 'jobnet/edgeFixes';

export interface EdgeFixesParams {
  readonly target: string;
  readonly edge: string;
  readonly opened?: OpenedFolds;
}

export interface EdgeFix {
  readonly title: string;
  readonly edit: WorkspaceEdit;
}

/** Gives the choices for the first of `from`, `to` and `port` that is missing. */
export const CHOICES_REQUEST = 'jobnet/connectionChoices';

export type ChoicesParams = Partial<ExplainParams>;

export interface ChoicesResult {
  /** The id of the resource in focus, which keeps later requests in its environment. */
  readonly current?: string;
  readonly choices: readonly Choice[];
}

/** Gives an `ExplainedConnection`. */
export const EXPLAIN_REQUEST = 'jobnet/explainConnection';

export interface ExplainParams extends FocusParams {
  readonly from: string;
  readonly to: string;
  readonly port: string;
}

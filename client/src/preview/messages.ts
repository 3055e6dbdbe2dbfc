/** What the extension and its webview say to each other. */
import * as z from 'zod/mini';
import type { Review } from '../../../server/src/features/generation/view';
import type { ExplainedConnection, Place, Preview, Variant } from '../../../server/src/features/preview/view';

/** Everything that a panel shows. Each one replaces the last. */
export type Screen =
  | { readonly kind: 'notice'; readonly text: string }
  | { readonly kind: 'explanation'; readonly connection: ExplainedConnection }
  | PreviewScreen
  | ReviewScreen;

export interface ReviewScreen {
  readonly kind: 'review';
  readonly review: Review;
  /** Apply found that the change was no longer the one shown, so it shows this one and asks again. */
  readonly isAskingAgain?: boolean;
}

export interface PreviewScreen {
  readonly kind: 'preview';
  readonly preview: Preview;
  readonly variant: Variant;
  /** The titles of the fixes that were proved for an edge. */
  readonly fixes?: { readonly edge: string; readonly titles: readonly string[] };
}

const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.enum(['pick', 'save', 'exportSvg', 'exportMermaid']) }),
  z.object({ type: z.enum(['apply', 'discard']) }),
  z.object({ type: z.literal('variant'), variant: z.enum(['written', 'generated']) }),
  z.object({ type: z.literal('reveal'), path: z.string(), label: z.string() }),
  z.object({ type: z.literal('findFixes'), edge: z.string() }),
  z.object({ type: z.literal('applyFix'), edge: z.string(), title: z.string() }),
]);

export type Action = z.infer<typeof action>;

/** A webview shows text from manifests, so nothing that it sends is taken on trust. */
export function parseAction(message: unknown): Action | undefined {
  return action.safeParse(message).data;
}

/** The place that a webview asks for, if the screen really offers it. */
export function offeredPlace(screen: Screen, { path, label }: Pick<Place, 'path' | 'label'>): Place | undefined {
  if (screen.kind === 'notice' || screen.kind === 'review') return undefined;
  const { nodes, edges } =
    screen.kind === 'preview'
      ? screen.preview.graph
      : { nodes: [], edges: [{ needs: screen.connection.needs, connections: [screen.connection] }] };
  const sides = edges.flatMap(({ connections }) => connections.flatMap((connection) => connection.sides));
  const placed = [...nodes, ...edges.flatMap(({ needs }) => needs), ...sides.flatMap(({ reasons }) => reasons)];
  return placed.find(({ place }) => place?.path === path && place.label === label)?.place;
}

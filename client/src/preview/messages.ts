/** What the extension and its webview say to each other. */
import * as z from 'zod/mini';
import type { Review } from '../../../server/src/features/generation/view';
import {
  FOLDS,
  type ExplainedConnection,
  type Graph,
  type Overview,
  type Preview,
  type PreviewPlace,
  type Remark,
  type Variant,
} from '../../../server/src/features/preview/view';

/** Everything that a panel shows. Each screen replaces the last. */
export type Screen =
  | { readonly kind: 'notice'; readonly text: string }
  | { readonly kind: 'explanation'; readonly connection: ExplainedConnection }
  | GraphScreen
  | ReviewScreen;

export interface ReviewScreen {
  readonly kind: 'review';
  readonly review: Review;
  /** Apply found that the change was no longer the one shown, so it shows this one and asks again. */
  readonly isAskingAgain?: boolean;
}

export type GraphScreen = PreviewScreen | OverviewScreen;

export interface OverviewScreen {
  readonly kind: 'overview';
  readonly overview: Overview;
  readonly hasOpenedFolds?: boolean;
}

export interface PreviewScreen {
  readonly kind: 'preview';
  readonly hasOpenedFolds?: boolean;
  readonly preview: Preview;
  readonly variant: Variant;
  /** The titles of the fixes that were proved for an edge. */
  readonly fixes?: { readonly edge: string; readonly titles: readonly string[] };
}

const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.enum(['pick', 'save', 'exportSvg', 'exportMermaid', 'closeFolds']) }),
  z.object({ type: z.literal('openFold'), opens: z.partialRecord(z.enum(FOLDS), z.int().check(z.nonnegative())) }),
  z.object({
    type: z.literal('go'),
    topic: z.object({ environment: z.string(), namespace: z.optional(z.string()), target: z.optional(z.string()) }),
  }),
  z.object({ type: z.enum(['apply', 'discard']) }),
  z.object({ type: z.literal('variant'), variant: z.enum(['written', 'generated']) }),
  z.object({ type: z.literal('reveal'), path: z.string(), label: z.string() }),
  z.object({ type: z.literal('findFixes'), edge: z.string() }),
  z.object({ type: z.literal('applyFix'), edge: z.string(), title: z.string() }),
]);

export type PageAction = z.infer<typeof action>;

/** Validates a message. A webview shows text from manifests, so nothing that it sends is taken on trust. */
export function parseAction(message: unknown): PageAction | undefined {
  return action.safeParse(message).data;
}

/** The place that a webview asks for, if the screen really offers it. */
export function findOfferedPlace(
  screen: Screen,
  { path, label }: Pick<PreviewPlace, 'path' | 'label'>,
): PreviewPlace | undefined {
  return listPlacedItems(screen).find(({ place }) => place?.path === path && place.label === label)?.place;
}

export function isGraphScreen(screen: Screen): screen is GraphScreen {
  return screen.kind === 'preview' || screen.kind === 'overview';
}

export function getContent(screen: GraphScreen): Preview | Overview {
  return screen.kind === 'preview' ? screen.preview : screen.overview;
}

function listPlacedItems(screen: Screen): Pick<Remark, 'place'>[] {
  switch (screen.kind) {
    case 'explanation':
      return [...screen.connection.needs, ...screen.connection.sides.flatMap(({ reasons }) => reasons)];
    case 'preview':
      return listPlacedItemsIn(screen.preview.graph);
    case 'overview': {
      const { graph, promises, gaps } = screen.overview;
      return [...listPlacedItemsIn(graph), ...promises, ...promises.flatMap(({ findings }) => findings), ...gaps];
    }
    default:
      return [];
  }
}

function listPlacedItemsIn({ nodes, edges }: Graph): Pick<Remark, 'place'>[] {
  const sides = edges.flatMap(({ connections }) => connections.flatMap((connection) => connection.sides));
  return [...nodes, ...edges.flatMap(({ needs }) => needs), ...sides.flatMap(({ reasons }) => reasons)];
}

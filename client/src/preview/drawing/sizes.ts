import { labelEdge, type GraphEdge, type GraphNode } from '../../../../server/src/features/preview/view';
import type { Size } from './geometry';
import { FONT_SIZE, shortened, textWidth } from './text';

export const CARD = { height: 42, leastWidth: 120, padding: 52, bold: 1.12 };
const PILL = { height: 22, padding: 34 };

/** A frame is only as wide as its contents, so a card also makes room for the caption above it. */
export function cardSize(node: GraphNode, caption: string): Size {
  const { title, subtitle, own } = node;
  const width = Math.max(
    CARD.leastWidth,
    textWidth(shortened(title), FONT_SIZE.title * (own ? CARD.bold : 1)) + CARD.padding,
    textWidth(shortened(subtitle), FONT_SIZE.small) + CARD.padding,
    textWidth(shortened(caption), FONT_SIZE.small),
  );
  return { width: width + stackDepth(node), height: CARD.height + stackDepth(node) };
}

/** A card for several things has a second one behind it. */
export function stackDepth({ kind }: GraphNode): number {
  return kind === 'pods' || kind === 'more' ? 4 : 0;
}

export function pillSize(edge: GraphEdge): Size {
  return { width: textWidth(shortened(labelEdge(edge)), FONT_SIZE.small) + PILL.padding, height: PILL.height };
}

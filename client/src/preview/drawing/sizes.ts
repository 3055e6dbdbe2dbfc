import { labelEdge, type GraphEdge, type GraphNode } from '../../../../server/src/features/preview/view';
import type { Size } from './geometry';
import { FONT_SIZE, shortenText, measureText } from './text';

export const CARD = { height: 42, leastWidth: 120, padding: 52, bold: 1.12 };
const PILL = { height: 22, padding: 34 };

/** The size of a card. A frame is only as wide as its contents, so a card also makes room for the caption above it. */
export function measureCard(node: GraphNode, caption: string): Size {
  const { title, subtitle, own } = node;
  const width = Math.max(
    CARD.leastWidth,
    measureText(shortenText(title), FONT_SIZE.title * (own ? CARD.bold : 1)) + CARD.padding,
    measureText(shortenText(subtitle), FONT_SIZE.small) + CARD.padding,
    measureText(shortenText(caption), FONT_SIZE.small),
  );
  return { width: width + getStackDepth(node), height: CARD.height + getStackDepth(node) };
}

/** The offset of the second card that is drawn behind one that stands for several things. */
export function getStackDepth({ kind }: GraphNode): number {
  return kind === 'pods' || kind === 'more' ? 4 : 0;
}

export function measurePill(edge: GraphEdge): Size {
  return { width: measureText(shortenText(labelEdge(edge)), FONT_SIZE.small) + PILL.padding, height: PILL.height };
}

import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import { code, joinParagraphs, md, type Markdown } from '../markdown';
import type { CursorPlace } from '../view';
import { findPodsHover, findSelectorHover } from './labels';
import { findPortHover } from './port';
import { findRuleHover } from './rule';
import { findWebhookHover } from './webhook';

/** The first provider that answers wins, so those for narrower places come first. */
const PROVIDERS: readonly ((place: CursorPlace) => Markdown | undefined)[] = [
  findSelectorHover,
  findPortHover,
  findRuleHover,
  findWebhookHover,
  findPodsHover,
];

export function findHover(place: CursorPlace): Markdown | undefined {
  const { name } = place.environment;
  for (const provider of PROVIDERS) {
    const text = provider(place);
    if (text) return joinParagraphs(text, name !== LOOSE_ENVIRONMENT && md`In environment ${code(name)}.`);
  }
  return undefined;
}

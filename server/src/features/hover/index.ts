import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import { code, joinParagraphs, md, type Markdown } from '../markdown';
import type { CursorPlace } from '../view';
import { hoverPods, hoverSelector } from './labels';
import { hoverPort } from './port';
import { hoverRule } from './rule';
import { hoverWebhook } from './webhook';

/** The first provider that answers wins, so those for narrower places come first. */
const PROVIDERS: readonly ((place: CursorPlace) => Markdown | undefined)[] = [
  hoverSelector,
  hoverPort,
  hoverRule,
  hoverWebhook,
  hoverPods,
];

export function hoverAt(place: CursorPlace): Markdown | undefined {
  const { name } = place.environment;
  for (const provider of PROVIDERS) {
    const text = provider(place);
    if (text) return joinParagraphs(text, name !== LOOSE_ENVIRONMENT && md`In environment ${code(name)}.`);
  }
  return undefined;
}

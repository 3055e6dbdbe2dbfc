import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import { code, md, paragraphs, type Markdown } from '../markdown';
import type { Place } from '../view';
import { podsHover } from './pods';
import { portHover } from './port';
import { ruleHover } from './rule';
import { selectorHover } from './selector';
import { webhookHover } from './webhook';

/** The first that answers wins, so the narrower places come first. */
const PROVIDERS: readonly ((place: Place) => Markdown | undefined)[] = [
  selectorHover,
  portHover,
  ruleHover,
  webhookHover,
  podsHover,
];

export function hoverAt(place: Place): Markdown | undefined {
  const { name } = place.environment;
  for (const provider of PROVIDERS) {
    const text = provider(place);
    if (text) return paragraphs(text, name !== LOOSE_ENVIRONMENT && md`In environment ${code(name)}.`);
  }
  return undefined;
}

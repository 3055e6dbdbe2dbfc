const STEPS: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Where an arrow key, Home or End leads within the graph or the tabs. */
export function neighbour(from: Element, key: string): HTMLElement | SVGElement | undefined {
  const stops = [...(from.closest('.graph, [role=tablist]')?.querySelectorAll<HTMLElement>('[tabindex]') ?? [])];
  if (key === 'Home') return stops[0];
  if (key === 'End') return stops.at(-1);
  const step = STEPS[key];
  return step === undefined ? undefined : stops.at((stops.findIndex((stop) => stop === from) + step) % stops.length);
}

import type { Markup } from '../src/preview/drawing/markup';

const SVG = 'http://www.w3.org/2000/svg';

/** Replaces the page. Elements with a `data-key` keep their focus and scroll position from one page to the next. */
export function renderMarkup(markup: Markup): void {
  const focused = findKey(document.activeElement);
  const scrolled = new Map(
    listKeyedElements().map((each) => [findKey(each), { top: each.scrollTop, left: each.scrollLeft }]),
  );
  document.body.replaceChildren(toElement(markup, false));
  for (const each of listKeyedElements()) each.scrollTo(scrolled.get(findKey(each)));
  if (focused !== undefined && document.hasFocus()) focusKey(focused, { preventScroll: true });
}

export function focusKey(key: string, options?: FocusOptions): void {
  listKeyedElements()
    .find((each) => findKey(each) === key)
    ?.focus(options);
}

function listKeyedElements(): (HTMLElement | SVGElement)[] {
  return [...document.querySelectorAll<HTMLElement | SVGElement>('[data-key]')];
}

function findKey(element: Element | null): string | undefined {
  return element?.getAttribute('data-key') ?? undefined;
}

function toElement({ tag, attributes, children }: Markup, isInSvg: boolean): Element {
  const isSvg = isInSvg || tag === 'svg';
  const created = isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    // The content security policy forbids a `style` attribute, and allows the same through the object model.
    if (name === 'style') created.style.cssText = String(value);
    else created.setAttribute(name, String(value));
  }
  created.append(...children.map((child) => (typeof child === 'string' ? child : toElement(child, isSvg))));
  return created;
}

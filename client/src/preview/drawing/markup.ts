/** An element as data, so that the panel and the exported file show one drawing. A string is always text. */
export interface Markup {
  readonly tag: string;
  readonly attributes: Attributes;
  readonly children: readonly (Markup | string)[];
}

export type Attributes = Readonly<Record<string, string | number | undefined>>;

export type Child = Markup | string | false | undefined;

export function element(tag: string, attributes: Attributes = {}, ...children: readonly Child[]): Markup {
  return { tag, attributes, children: children.filter((child) => child !== false && child !== undefined) };
}

export function toXml({ tag, attributes, children }: Markup): string {
  const written = Object.entries(attributes).map(([name, value]) =>
    value === undefined ? '' : ` ${name}="${escapeXml(String(value))}"`,
  );
  const content = children.map((child) => (typeof child === 'string' ? escapeXml(child) : toXml(child)));
  return `<${tag}${written.join('')}>${content.join('')}</${tag}>`;
}

/** Escapes text for XML, which has no way to write most control characters, or half of a surrogate pair. */
function escapeXml(text: string): string {
  return text.replace(/\p{C}/gu, ' ').replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

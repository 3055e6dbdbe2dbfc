import { element, type Child, type Markup } from '../src/preview/drawing/markup';

/** A line of the block YAML that JobNet prints: a comment, or a key and its value. */
const LINE = /^(\s*(?:- )?)(?:(#.*)|([^\s"'[{][^\s]*)(:)(?= |$))?(.*)$/;

export function renderYaml(text: string, name: string): Markup {
  const attributes = { tabindex: 0, role: 'region', 'aria-label': name, 'data-key': name };
  return element('pre', attributes, ...text.trimEnd().split('\n').flatMap(highlightLine));
}

export function highlightLine(line: string): Child[] {
  const [, indent, comment, key, colon, rest = line] = LINE.exec(line) ?? [];
  return [
    indent,
    comment !== undefined && element('span', { class: 'comment' }, comment),
    key !== undefined && element('span', { class: 'key' }, key),
    colon,
    `${rest}\n`,
  ];
}

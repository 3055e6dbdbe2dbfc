/** The lines of a Go template, as far as they tell which text in the output each one wrote. */

/** One branch of an `if` or `with`, or the body of a `range` or `define`. */
export interface TemplateBlock {
  readonly parent: TemplateBlock | undefined;
  /** The block's text may be written many times, or somewhere else. */
  readonly repeats: boolean;
  /** All the branches of the block's `if`, itself included. */
  readonly branches: TemplateBlock[];
}

export interface TemplateLine {
  readonly start: number;
  /** The line without its line end and trailing spaces. */
  readonly text: string;
  /**
   * What the line writes:
   * - `literal`: no action, so it is written as it stands
   * - `mixed`: text and then an action, as in `port: {{ .Values.port }}`
   * - `computed`: it starts with an action that writes something
   * - `silent`: blank, or only comments and control actions
   */
  readonly kind: 'literal' | 'mixed' | 'computed' | 'silent';
  /** The text before the first action and after the last, as the output has it. */
  readonly prefix: string;
  readonly suffix: string;
  /** The block that is open where the line starts, and where it ends. Undefined at the top level. */
  readonly block: TemplateBlock | undefined;
  readonly blockAfter: TemplateBlock | undefined;
  /** A new line can be added after this one without landing inside an action or losing its indentation. */
  readonly endsCleanly: boolean;
}

interface TemplateAction {
  readonly start: number;
  readonly end: number;
  readonly writes: boolean;
  readonly blockAfter: TemplateBlock | undefined;
}

export function parseTemplateLines(text: string): TemplateLine[] {
  const actions = listActionsIn(text);
  const lines: TemplateLine[] = [];
  let [start, next] = [0, 0];
  for (const whole of text.split('\n')) {
    const line = whole.trimEnd();
    while ((actions[next]?.end ?? Infinity) <= start) next += 1;
    let past = next;
    while ((actions[past]?.start ?? Infinity) <= start + line.length) past += 1;
    lines.push(describeLine(line, start, actions.slice(next, past), actions[next - 1]?.blockAfter));
    start += whole.length + 1;
  }
  return lines;
}

/** Whether a template line could have written a line of output. */
export function couldWrite({ kind, text, prefix, suffix }: TemplateLine, output: string): boolean {
  if (kind !== 'mixed') return kind === 'literal' && text === output;
  return output.length < prefix.length + suffix.length
    ? output === (prefix + suffix).trimEnd()
    : output.startsWith(prefix) && output.endsWith(suffix);
}

export function listEnclosingBlocks(block: TemplateBlock | undefined): TemplateBlock[] {
  const blocks: TemplateBlock[] = [];
  for (let each = block; each; each = each.parent) blocks.push(each);
  return blocks;
}

/** The indentation of a line. A list may be in the column of its key, so a dash counts as half a column deeper. */
export function measureDepth(line: string): number {
  const column = line.search(/\S/);
  return line[column] === '-' ? column + 0.5 : column;
}

function describeLine(
  text: string,
  start: number,
  actions: readonly TemplateAction[],
  block: TemplateBlock | undefined,
): TemplateLine {
  const [first, last] = [actions[0], actions.at(-1)];
  if (!first || !last) {
    const kind = text === '' ? 'silent' : 'literal';
    return { start, text, kind, prefix: text, suffix: '', block, blockAfter: block, endsCleanly: true };
  }
  const [before, after] = [text.slice(0, Math.max(first.start - start, 0)), text.slice(last.end - start)];
  const prefix = text.startsWith('{{-', before.length) ? before.trimEnd() : before;
  const trimsAfter = text.endsWith('-}}', text.length - after.length);
  const hasTextBetween = actions.some(({ end }, at) =>
    text.slice(end - start, (actions[at + 1]?.start ?? Infinity) - start).trim(),
  );
  const writes = hasTextBetween || actions.some((action) => action.writes);
  return {
    start,
    text,
    kind: prefix.trim() ? 'mixed' : writes ? 'computed' : 'silent',
    prefix,
    suffix: trimsAfter ? after.trimStart() : after,
    block,
    blockAfter: last.blockAfter,
    endsCleanly: last.end <= start + text.length && (after !== '' || !trimsAfter),
  };
}

function listActionsIn(text: string): TemplateAction[] {
  const actions: TemplateAction[] = [];
  let block: TemplateBlock | undefined;
  for (let start = text.indexOf('{{'); start !== -1;) {
    const end = getActionEnd(text, start);
    const body = text.slice(start + 2, end).replace(/^-?\s*/, '');
    const keyword = /^(if|with|range|define|block|else|end|break|continue)\b/.exec(body)?.[1];
    block = findBlockAfter(keyword, block);
    actions.push({ start, end, writes: !keyword && !/^(\/\*|\$\w*\s*:?=)/.test(body), blockAfter: block });
    start = text.indexOf('{{', end);
  }
  return actions;
}

/** The offset after the `}}` that ends an action. Braces inside a string or a comment do not end it. */
export function getActionEnd(text: string, start: number): number {
  const token = /\}\}|\/\*[^]*?(?:\*\/|$)|`[^`]*`|"(?:[^"\\\n]|\\.)*"/g;
  token.lastIndex = start;
  for (let found = token.exec(text); found; found = token.exec(text)) if (found[0] === '}}') return token.lastIndex;
  return text.length;
}

function findBlockAfter(keyword: string | undefined, current: TemplateBlock | undefined): TemplateBlock | undefined {
  if (keyword === undefined || keyword === 'break' || keyword === 'continue') return current;
  if (keyword === 'end') return current?.parent;
  const block: TemplateBlock =
    keyword === 'else' && current
      ? { ...current }
      : { parent: current, repeats: keyword !== 'if' && keyword !== 'with', branches: [] };
  block.branches.push(block);
  return block;
}

/**
 * Hides template expressions, placeholders of scripts and encrypted values from the YAML parser, and brings them back
 * as placeholders.
 */
import type { Step } from './field';
import { LimitExceeded, LIMITS } from './limits';
import { makePlaceholder } from './placeholders';
import { findScriptPlaceholders, type Mark } from './script-placeholders';
import { ENCRYPTED_VALUE, isCiphertext, nameCiphertext } from './sops';

const EXPRESSION = new RegExp(
  [
    String.raw`\{\{-? ?/\*(?:(?!/\*|\*/)[^]){0,5000}\*/ ?-?\}\}`,
    String.raw`\$?\{\{(?:(?!\{\{|\}\}|\n *[\w./-]+:\s)[^]){0,5000}\}\}`,
    String.raw`(?<=\s)\{\{-? .*`,
    String.raw`\{%[-+]?\s(?:(?!\{%|%\})[^]){0,5000}%\}`,
    String.raw`\{#-?\s(?:(?!\{#|#\})[^]){0,5000}#\}`,
    String.raw`\$\{[A-Za-z_][^{}\n"'\\]{0,200}\}`,
    String.raw`\$[A-Z_][A-Z\d_]*\b`,
    ENCRYPTED_VALUE,
  ].join('|'),
  'g',
);
const SILENT = /^(\{#|\{\{-? ?\/\*|\{\{-?\s*\$\w+\s*:?=|\{%[-+]?\s+set\s+\w+\s*=)/;
const CONTROL = /^(\{%|\{\{-?\s*(if|else|end|range|with|define|block)\b)/;

/** The characters that mask an expression. They are private-use, and so ordinary text in every kind of scalar. */
const [HEAD, FILL] = ['\uE000', '\uE001'];
const MASK = /\uE000\uE001*/g;

/** Keys whose maps and lists decide what an object selects or allows. */
const COLLECTIONS = new Set(
  `metadata labels spec template jobTemplate containers initContainers ports selector podSelector namespaceSelector
  objectSelector matchLabels matchExpressions values policyTypes ingress egress from to ipBlock except webhooks
  clientConfig rules matchConditions items headGroupSpec workerGroupSpecs rayClusterSpec rayClusterConfig
  rayStartParams tasks replicatedJobs`.split(/\s+/),
);
const LISTS_OF_TEXT = new Set<Step | undefined>(['values', 'policyTypes', 'except']);
const FREE_FORM = new Set<Step>(['labels', 'matchLabels', 'annotations', 'data', 'stringData', 'rayStartParams']);
const COMMANDS = new Set<Step | undefined>(['command', 'args', 'entrypoint']);

interface TemplateSpan {
  readonly text: string;
  /** The expression shares its line with nothing but other expressions. */
  readonly standsAlone: boolean;
  /** No template engine defines this form, so among other words it is only text. */
  readonly isInformal: boolean;
}

export interface ScalarPlace {
  readonly start: number;
  readonly end: number;
  readonly style: 'plain' | 'quoted' | 'block';
  readonly path: readonly Step[];
}

export class Template {
  /** An expression may add or remove whole fields. */
  hidesShape = false;
  private readonly expressions = new Map<number, TemplateSpan>();
  /** The offsets of expressions that a plain manifest could hold too, for a shell or another program to expand. */
  private readonly incidental = new Set<number>();

  /** @param masked Has the length of the original, so that every offset holds. */
  private constructor(
    original: string,
    readonly masked: string,
    informal: ReadonlySet<number>,
  ) {
    for (const { 0: line, index: lineStart } of this.masked.matchAll(/[^\n]+/g)) {
      if (!line.includes(HEAD)) continue;
      const [alone, comment] = [!/[^\s\uE000\uE001]/.test(line), line.search(/(^|\s)#/)];
      for (const { 0: filler, index } of line.matchAll(MASK)) {
        const at = lineStart + index;
        const [text, isInformal] = [original.slice(at, at + filler.length), informal.has(at)];
        this.expressions.set(at, { text, standsAlone: alone, isInformal });
        // A word in place of a value cannot be why the masked text does not parse.
        const isOneValue = (isInformal && !alone) || isCiphertext(text);
        if (isOneValue || (comment !== -1 && comment < index)) this.incidental.add(at);
      }
    }
  }

  /** Masks the expressions of a text. Undefined if it has none. */
  static of(text: string): Template | undefined {
    const formal = /\{[{%#]|\$[{A-Z_]|ENC\[/.test(text) ? maskTemplates(text) : text;
    const marks = [...findScriptPlaceholders(formal)];
    if (formal === text && marks.length === 0) return undefined;
    return new Template(text, maskMarks(formal, marks), new Set(marks.map(({ start }) => start)));
  }

  /** Whether a program must fill in this text before it is YAML. Valid only once all scalars are restored. */
  get needsRendering(): boolean {
    return this.expressions.size > this.incidental.size;
  }

  /** The masked text with the lines that hold only expressions blanked, which is the best guess at its structure. */
  get skeleton(): string {
    return this.masked.replace(/[^\n]+/g, (line) => (/[^\s\uE000\uE001]/.test(line) ? line : line.replace(/\S/g, ' ')));
  }

  /** The value of a scalar that was parsed from the masked text. */
  restore(value: string, place: ScalarPlace): string {
    if (!isMasked(value)) return value;
    const { start, end, style, path } = place;
    const key = path.findLast((step) => typeof step === 'string');
    const isScript = style === 'block' || (COMMANDS.has(key) && /\s/.test(value));
    const isPayload = isScript || (style === 'quoted' && path.at(-2) === 'annotations');
    const found: TemplateSpan[] = [];
    // The header of a block scalar can hold a comment.
    const first = style === 'block' ? this.masked.indexOf('\n', start) : start;
    for (const { index } of this.masked.slice(first, end).matchAll(MASK)) {
      const expression = this.expressions.get(first + index);
      if (!expression) continue;
      found.push(expression);
      const isData = isPayload && (style !== 'plain' || isVariable(expression));
      if (isData || (key === 'value' && isVariable(expression))) this.incidental.add(first + index);
    }
    const isProse = style === 'block' || /\s/.test(value);
    if (style === 'plain' && found.some((expression) => expression.standsAlone && !(expression.isInformal && isProse)))
      this.hidesShape = true;
    if (value.startsWith(HEAD) && style === 'plain' && holdsCollection(path)) this.hidesShape = true;
    let next = 0;
    const restored = value.replace(MASK, (filler) => {
      const expression = found[next++];
      if (!expression) return filler;
      const isText = expression.isInformal ? isProse : isScript && isVariable(expression);
      return isText ? expression.text : makePlaceholder(getName(expression));
    });
    // Text between control expressions may be left out or repeated, so nothing from the first one on is certain.
    const control = style === 'block' ? undefined : found.find(({ text }) => CONTROL.test(text));
    const certain = control ? restored.indexOf(makePlaceholder(getName(control))) : restored.length;
    return control ? restored.slice(0, certain) + makePlaceholder(restored.slice(certain)) : restored;
  }
}

export function isMasked(text: string): boolean {
  return text.includes(HEAD);
}

function maskTemplates(original: string): string {
  let [masked, count] = ['', 0];
  for (const { 0: text, index } of original.matchAll(EXPRESSION)) {
    count += 1;
    if (count > LIMITS.expressions) {
      throw new LimitExceeded(`a document has more than ${LIMITS.expressions} template expressions`);
    }
    const isSilent = SILENT.test(text) && standsAlone(original, index, index + text.length);
    masked += original.slice(masked.length, index);
    masked += isSilent ? text.replace(/[^\r\n]/g, ' ') : HEAD.padEnd(text.length, FILL);
  }
  return masked + original.slice(masked.length);
}

function maskMarks(text: string, marks: readonly Mark[]): string {
  let masked = '';
  for (const { start, end } of marks) masked += text.slice(masked.length, start) + HEAD.padEnd(end - start, FILL);
  return masked + text.slice(masked.length);
}

function standsAlone(text: string, start: number, end: number): boolean {
  const [before, after] = [text.slice(Math.max(start - 200, 0), start), text.slice(end, end + 200)];
  return before.slice(before.lastIndexOf('\n') + 1).trim() === '' && /^[ \t]*(\r?\n|$)/.test(after);
}

function isVariable({ text }: TemplateSpan): boolean {
  return text.startsWith('$') && !text.startsWith('${{');
}

/** The name of an expression's placeholder. Spellings are normalised, as equal placeholders stand for equal values. */
function getName(expression: TemplateSpan): string {
  const { text, isInformal } = expression;
  if (isInformal) return text;
  if (isCiphertext(text)) return nameCiphertext(text);
  if (isVariable(expression)) return text.startsWith('${') ? text : `\${${text.slice(1)}}`;
  const single = text.replace(/\s+/g, ' ');
  return single.replace(/^\{\{-? ?/, '{{ ').replace(/( ?\| ?quote)? ?-?\}\}$/, ' }}');
}

export function holdsCollection(path: readonly Step[]): boolean {
  const [owner, last] = [path.at(-2), path.at(-1)];
  // The ports of a rule's source or destination are numbers and names, not maps.
  if (typeof last === 'number' && owner === 'ports' && /^(source|destination)$/.test(String(path.at(-3)))) return false;
  if (typeof last === 'number') return typeof owner === 'string' && COLLECTIONS.has(owner) && !LISTS_OF_TEXT.has(owner);
  return last !== undefined && COLLECTIONS.has(last) && (owner === undefined || !FREE_FORM.has(owner));
}

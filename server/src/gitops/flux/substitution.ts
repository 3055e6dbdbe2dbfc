/** Flux prints each object, replaces the variables in that text, and parses it again. This does the same to nodes. */
import { getText, listDocumentSpans } from '../../manifests/documents';
import { Field, type Step } from '../../manifests/field';
import { LIMITS, runWithinLimits } from '../../manifests/limits';
import { deriveNode, toJson, type Entry, type Json, type Node, type ScalarNode } from '../../manifests/nodes';
import { parseSpan, type Document } from '../../manifests/parse';
import { isLiteral, makePlaceholder } from '../../manifests/placeholders';
import { resolvePlain } from '../../manifests/scalars';
import type { Span } from '../../manifests/source-file';
import { holdsCollection } from '../../manifests/templates';
import { BuildError } from '../../rendering/failure';
import type { BuiltObject } from '../../rendering/kustomize/build';
import { findTextAt, mapItems } from '../../rendering/tree';
import { stepThrough, type Steps } from '../../util/steps';
import { evaluateSubstitution, isCopy, parseExpressions } from './envsubst';
import type { FluxVariables } from './variables';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';
/** An expression that the YAML reader has turned into a placeholder, as it does with most. */
const MASKED = /‹(\$\{[^›]*\})›/g;
/** A text that Flux prints in quotes or as a block, so that it stays a string whatever is substituted into it. */
const KEEPS_QUOTES = /^[\s!"#%&'*,>@[\]`{|}]|^[-?:]\s|:\s|\s#|[\s:]$|\n/;
/**
 * Text that may hide fields even after substitution: a line that is only an expression, or another engine's template.
 */
const HIDES_FIELDS = /^\s*(\$\{.*\}\s*$|\{[{%])|[:-] +\{\{/m;

export function* substituteVariables(objects: readonly BuiltObject[], variables: FluxVariables): Steps<BuiltObject[]> {
  const substitution = new Substitution(variables);
  const exempt = new Set(objects.filter(({ root }) => isExempt(root)));
  yield* stepThrough(objects, (object) => exempt.has(object) || substitution.noteUses(object.root));
  const results: BuiltObject[] = [];
  yield* stepThrough(objects, (object) => {
    const root = exempt.has(object) ? object.root : substitution.apply(object.root);
    results.push({ root, incomplete: object.incomplete && (root === object.root || !isNowWhole(root)) });
  });
  return results;
}

class Substitution {
  /** For each variable, the fields that it fills, each as the kind of its object and its last key. */
  private readonly roles = new Map<string, Set<string>>();
  private spent = 0;

  constructor(private readonly variables: FluxVariables) {}

  noteUses(root: Node): void {
    const kind = findTextAt(root, 'kind') ?? '';
    const note = (text: string, role: string): void => {
      if (!text.includes('${')) return;
      for (const [, name = ''] of text.matchAll(/\$\{#?(\w+)/g))
        this.roles.set(name, (this.roles.get(name) ?? new Set()).add(`${kind} ${role}`));
    };
    const visit = (node: Node, key: string): void => {
      if (node.kind === 'scalar') return note(typeof node.value === 'string' ? node.value : '', key);
      if (node.kind === 'list') for (const item of node.items) visit(item, key);
      else
        for (const entry of node.entries) {
          note(entry.key, '');
          visit(entry.value, entry.key);
        }
    };
    visit(root, '');
  }

  /**
   * @param isName The node is an object's name, whose span must stay, since findings about the object are shown there.
   */
  apply(node: Node, parentKey = '', isName = false): Node {
    if (node.kind === 'scalar') return this.applyToScalar(node, isName);
    if (node.kind === 'list') return mapItems(node, (item) => this.apply(item));
    const entries = node.entries.map((entry): Entry => {
      const key = this.expand(entry.key, entry);
      const value = this.apply(entry.value, key, parentKey === 'metadata' && key === 'name');
      return key === entry.key && value === entry.value ? entry : { ...entry, key, value };
    });
    if (entries.every((entry, at) => entry === node.entries[at])) return node;
    return { ...node, entries: [...new Map(entries.map((entry) => [entry.key, entry])).values()] };
  }

  private applyToScalar(node: ScalarNode, isName: boolean): Node {
    if (typeof node.value !== 'string') return node;
    const text = this.expand(node.value, node);
    if (text === node.value) return node;
    const value = KEEPS_QUOTES.test(node.value) ? text : parseUnquoted(text);
    const [only, more] = parseExpressions(node.value.replace(MASKED, '$1'));
    // Only a lone variable stays editable: writing over anything else would lose what the text was made from.
    if (typeof only !== 'object' || more || !isCopy(only) || typeof value === 'object' || !isLiteral(text))
      return deriveNode(value, node.alias ?? node);
    const definition = this.variables(only.name)?.definition;
    // A variable that also fills other fields cannot be changed for the sake of one.
    const isAtDefinition = definition?.value && !isName && this.roles.get(only.name)?.size === 1;
    return isAtDefinition ? { ...definition, value, isVariable: true } : { ...node, value };
  }

  private expand(value: string, at: Span): string {
    if (!value.includes('$')) return value;
    const masked = new Set<string>();
    const written = value.replace(MASKED, (whole, expression: string) => {
      // The YAML reader spells `$VAR` as `${VAR}` too. Flux leaves `$VAR` alone, so hide its `${` meanwhile.
      const isBare = !getText(at).includes(expression) && getText(at).includes(`$${expression.slice(2, -1)}`);
      if (!isBare) masked.add(expression);
      return isBare ? whole.replace('${', '\0') : expression;
    });
    const lookup = (name: string): string | undefined => this.spend(this.variables(name)?.value, at);
    const pieces = parseExpressions(written).map((piece) =>
      typeof piece === 'string' ? piece : (this.spend(evaluateSubstitution(piece, lookup), at) ?? piece.text),
    );
    // An expression that is left, because it was escaped or is not set, is as unknown as it was before.
    return pieces
      .join('')
      .replace(/‹[^›]*›|\$\{[^{}]*\}/g, (left) =>
        masked.has(left) ? makePlaceholder(left) : left.replace('\0', '${'),
      );
  }

  /**
   * Counts substituted text against a limit, as variables made of others multiply with each Kustomization.
   * @throws BuildError
   */
  private spend(text: string | undefined, at: Span): string | undefined {
    this.spent += text?.length ?? 0;
    if (this.spent > LIMITS.fileBytes) throw new BuildError(at, 'the variables make the objects too large');
    return text;
  }
}

function isExempt(root: Node): boolean {
  return ['labels', 'annotations'].some((key) => Field.root(root).get('metadata', key, SWITCH).text() === 'disabled');
}

function parseUnquoted(text: string): Json {
  if (!/^\s*["'[{]/.test(text)) return resolvePlain(text.replace(/(^|\s)#.*/, '').trim());
  const document = parseAsWritten({ file: { path: '', text }, start: 0, end: text.length });
  return document?.root && !document.error ? toJson(document.root) : text;
}

function parseAsWritten(span: Span): Document | undefined {
  return runWithinLimits(() => parseSpan(span, getText(span), { rendered: true }));
}

/** Whether an object was only incomplete for variables in place of maps and lists, which are now filled in. */
function isNowWhole(root: Node): boolean {
  const document = [...listDocumentSpans(root.file)].find(({ end }) => root.start < end);
  if (!document || HIDES_FIELDS.test(getText(document)) || lacksCollection(root, [])) return false;
  return parseAsWritten(document)?.incomplete === false;
}

function lacksCollection(node: Node, path: readonly Step[]): boolean {
  if (node.kind === 'scalar') return typeof node.value === 'string' && !isLiteral(node.value) && holdsCollection(path);
  return node.kind === 'list'
    ? node.items.some((item, at) => lacksCollection(item, [...path, at]))
    : node.entries.some(({ key, value }) => lacksCollection(value, [...path, key]));
}

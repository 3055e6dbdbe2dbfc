/** Fills the parameters of a generator into YAML, with plain `{{key}}` or with Go templates. */
import { Field } from '../../../manifests/field';
import { findEntry, toJson, type Json, type MapNode, type Node, type ScalarNode } from '../../../manifests/nodes';
import { isLiteral, makePlaceholder } from '../../../manifests/placeholders';
import type { Span } from '../../../manifests/source-file';
import { BuildError, Unsupported } from '../../../rendering/failure';
import { checkTreeSize, mapItems, rewriteScalar } from '../../../rendering/tree';
import { runTemplate } from '../go-template/evaluate';
import { parseTemplate, type GoStatement } from '../go-template/parse';
import { printValue, TemplateFault, UnknownValue } from '../go-template/values';

export const GENERATE_THEM = 'Check the output of "argocd appset generate -o yaml" in its place';

/** The most steps of templates and generators in one ApplicationSet, where loops can nest. */
const MOST_WORK = 500_000;
const TAG = /\{\{((?:(?!\{\{|\}\})[^])*)\}\}/g;
const LONE_PARAMETER = /^\{\{-?\s*([^\s{}]+)\s*-?\}\}$/;

/** A template needs a value that is a placeholder. */
export class Undecided extends Unsupported {}

/** A limit was exceeded. This ends the whole ApplicationSet, whereas a `BuildError` costs one Application. */
export class PastLimit extends Error {
  constructor(
    readonly at: Span,
    cause: string,
  ) {
    super(cause);
  }
}

export class Templating {
  /** The set uses Go templates, whose parameters nest. Otherwise parameters are texts under dotted keys. */
  readonly isGo: boolean;
  private readonly refusesMissingKeys: boolean;
  private readonly parsed = new Map<string, readonly GoStatement[]>();
  private readonly values = new WeakMap<MapNode, Json>();
  private work = 0;

  constructor(private readonly spec: Field) {
    this.isGo = spec.get('goTemplate').boolean() === true;
    this.refusesMissingKeys = spec.get('goTemplateOptions').texts().includes('missingkey=error');
  }

  /** @throws PastLimit */
  readonly spend = (work: number): void => {
    if ((this.work += work) > MOST_WORK)
      throw new PastLimit(this.spec.span, `the ApplicationSet is past the limit of ${MOST_WORK} steps`);
  };

  /** @throws BuildError */
  fill(node: Node, parameters: MapNode): Node {
    return checkTreeSize(this.fillNode(node, parameters), node);
  }

  private fillNode(node: Node, parameters: MapNode): Node {
    this.spend(1);
    if (node.kind === 'scalar') return this.fillScalar(node, parameters);
    if (node.kind === 'list') return mapItems(node, (item) => this.fillNode(item, parameters));
    const entries = node.entries.map((entry) => ({
      ...entry,
      key: this.fillText(entry.key, parameters, entry),
      value: this.fillNode(entry.value, parameters),
    }));
    return { ...node, entries };
  }

  /** Fills in a scalar. One that is a lone parameter takes that parameter's span, where a person would change it. */
  private fillScalar(node: ScalarNode, parameters: MapNode): Node {
    if (typeof node.value !== 'string' || !node.value.includes('{{')) return node;
    const text = this.fillText(node.value, parameters, node);
    const name = LONE_PARAMETER.exec(node.value)?.[1] ?? '';
    const origin = Field.root(parameters).get(...(this.isGo ? name.split('.').slice(1) : [name])).node;
    return origin?.kind === 'scalar' && !origin.derived && origin.value === text ? origin : rewriteScalar(node, text);
  }

  private fillText(text: string, parameters: MapNode, at: Span): string {
    if (!text.includes('{{')) return text;
    try {
      return this.isGo ? this.runGo(text, parameters) : replaceTags(text, parameters);
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      const cause = `a template of an ApplicationSet gives no value, because ${error.message}`;
      throw new (error instanceof UnknownValue ? Undecided : Unsupported)(at, cause, GENERATE_THEM);
    }
  }

  private runGo(text: string, parameters: MapNode): string {
    const statements = this.parsed.get(text) ?? parseTemplate(text);
    const values = this.values.get(parameters) ?? toJson(parameters);
    this.parsed.set(text, statements);
    this.values.set(parameters, values);
    return runTemplate(statements, values, { refusesMissingKeys: this.refusesMissingKeys, spend: this.spend });
  }
}

/** Fills in a template. Undefined if that fails. */
export function fillIfPossible(templating: Templating, node: Node | undefined, parameters: MapNode): Node | undefined {
  try {
    return node && templating.fill(node, parameters);
  } catch (error) {
    if (error instanceof BuildError) return undefined;
    throw error;
  }
}

/** Fills in plain `{{key}}` tags. Argo CD leaves a tag that names no parameter as it is, mostly for Helm to fill in. */
function replaceTags(text: string, parameters: MapNode): string {
  return text.replace(TAG, (tag, written: string) => {
    const key = written.trim();
    const node = findEntry(parameters, key)?.value;
    if (node?.kind === 'scalar') return printValue(node.value);
    const mayExist = parameters.entries.some(
      (each) => !isLiteral(each.key) && key.startsWith(each.key.replace(/‹.*/s, '')),
    );
    if (mayExist) throw new UnknownValue();
    return makePlaceholder(tag);
  });
}

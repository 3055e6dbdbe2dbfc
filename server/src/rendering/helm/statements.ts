/** The actions of a Go template, with the conditions under which each runs. */
import type { SourceFile } from '../../manifests/source-file';
import { EACH, OPAQUE, parsePipeline, type HelmExpression, type ValuePath } from './expressions';
import { getActionEnd } from './template-lines';

export interface ValueUse {
  readonly statement: HelmStatement;
  readonly path: ValuePath;
  /**
   * How the template uses the value:
   * - `copy`: the output holds the value as it is
   * - `truth`: only whether it is empty matters
   * - `keys`: only which items it has matters
   * - `other`: anything may be computed from it
   */
  readonly kind: 'copy' | 'truth' | 'keys' | 'other';
}

/** The functions that return their last argument, at most in another notation. */
const COPYING = /^(toYaml|toYamlPretty|mustToYaml|toJson|toString|n?indent|trim|s?quote|int|int64|required|default)$/;
const LOGICAL = /^(and|or|not|empty)$/;
const KIND_BY_ROLE = { write: 'copy', pairs: 'copy', test: 'truth', range: 'keys', other: 'other' } as const;

export interface Guard {
  readonly condition: HelmExpression;
  /** Whether the condition must be true. It must be false in an `else`. */
  readonly holds: boolean;
}

interface HelmStatement {
  readonly start: number;
  readonly end: number;
  /**
   * What the statement does:
   * - `write`: it prints its expression
   * - `pairs`: a `range` that prints each key of a map with its value, and nothing else
   * - `test`, `range`: it decides whether, or how often, other text is printed
   * - `other`: it keeps its expression where it cannot be followed
   */
  readonly role: 'write' | 'pairs' | 'test' | 'range' | 'other';
  readonly expression: HelmExpression;
  readonly guards: readonly Guard[];
  /** The guards of the text that follows the statement. */
  readonly guardsAfter: readonly Guard[];
  /** The statement is in a `define`, and so runs wherever that is included. */
  readonly isInDefine: boolean;
}

interface Frame {
  readonly bindings: Map<string, HelmExpression>;
  readonly guards: readonly Guard[];
  readonly isInDefine: boolean;
}

const HEAD = /^(else\b\s*)?(?:(if|with|range|define|block|end)\b\s*)?(?:(?:(\$\w*)\s*,\s*)?(\$\w*)\s*(:?=))?(.*)$/s;
const PAIRS =
  /\{\{-?\s*range\s+(\$\w+)\s*,\s*(\$\w+)\s*:=([^{}]*?)-?\}\}\s*"?\{\{\s*\1\s*(?:\|\s*quote\s*)?\}\}"?: +"?\{\{\s*\2\s*(?:\|\s*quote\s*)?\}\}"?\s*\{\{-?\s*end\s*-?\}\}/y;
/** Bounds nesting, since each block that is never closed copies all the bindings and guards before it. */
const DEEPEST = 100;

const knownStatements = new WeakMap<SourceFile, readonly HelmStatement[]>();

export function readStatements(file: SourceFile): readonly HelmStatement[] {
  const statements = knownStatements.get(file) ?? parseStatements(file.text);
  knownStatements.set(file, statements);
  return statements;
}

export function parseStatements(text: string): HelmStatement[] {
  const statements: HelmStatement[] = [];
  const frames = new Frames();
  for (let start = text.indexOf('{{'); start !== -1;) {
    PAIRS.lastIndex = start;
    const map = PAIRS.exec(text)?.[3];
    const end = map === undefined ? getActionEnd(text, start) : PAIRS.lastIndex;
    const body = (map ?? text.slice(start, end).replace(/^\{\{-?|-?\}\}$/g, '')).trim();
    const { guards, isInDefine } = frames.current;
    const { role, expression } = frames.run(body.startsWith('/*') ? '' : body);
    const guardsAfter = frames.current.guards;
    // The condition of an `else if` is tested where the branch before it is not taken.
    const own = body.startsWith('else') ? guardsAfter.slice(0, -1) : guards;
    statements.push({ start, end, role: map ? 'pairs' : role, expression, guards: own, guardsAfter, isInDefine });
    start = text.indexOf('{{', end);
  }
  return statements;
}

class Frames {
  current: Frame = { bindings: new Map(), guards: [], isInDefine: false };
  private readonly outer: Frame[] = [];

  run(body: string): Pick<HelmStatement, 'role' | 'expression'> {
    const [, isElse, keyword, keyVariable, variable, operator, pipeline = ''] = HEAD.exec(body) ?? [];
    if (keyword === 'end') this.current = this.outer.pop() ?? this.current;
    if (isElse) this.enterElse();
    const expression = parsePipeline(pipeline, this.current.bindings);
    if (keyword === undefined && variable !== undefined) return this.assign(variable, expression, operator === '=');
    if (keyword === undefined || keyword === 'end') return { role: 'write', expression };
    if (this.outer.length >= DEEPEST) return { role: 'other', expression };
    if (!isElse) this.outer.push(this.current);
    if (keyword === 'define' || keyword === 'block') {
      this.current = { bindings: new Map(), guards: [], isInDefine: true };
      return { role: 'other', expression };
    }
    const guards = [...this.current.guards, { condition: expression, holds: true }];
    this.current = { ...this.current, guards, bindings: new Map(this.current.bindings) };
    const bound = bindExpression(expression, keyword === 'range');
    if (keyword !== 'if') this.current.bindings.set('.', bound);
    if (variable !== undefined) this.current.bindings.set(variable, bound);
    if (keyVariable !== undefined) this.current.bindings.set(keyVariable, OPAQUE);
    const isLost = bound === OPAQUE && (keyword !== 'if' || variable !== undefined);
    return { role: isLost ? 'other' : keyword === 'range' ? 'range' : 'test', expression };
  }

  private enterElse(): void {
    const [outer, last] = [this.outer.at(-1), this.current.guards.at(-1)];
    if (!outer || !last || this.current.guards.length > DEEPEST) return;
    const guards = [...this.current.guards.slice(0, -1), { ...last, holds: false }];
    this.current = { ...outer, guards, bindings: new Map(outer.bindings) };
  }

  /** Binds a variable. One that is reassigned may hold either value from then on, and so becomes opaque. */
  private assign(
    name: string,
    expression: HelmExpression,
    isChange: boolean,
  ): Pick<HelmStatement, 'role' | 'expression'> {
    const old = this.current.bindings.get(name) ?? OPAQUE;
    const bound = isChange ? OPAQUE : bindExpression(expression, false);
    for (const { bindings } of isChange ? [...this.outer, this.current] : [this.current]) bindings.set(name, bound);
    if (isChange) return { role: 'other', expression: { kind: 'call', name: '', args: [old, expression] } };
    return { role: 'other', expression: bound === OPAQUE ? expression : OPAQUE };
  }
}

function bindExpression(expression: HelmExpression, isEach: boolean): HelmExpression {
  if (expression.kind !== 'value') return OPAQUE;
  return isEach ? { kind: 'value', path: [...expression.path, EACH] } : expression;
}

export function listGuardsAt(statements: readonly HelmStatement[], offset: number): readonly Guard[] {
  return statements.findLast(({ end }) => end <= offset)?.guardsAfter ?? [];
}

/** How the statements of a template use values. */
export function listValueUsesIn(statements: readonly HelmStatement[]): ValueUse[] {
  return statements.flatMap((statement) => findUses(statement.expression, KIND_BY_ROLE[statement.role], statement));
}

function findUses(expression: HelmExpression, kind: ValueUse['kind'], statement: HelmStatement): ValueUse[] {
  if (expression.kind === 'literal') return [];
  if (expression.kind === 'value') return [{ statement, path: expression.path, kind }];
  const { name, args } = expression;
  const copied = name === 'tpl' ? 0 : COPYING.test(name) ? args.length - 1 : -1;
  const keepsKind = (at: number): boolean => (kind === 'copy' ? at === copied : kind === 'truth' && LOGICAL.test(name));
  return args.flatMap((each, at) => findUses(each, keepsKind(at) ? kind : 'other', statement));
}

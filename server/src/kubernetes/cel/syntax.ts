/** Parses the Common Expression Language, in which a webhook's match conditions are written. */
import type * as Cel from '@marcbachmann/cel-js';

export type CelNode = Cel.ASTNode;

export interface Call {
  readonly name: string;
  /** The `a` of `a.startsWith(b)`. */
  readonly receiver: CelNode | undefined;
  readonly args: readonly CelNode[];
}

let environment: Cel.Environment | undefined;

/**
 * The CEL library's environment. Most workspaces have no CEL, so the library is its own bundle, loaded on first use.
 */
export function getEnvironment(): Cel.Environment {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- The analysis cannot wait for an `import()`.
  const { Environment } = require('@marcbachmann/cel-js') as typeof Cel;
  return (environment ??= new Environment({
    enableOptionalTypes: true,
    unlistedVariablesAreDyn: true,
    homogeneousAggregateLiterals: false,
    // The limit keeps every walk over an expression within the stack.
    limits: { maxAstNodes: 1000 },
  }));
}

export function parseExpression(expression: string): CelNode | Cel.ParseError {
  const parser = getEnvironment();
  try {
    return parser.parse(expression).ast;
  } catch (error) {
    return error as Cel.ParseError;
  }
}

export function listChildren({ op, args }: CelNode): CelNode[] {
  if (op === 'value' || op === 'id') return [];
  return [args].flat(2).filter((part) => typeof part !== 'string');
}

/** The node and all below it. */
export function listNodes(node: CelNode): CelNode[] {
  return [node, ...listChildren(node).flatMap(listNodes)];
}

/** Reads a node as a call, if it is one. A macro, such as `has` or `all`, is a call too. */
export function readCall({ op, args }: CelNode): Call | undefined {
  if (op === 'call') return { name: args[0], receiver: undefined, args: args[1] };
  return op === 'rcall' ? { name: args[0], receiver: args[1], args: args[2] } : undefined;
}

/** The variables that a macro declares, as `c` in `all(c, …)`. Names that start the arguments of any method count. */
export function listBoundNames(node: CelNode): string[] {
  const leading = node.op === 'rcall' ? node.args[2].slice(0, -1) : [];
  return leading.flatMap(({ op, args }) => (op === 'id' ? args : []));
}

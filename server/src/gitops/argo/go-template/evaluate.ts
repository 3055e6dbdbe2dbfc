/** Runs a Go template. Where it cannot be sure of what Go would give, it throws. */
import { isList } from '../../../manifests/nodes';
import { compareText } from '../../../util/collections';
import { callFunction } from './functions';
import type { Control, GoStatement, Operand, Pipeline } from './parse';
import {
  checkLength,
  isDictionary,
  isKnownValue,
  isTrue,
  lookUp,
  printValue,
  TemplateFault,
  UnknownValue,
  type GoValue,
} from './values';

export interface RunOptions {
  /** As `missingkey=error`. */
  readonly refusesMissingKeys: boolean;
  /** Is called for each piece of work, and throws when there has been too much. */
  readonly spend: (work: number) => void;
}

/** The scopes of variables, innermost first. The dot is a variable named `.`. */
type VariableStack = readonly Map<string, GoValue>[];

const CHARACTERS_PER_STEP = 100;

/** @throws TemplateFault */
export function runTemplate(statements: readonly GoStatement[], parameters: GoValue, options: RunOptions): string {
  return new Evaluator(options).runBlock(statements, [], { '.': parameters, $: parameters });
}

class Evaluator {
  constructor(private readonly options: RunOptions) {}

  runBlock(statements: readonly GoStatement[], outer: VariableStack, own: Record<string, GoValue> = {}): string {
    const variables = [new Map(Object.entries(own)), ...outer];
    this.options.spend(1 + statements.length);
    return joinTexts(statements, (statement) => {
      if (typeof statement === 'string') return statement;
      if (statement.kind !== 'print') return this.runControl(statement, [new Map<string, GoValue>(), ...variables]);
      const value = this.evaluate(statement.pipeline, variables);
      return bindVariable(statement.pipeline, value, variables) ? '' : printValue(value);
    });
  }

  private runControl({ kind, pipeline, body, otherwise }: Control, variables: VariableStack): string {
    const value = this.evaluate(pipeline, variables);
    if (kind !== 'range') bindVariable(pipeline, value, variables);
    if (!isTrue(value)) return this.runBlock(otherwise, variables);
    if (kind !== 'range') return this.runBlock(body, variables, kind === 'with' ? { '.': value } : {});
    const [itemName = '.', keyName = ''] = pipeline.variables.toReversed();
    return joinTexts(listEntries(value), ([key, item]) =>
      this.runBlock(body, variables, { [keyName]: key, [itemName]: item, '.': item }),
    );
  }

  private evaluate({ commands }: Pipeline, variables: VariableStack): GoValue {
    let piped: GoValue[] = [];
    for (const [first, ...operands] of commands) {
      this.options.spend(1 + operands.length);
      if (first?.kind === 'function') piped = [this.call(first.name, operands, piped, variables)];
      else if (first && operands.length + piped.length === 0) piped = [this.read(first, variables)];
      else throw new TemplateFault('it gives arguments to what is no function');
    }
    return piped[0];
  }

  private call(
    name: string,
    operands: readonly Operand[],
    piped: readonly GoValue[],
    variables: VariableStack,
  ): GoValue {
    const values: GoValue[] = [];
    for (const operand of operands) {
      values.push(this.read(operand, variables));
      // `and` and `or` stop at the first argument that decides, so a later one may name a missing key.
      if ((name === 'and' || name === 'or') && isTrue(values.at(-1)) === (name === 'or')) return values.at(-1);
    }
    const result = callFunction(name, [...values, ...piped]);
    const { length } = JSON.stringify(result ?? null);
    checkLength(length);
    this.options.spend(length / CHARACTERS_PER_STEP);
    return result;
  }

  private read(operand: Operand, variables: VariableStack): GoValue {
    if (operand.kind === 'constant') return operand.value;
    if (operand.kind === 'function') return callFunction(operand.name, []);
    const { from, fields } = operand;
    let value = typeof from === 'string' ? getScopeOf(from, variables).get(from) : this.evaluate(from, variables);
    for (const field of fields) {
      value = lookUp(value, field);
      if (value === undefined && this.options.refusesMissingKeys)
        throw new TemplateFault(`there is no parameter "${field}"`);
    }
    return value;
  }
}

/** Binds the variable of a pipeline, and returns whether it has one. */
function bindVariable({ variables: [name], assigns }: Pipeline, value: GoValue, variables: VariableStack): boolean {
  if (name !== undefined) (assigns ? getScopeOf(name, variables) : variables[0])?.set(name, value);
  return name !== undefined;
}

function getScopeOf(name: string, variables: VariableStack): Map<string, GoValue> {
  const scope = variables.find((each) => each.has(name));
  if (!scope) throw new TemplateFault(`there is no variable "${name}"`);
  return scope;
}

function listEntries(value: GoValue): (readonly [GoValue, GoValue])[] {
  if (isList(value)) return [...value.entries()];
  if (!isDictionary(value)) throw new TemplateFault('JobNet ranges only over lists and maps');
  if (!isKnownValue(Object.keys(value))) throw new UnknownValue();
  return Object.entries(value).sort(([a], [b]) => compareText(a, b));
}

function joinTexts<T>(items: readonly T[], textOf: (item: T) => string): string {
  let text = '';
  for (const item of items) checkLength((text += textOf(item)).length);
  return text;
}

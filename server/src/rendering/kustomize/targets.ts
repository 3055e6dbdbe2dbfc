/** How patches and replacements choose their objects. */
import type { Field } from '../../manifests/field';
import { BuildError } from '../failure';
import type { Inputs } from '../inputs';
import { readSetting } from './kustomization';
import type { BuildObject, ObjectId } from './objects';
import { readTerm, splitTerms } from './selector-text';

const ID_PARTS = ['group', 'version', 'kind', 'name', 'namespace'] as const;
const MOST_REPEATS = 4;

/** @throws BuildError */
export function makeTargetTest(target: Field, inputs: Inputs): (object: BuildObject) => boolean {
  const tests = listIdTests(target);
  return (object) =>
    tests.every(([part, test]) => test(object.id[part]) || test(object.originalId[part])) &&
    matchesMetadata(object, target, inputs);
}

/** Whether an object has, or once had, an id that the selector describes. */
export function matchesAnyId({ ids }: BuildObject, selector: Field): boolean {
  const tests = listIdTests(selector);
  return ids.some((id) => tests.every(([part, test]) => test(id[part])));
}

/** As `matchesAnyId`, but with no regular expressions, which is how Kustomize reads the source of a replacement. */
export function hasLiteralId({ ids }: BuildObject, source: Field): boolean {
  return ids.some((id) => ID_PARTS.every((part) => (source.get(part).text() || id[part]) === id[part]));
}

export function selectsById(selector: Field): boolean {
  return ID_PARTS.some((part) => selector.get(part).text());
}

export function selectsByMetadata(selector: Field): boolean {
  return readSetting(selector, 'labelSelector').exists || readSetting(selector, 'annotationSelector').exists;
}

export function matchesMetadata({ field, root }: BuildObject, selector: Field, inputs: Inputs): boolean {
  const byLabel = readSetting(selector, 'labelSelector');
  const isMatch = matchesExpression(field.get('metadata', 'labels'), byLabel);
  if (byLabel.exists) inputs.labelTests.push({ selector: byLabel, object: root, isMatch });
  return (
    isMatch && matchesExpression(field.get('metadata', 'annotations'), readSetting(selector, 'annotationSelector'))
  );
}

/**
 * Compiles a pattern, but refuses one that could backtrack for long: Go matches in linear time and JavaScript does not.
 * @throws BuildError
 */
export function compilePattern(pattern: string, written: Field): RegExp {
  if (/\)[*+{]/.test(pattern) || (pattern.match(/[*+{]|(?<!\()\?/g)?.length ?? 0) > MOST_REPEATS) {
    throw new BuildError(written.span, `the pattern "${written.text() ?? ''}" is too intricate to evaluate`);
  }
  try {
    return new RegExp(pattern);
  } catch {
    throw new BuildError(written.span, `"${written.text() ?? ''}" is not a regular expression`);
  }
}

function listIdTests(selector: Field): [keyof ObjectId, (text: string) => boolean][] {
  return ID_PARTS.flatMap((part) => {
    const text = selector.get(part).text();
    if (!text) return [];
    const pattern = compilePattern(`^(?:${text})$`, selector.get(part));
    return [[part, (value: string) => pattern.test(value)]];
  });
}

function matchesExpression(values: Field, expression: Field): boolean {
  return splitTerms(expression.text() ?? '').every((text) => {
    const term = readTerm(text);
    if (!term) throw new BuildError(expression.span, `"${text}" is not a selector`);
    const value = values.get(term.key).text();
    return (value !== undefined && (term.values?.includes(value) ?? true)) !== term.isNegated;
  });
}

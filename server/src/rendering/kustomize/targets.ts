/** How patches and replacements choose their objects. */
import type { Field } from '../../manifests/field';
import { BuildError } from './failure';
import { setting } from './kustomization';
import type { BuildObject, ObjectId } from './objects';

const ID_PARTS = ['group', 'version', 'kind', 'name', 'namespace'] as const;
const MOST_REPEATS = 4;

/** @throws BuildError */
export function targetTest(target: Field): (object: BuildObject) => boolean {
  const tests = idTests(target);
  return (object) =>
    tests.every(([part, test]) => test(object.id[part]) || test(object.originalId[part])) &&
    matchesMetadata(object, target);
}

/** Whether an object has, or once had, an id that the selector describes. */
export function matchesAnyId({ ids }: BuildObject, selector: Field): boolean {
  const tests = idTests(selector);
  return ids.some((id) => tests.every(([part, test]) => test(id[part])));
}

/** As `matchesAnyId` for the source of a replacement, which Kustomize does not read as regular expressions. */
export function hasLiteralId({ ids }: BuildObject, source: Field): boolean {
  return ids.some((id) => ID_PARTS.every((part) => (source.get(part).text() || id[part]) === id[part]));
}

export function selectsById(selector: Field): boolean {
  return ID_PARTS.some((part) => selector.get(part).text());
}

export function selectsByMetadata(selector: Field): boolean {
  return setting(selector, 'labelSelector').exists || setting(selector, 'annotationSelector').exists;
}

export function matchesMetadata({ field }: BuildObject, selector: Field): boolean {
  return (
    matchesExpression(field.get('metadata', 'labels'), setting(selector, 'labelSelector')) &&
    matchesExpression(field.get('metadata', 'annotations'), setting(selector, 'annotationSelector'))
  );
}

/**
 * Go matches in linear time and JavaScript does not, so expressions that could backtrack for long are refused.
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

function idTests(selector: Field): [keyof ObjectId, (text: string) => boolean][] {
  return ID_PARTS.flatMap((part) => {
    const text = selector.get(part).text();
    if (!text) return [];
    const pattern = compilePattern(`^(?:${text})$`, selector.get(part));
    return [[part, (value: string) => pattern.test(value)]];
  });
}

/** The selector syntax of `kubectl -l`. */
function matchesExpression(values: Field, expression: Field): boolean {
  const terms = (expression.text() ?? '').split(/,(?![^(]*\))/).map((term) => term.trim());
  return terms.filter(Boolean).every((term) => {
    const parts = /^(!?)\s*([^\s!=(]+)(?:\s*(==?|!=)\s*(\S*)|\s+(in|notin)\s*\((.*)\))?$/.exec(term);
    if (!parts) throw new BuildError(expression.span, `"${term}" is not a selector`);
    const [, negated, key = '', comparison, one, membership, many] = parts;
    const value = values.get(key).text();
    const wanted = (one ?? many)?.split(',').map((each) => each.trim());
    const holds = value !== undefined && (wanted?.includes(value) ?? true);
    return holds !== (negated === '!' || comparison === '!=' || membership === 'notin');
  });
}

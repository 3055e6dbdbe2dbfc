import { removeField, renameKey, setField } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { resolvePlain } from '../../manifests/scalars';
import { findClosestTypo } from '../../util/words';
import { OPERATORS } from '../selector';
import { labelValue, qualifiedName, unlessEmpty } from './formats';
import { makeFix, quoteText, rejectField, rejectKey, warnOfField, type Check, type Problem } from './problem';
import {
  getWrittenText,
  isEmpty,
  isTemplated,
  isUnknownText,
  listOf,
  mapOf,
  oneOf,
  struct,
  text,
  withHelp,
} from './shapes';

const valueText = text(labelValue);

/** Checks a map of labels, or a selector that is written as one. */
export const labels: Check = mapOf((label, problems) => {
  checkKey(label, problems);
  valueText(label, problems);
  if (label.exists) return;
  const message = `The label ${quoteText(label.key)} has no value. "kubectl create" stores it as empty, but "kubectl apply" drops the label.`;
  problems.push(warnOfField(label, message));
});

interface SelectorParts {
  readonly labels: Check;
  readonly key: Check;
  readonly value: Check;
  /** Checks one item of `matchExpressions` as a whole. */
  readonly expression: Check;
}

export const selector = makeSelectorCheck({
  labels,
  key: text(unlessEmpty(qualifiedName)),
  value: valueText,
  expression: checkValueCount,
});

/** Makes the check of a label selector whose keys and values follow rules of their own. */
export function makeSelectorCheck(parts: SelectorParts): Check {
  const expression = struct(
    {
      key: withHelp('The key of the label.', parts.key),
      operator: withHelp('How the label is tested.', oneOf(...OPERATORS)),
      values: withHelp('The values for In and NotIn.', listOf(parts.value)),
    },
    { required: ['key', 'operator'], confusions: { value: 'values' }, whole: parts.expression },
  );
  return struct(
    {
      matchLabels: withHelp('Labels that must all have these values.', parts.labels),
      matchExpressions: withHelp('Tests of labels that must all hold.', listOf(expression)),
    },
    { confusions: { labels: 'matchLabels' }, explain: findBareLabels, whenEmpty: 'Selects everything.' },
  );
}

function checkKey(label: Field, problems: Problem[]): void {
  const { key } = label;
  if (isUnknownText(key)) return;
  const fault = qualifiedName(key);
  if (fault) return void problems.push(rejectField(label, `the key ${quoteText(key)} ${fault}`, { at: label.keySpan }));
  if (typeof resolvePlain(key) === 'string') return;
  const at = label.keySpan;
  const written = at.file.text.slice(at.start, at.end);
  if (written === key || String(resolvePlain(written)) !== key) return;
  const fix = makeFix(`Quote ${written}`, renameKey(label, written));
  problems.push(warnOfField(label, `Without quotes, the key ${written} silently becomes "${key}".`, { at, fix }));
}

function checkValueCount(requirement: Field, problems: Problem[]): void {
  const [operator, values] = [requirement.get('operator').string(), requirement.get('values')];
  if ((operator === 'In' || operator === 'NotIn') && isEmpty(values)) {
    problems.push(rejectField(values, `the operator ${operator} needs at least one value`));
  } else if ((operator === 'Exists' || operator === 'DoesNotExist') && !isEmpty(values) && !isTemplated(values)) {
    problems.push(rejectField(values, `the operator ${operator} takes no values`));
  }
}

/** Reports labels that are written directly under a selector, as in a Service, and not under `matchLabels`. */
function findBareLabels(strays: readonly Field[]): Problem | undefined {
  const [first] = strays;
  const parent = first?.parent;
  const isLabel = (stray: Field): boolean =>
    stray.text() !== undefined &&
    findClosestTypo(stray.key, Object.keys(selector.schema?.properties ?? {})) === undefined;
  if (!parent || !strays.every(isLabel)) return undefined;
  const edits = strays.flatMap((stray) => [
    removeField(stray),
    setField(parent.get('matchLabels', stray.key), stray.string() ?? getWrittenText(stray)),
  ]);
  const clashes = strays.some(({ key }) => parent.get('matchLabels', key).node);
  const reason = 'labels belong under "matchLabels". With validation off they are dropped, which selects more';
  const fix = clashes ? undefined : makeFix('Move the labels into matchLabels', ...edits);
  return rejectKey(first, reason, fix);
}

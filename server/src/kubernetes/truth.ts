import type { Unknown } from '../manifests/field';
import { couldEqual } from '../manifests/placeholders';

/** Three answers, not two: what the files cannot show is unknown, and only a decided answer may raise an alarm. */
export type Truth = 'yes' | 'no' | 'unknown';

export function toTruth(condition: boolean | Unknown): Truth {
  if (typeof condition !== 'boolean') return 'unknown';
  return condition ? 'yes' : 'no';
}

export function not(truth: Truth): Truth {
  return truth === 'unknown' ? truth : toTruth(truth === 'no');
}

export function and(a: Truth, b: Truth): Truth {
  if (a === 'no' || b === 'no') return 'no';
  return a === 'yes' ? b : a;
}

export function every<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  return findDecidingTruth('no', items, test) ?? 'yes';
}

export function some<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  return findDecidingTruth('yes', items, test) ?? 'no';
}

/** Returns `deciding` if an item gives it, else `unknown` if an item gives that, else undefined. */
function findDecidingTruth<T>(deciding: Truth, items: readonly T[], test: (item: T) => Truth): Truth | undefined {
  let result: Truth | undefined;
  for (let at = 0; at < items.length && result !== deciding; at += 1) {
    const truth = test(items[at] as T);
    if (truth === deciding || truth === 'unknown') result = truth;
  }
  return result;
}

/** Compares texts that may hold placeholders. */
export function isSameText(a: string, b: string): Truth {
  if (a === b) return 'yes';
  return couldEqual(a, b) ? 'unknown' : 'no';
}

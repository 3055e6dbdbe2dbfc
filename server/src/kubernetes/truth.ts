import { couldEqual } from '../manifests/placeholders';

/** Three answers, not two: what the files cannot show is unknown, and only a decided answer may raise an alarm. */
export type Truth = 'yes' | 'no' | 'unknown';

export function truthOf(condition: boolean): Truth {
  return condition ? 'yes' : 'no';
}

export function not(truth: Truth): Truth {
  return truth === 'unknown' ? truth : truthOf(truth === 'no');
}

export function and(a: Truth, b: Truth): Truth {
  if (a === 'no' || b === 'no') return 'no';
  return a === 'yes' ? b : a;
}

export function every<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  let result: Truth = 'yes';
  for (const item of items) {
    result = and(result, test(item));
    if (result === 'no') break;
  }
  return result;
}

export function some<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  return not(every(items, (item) => not(test(item))));
}

/** Compares texts that may hold placeholders. */
export function sameText(a: string, b: string): Truth {
  if (a === b) return 'yes';
  return couldEqual(a, b) ? 'unknown' : 'no';
}

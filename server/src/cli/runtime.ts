/** The two settings of V8 that JobNet changes. `docs/performance.md` says what each of them wins. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** The heap size in bytes from which a workspace is large. A smaller one is done before its garbage matters. */
const LARGE_WORKSPACE = 64e6;

/** Turns off inlining, which for the analysis's many small functions costs more time than a run wins back. */
export function turnOffInlining(): void {
  setFlagsFromString('--no-turbo-inlining');
}

/** Collects garbage early. By default, the heap may grow to several times what is live before it is collected. */
export function keepHeapTight(): void {
  setFlagsFromString('--heap-growing-percent=3');
}

export function keepLargeHeapTight(): void {
  if (getHeapStatistics().used_heap_size > LARGE_WORKSPACE) keepHeapTight();
}

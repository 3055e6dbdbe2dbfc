/** V8's defaults suit a program that runs one hot loop for long and has the machine's memory to itself. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** In bytes. A workspace that takes less once it is read is done before its garbage matters. */
const LARGE_WORKSPACE = 64e6;

/** The analysis is spread over many small functions. Optimising them all costs more than a run ever wins back. */
export function tuneCompiler(): void {
  setFlagsFromString('--no-turbo-inlining');
  // This is six times the default. Later versions have no such flag, and would complain of it.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=400000');
}

/** Otherwise the heap may grow to several times what is live before it is collected. */
export function keepHeapTight(): void {
  setFlagsFromString('--heap-growing-percent=10');
}

export function keepLargeHeapTight(): void {
  if (getHeapStatistics().used_heap_size > LARGE_WORKSPACE) keepHeapTight();
}

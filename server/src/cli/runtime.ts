/** The two settings of V8 that JobNet changes. `docs/performance.md` says what each of them wins. */
import { setFlagsFromString } from 'node:v8';

/** By how many percent the heap may outgrow what is live. A command accepts more garbage, since someone waits for it. */
const HEAP_GROWTH = { command: 60, server: 3 };

/** Turns off inlining, which for the analysis's many small functions costs more time than a run wins back. */
export function turnOffInlining(): void {
  setFlagsFromString('--no-turbo-inlining');
}

/**
 * Collects garbage earlier than V8 would, which lets the heap grow to four times what is live. The limit only changes
 * at a collection, so call this before any file is read.
 */
export function limitHeapGrowth(role: keyof typeof HEAP_GROWTH): void {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH[role]}`);
}

import { setFlagsFromString } from 'node:v8';

/** V8's defaults suit a program that runs one hot loop for long and has the machine's memory to itself. */
export function tuneRuntime(): void {
  // The analysis is spread over many small functions. Inlining them costs more to compile than a run ever wins back.
  setFlagsFromString('--no-turbo-inlining');
  // Otherwise the heap may grow to several times what is live before it is collected.
  setFlagsFromString('--heap-growing-percent=15');
}

/** Long work is cut into slices, between which the server answers requests. */
import { setImmediate } from 'node:timers/promises';

/** The length of a slice. A request passes through about five turns of the event loop, and each may take this long. */
const SLICE_MS = 4;

/** Returns a function that says whether it is time to let messages in. */
export function startTimeSlice(milliseconds = SLICE_MS): () => boolean {
  const deadline = performance.now() + milliseconds;
  return () => performance.now() > deadline;
}

/**
 * Runs work that yields wherever it can pause, until it ends or is no longer wanted. A pause also waits for a promise
 * that the work yields. Returns the last step, or undefined if the work did not end.
 */
export async function runInSlices<Result>(
  steps: Iterator<unknown, Result>,
  isWanted = (): boolean => true,
): Promise<IteratorReturnResult<Result> | undefined> {
  let isOver = startTimeSlice();
  while (isWanted()) {
    const step = steps.next();
    if (step.done) return step;
    if (!isOver()) continue;
    await step.value;
    await setImmediate();
    isOver = startTimeSlice();
  }
  return undefined;
}

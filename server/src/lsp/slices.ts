/** Long work is cut into slices, between which the server answers requests. */
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Returns a function that says whether it is time to let messages in. */
export function timeSlice(milliseconds = SLICE_MS): () => boolean {
  const deadline = performance.now() + milliseconds;
  return () => performance.now() > deadline;
}

/** Runs work that yields wherever it can pause, until it ends or is no longer wanted. Returns whether it ended. */
export async function inSlices(steps: Iterator<unknown>, isWanted = (): boolean => true): Promise<boolean> {
  let isOver = timeSlice();
  while (isWanted()) {
    if (steps.next().done) return true;
    if (!isOver()) continue;
    await setImmediate();
    isOver = timeSlice();
  }
  return false;
}

import { setTimeout } from 'node:timers/promises';

/** How long any one step may take, in milliseconds. Only a failing test waits this long, so it suits a busy machine. */
export const PATIENCE = 120_000;

/** Repeats `attempt` until it stops throwing, and returns its result. Out of patience, it throws the last error. */
export async function eventually(attempt) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(200);
    }
  }
}

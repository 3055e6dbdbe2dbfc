/** A line on standard error that says how far a long run has got, if that is a terminal. */

/** How long after the start of the process progress first shows. A short run is over before anyone could read it. */
const DELAY_MS = 1000;
export const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

let due = DELAY_MS;
let isShown = false;

export function canShowProgress(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

/** Shows the progress line. It is cheap enough to call for each step of some work. */
export function showProgress(label: string, done?: number, total?: number): void {
  // Loading `performance` alone takes some milliseconds.
  const now = process.uptime() * 1000;
  if (now < due) return;
  if (!canShowProgress()) return void (due = Infinity);
  due = now + PROGRESS_INTERVAL_MS;
  isShown = true;
  const count = done === undefined ? '' : `: ${done}${total === undefined ? '' : ` of ${total}`}`;
  process.stderr.write(CLEAR_LINE + label + count);
}

/** Clears the progress line. Call it before anything is printed. */
export function clearProgress(): void {
  if (isShown) process.stderr.write(CLEAR_LINE);
  isShown = false;
}

export function withProgress<T>(label: string, work: (report: (done: number, total?: number) => void) => T): T {
  try {
    return work((done, total) => showProgress(label, done, total));
  } finally {
    clearProgress();
  }
}

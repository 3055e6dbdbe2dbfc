/** A short run is over before anyone could read the line. */
const DELAY_MS = 300;
const INTERVAL_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

/** Runs some work with a line on standard error that says how far it has got, if that is a terminal. */
export function withProgress<T>(label: string, work: (report: (done: number, total: number) => void) => T): T {
  const { stderr } = process;
  let due = stderr.isTTY ? performance.now() + DELAY_MS : Infinity;
  let shown = '';
  try {
    return work((done, total) => {
      if (performance.now() < due) return;
      due = performance.now() + INTERVAL_MS;
      shown = `${label}: ${done} of ${total}`;
      stderr.write(CLEAR_LINE + shown);
    });
  } finally {
    if (shown !== '') stderr.write(CLEAR_LINE);
  }
}

// Loaded into a measured process, which then tells its parent how much memory it uses.
const { writeSync } = require('node:fs');

const REPORT_DESCRIPTOR = 3;

if (process.send) {
  process.on('message', () => {
    globalThis.gc();
    process.send({ heap: process.memoryUsage().heapUsed, peak: process.resourceUsage().maxRSS * 1024 });
  });
} else {
  process.on('exit', () => writeSync(REPORT_DESCRIPTOR, String(process.resourceUsage().maxRSS * 1024)));
}

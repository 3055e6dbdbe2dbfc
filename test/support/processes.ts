import { readFileSync } from 'node:fs';

/** The fields of `/proc/PID/stat` after the program's name, or none if there is no such process. */
export function readStat(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ');
  } catch {
    return [];
  }
}

/** A process that has ended stays a zombie until something reaps it. */
export function isRunning(pid: number) {
  return (readStat(pid)[0] ?? 'Z') !== 'Z';
}

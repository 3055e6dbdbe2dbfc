import path from 'node:path';
import which from 'which';

/**
 * Finds a program as Go does: on the PATH of this process, with the extensions in PATHEXT, and never by way of the
 * working folder, where Windows would look first.
 * @param command A bare name or an absolute path.
 */
export function findProgram(command: string): string | undefined {
  const folders = splitPathList(process.env.PATH ?? '');
  const places = path.isAbsolute(command) ? [command] : folders.map((folder) => path.join(folder, command));
  return places
    .filter((place) => path.isAbsolute(place))
    .flatMap((place) => which.sync(place, { nothrow: true }) ?? [])
    .at(0);
}

/** Splits a list such as PATH as Go does, and drops empty entries. On Windows an entry may be in quotes. */
export function splitPathList(list: string): string[] {
  if (process.platform !== 'win32') return list.split(':').filter(Boolean);
  return (list.match(/(?:"[^"]*"?|[^;"])+/g) ?? []).map((entry) => entry.replaceAll('"', '')).filter(Boolean);
}

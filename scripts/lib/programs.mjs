import { accessSync, constants, existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { toolsFolder } from './paths.mjs';

const EXTENSIONS = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];

/** PATH, followed by the folders that `npm test` installs programs into. */
export function searchPath() {
  const names = existsSync(toolsFolder) ? readdirSync(toolsFolder) : [];
  const installed = names.map((name) => path.join(toolsFolder, name, 'bin'));
  return [process.env.PATH, ...installed].filter(Boolean).join(path.delimiter);
}

/** The full path of the first of the named programs that is installed, or undefined. A name can be a full path. */
export function findProgram(...names) {
  const folders = searchPath().split(path.delimiter).filter(Boolean);
  return names
    .flatMap((name) => EXTENSIONS.map((extension) => name + extension))
    .flatMap((file) => folders.map((folder) => path.resolve(folder, file)))
    .find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

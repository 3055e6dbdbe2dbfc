import { accessSync, constants, existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { root } from './paths.mjs';

const EXTENSIONS = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];

/** PATH, followed by the folders that `.ci/run` installs programs into. */
export function searchPath() {
  const tools = path.join(root, '.tools');
  const installed = existsSync(tools) ? readdirSync(tools).map((name) => path.join(tools, name, 'bin')) : [];
  return [process.env.PATH, ...installed].filter(Boolean).join(path.delimiter);
}

/** The full path of the first of the named programs that is installed, or undefined. */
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

import { readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** The top folder of the checkout. */
export const root = path.resolve(fileURLToPath(import.meta.url), '../../..');

export const manifest = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));
export const exampleFolder = path.join(root, 'docs/example');
export const toolsFolder = path.join(root, '.tools');
export const vsixFile = path.join(root, `${manifest.name}-${manifest.version}.vsix`);

/** A cache that holds nothing and takes nothing, so that no test or measurement depends on the user's own. */
export const noCache = { JOBNET_CACHE: devNull };

import { createVSIX } from '@vscode/vsce';
import { root, vsixFile } from './paths.mjs';

/** Builds the extension and packs it into `vsixFile`, as `vsce package` does. */
export async function packageExtension() {
  await createVSIX({ cwd: root, packagePath: vsixFile });
}

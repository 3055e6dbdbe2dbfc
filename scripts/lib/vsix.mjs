import { createVSIX } from '@vscode/vsce';
import { root, vsixFile } from './paths.mjs';

/** Packs the current build into `vsixFile`. */
export async function packageExtension() {
  await createVSIX({
    cwd: root,
    packagePath: vsixFile,
    // Every library is bundled.
    dependencies: false,
    // The README's links lead to files that the package holds.
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}

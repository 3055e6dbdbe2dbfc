/** What git's own files say about the working trees around a file. No program is run. */
import { posix } from 'node:path';
import type { Inputs } from '../rendering/inputs';
import { followPath, isWithin, listFoldersAbove } from '../util/paths';

export interface Checkout {
  readonly top: string;
  /** The URLs of the checkout's remotes. */
  readonly urls: readonly string[];
  /** The branch that is checked out, and the default branch. */
  readonly branches: readonly string[];
  /** The checkout does not hold the file, but is listed by one that does. It may not have been cloned. */
  readonly isSubmodule: boolean;
}

/** The checkouts that hold a path, nearest first, each followed by its submodules. */
export function listCheckoutsAround(inputs: Inputs, path: string): Checkout[] {
  return listFoldersAbove(path).flatMap((top) => {
    const own = readCheckout(inputs, top);
    return own ? [own, ...listSubmodules(inputs, top)] : [];
  });
}

function readCheckout(inputs: Inputs, top: string): Checkout | undefined {
  const read = (folder: string, name: string): string | undefined => inputs.peek(posix.join(folder, name))?.text;
  // In a linked worktree and in a submodule, `.git` is a file that names the real folder.
  const link = /^gitdir: *(.+)/.exec(read(top, '.git') ?? '')?.[1];
  const own = followPath(top, link ?? '.git');
  const common = link === undefined ? own : followPath(own, read(own, 'commondir') ?? '.');
  const config = read(common, 'config');
  if (config === undefined && link === undefined) return undefined;
  return {
    top,
    urls: listConfigSections(config ?? '', 'remote').flatMap((section) => listValues(section, 'url')),
    branches: [read(own, 'HEAD'), read(common, 'refs/remotes/origin/HEAD')].flatMap(
      (head) => /^ref: refs\/(?:heads|remotes\/origin)\/(\S+)/.exec(head ?? '')?.[1] ?? [],
    ),
    isSubmodule: false,
  };
}

function listSubmodules(inputs: Inputs, top: string): Checkout[] {
  return listConfigSections(inputs.peek(posix.join(top, '.gitmodules'))?.text ?? '', 'submodule')
    .flatMap((section) =>
      listValues(section, 'path').map((path) => ({
        top: posix.join(top, path),
        urls: listValues(section, 'url'),
        branches: [],
        isSubmodule: true,
      })),
    )
    .filter((submodule) => isWithin(top, submodule.top));
}

function listConfigSections(config: string, kind: string): string[] {
  return config.split(/^[ \t]*\[/m).filter((section) => section.startsWith(`${kind} `));
}

function listValues(section: string, key: string): string[] {
  const lines = section.matchAll(new RegExp(`^[ \\t]*${key} *= *"?([^"\\r\\n]+)`, 'gm'));
  return Array.from(lines, ([, value = '']) => value.trim());
}

import type { Finding } from '../analysis/findings/finding';
import { standsAlone } from '../analysis/findings/partial-view';
import { Workspace } from '../analysis/workspace';
import { invalidManifest } from '../rules/invalid-manifest';
import { readRegularFile } from '../sources/disk';
import { loadSurroundings } from '../sources/load';
import { inSlices } from './slices';

/** In characters, of a file and what its kustomization refers to. More would only repeat the work of indexing. */
const MOST_TEXT = 250_000;

/** Analyses each open file in a workspace that holds little else, so that it need not wait for all the others. */
export class FirstLooks {
  private readonly workspaces = new Map<string, Workspace>();

  /** Gives the findings that hold whatever other files say, unless the file is too large or the look is dropped. */
  async take(path: string, text: string, root: string): Promise<Finding[] | undefined> {
    let textLeft = MOST_TEXT - text.length;
    this.workspaces.delete(path);
    if (textLeft < 0) return undefined;
    const readFile = (other: string): string | undefined => {
      const found = textLeft < 0 ? undefined : readRegularFile(other);
      textLeft -= found?.length ?? 0;
      return textLeft < 0 ? undefined : found;
    };
    const workspace = new Workspace({ roots: [root], rules: [invalidManifest], disk: { readFile } });
    loadSurroundings(workspace, path);
    workspace.setFile(path, text);
    this.workspaces.set(path, workspace);

    const ended = await inSlices(workspace.findFirstFindingsIn([path]), () => this.workspaces.get(path) === workspace);
    const findings = ended?.value.get(path);
    // A patch that was not read may make an object valid, so then only the findings about the text are sure.
    return findings?.filter(
      ({ rule, environments }) => standsAlone(rule) && (textLeft >= 0 || environments.length === 0),
    );
  }

  workspaceOf(path: string): Workspace | undefined {
    return this.workspaces.get(path);
  }

  dropAll(): void {
    this.workspaces.clear();
  }
}

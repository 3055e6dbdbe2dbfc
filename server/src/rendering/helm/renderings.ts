/** Keeps what Helm made of each release. */
import { posix } from 'node:path';
import { Deferred } from '../../util/steps';
import { splitOutput, type Rendered, type Rendering } from './output';
import { listChartFolders, makeReleaseKey, VALUES_FILE, type HelmResult, type Release } from './release';
import type { FindFile } from './values';

export class Renderings {
  /** Renderings by release key, the latest last. Releases of one family differ only in their inline values. */
  private readonly byKey = new Map<string, { readonly family: string; readonly rendering: Rendering }>();

  /** @param findSaved Gives a file as it is on disk, where Helm read it. */
  constructor(private readonly findSaved: FindFile) {}

  get(release: Release): Rendering | undefined {
    return this.byKey.get(makeReleaseKey(release))?.rendering;
  }

  /** The renderings of the releases that differ from this one only in their inline values, the latest first. */
  findSimilar(release: Release): Rendered[] {
    const wanted = makeFamilyKey(release);
    return [...this.byKey.values()]
      .flatMap(({ family, rendering }) => (family === wanted && 'files' in rendering ? rendering : []))
      .reverse();
  }

  set(release: Release, result: HelmResult): void {
    const rendering = 'output' in result ? this.describe(release, result.output) : result;
    this.byKey.delete(makeReleaseKey(release));
    this.byKey.set(makeReleaseKey(release), { family: makeFamilyKey(release), rendering });
  }

  keepOnly(releases: readonly Release[]): void {
    const wanted = new Set(releases.map(makeReleaseKey));
    for (const key of this.byKey.keys()) if (!wanted.has(key)) this.byKey.delete(key);
  }

  private describe(release: Release, output: string): Rendered {
    const paths = [
      ...listValuesFiles(release),
      ...listChartFolders(release).map((each) => posix.join(each, VALUES_FILE)),
    ];
    return {
      release,
      valuesFiles: new Map(paths.map((path) => [path, this.findSaved(path)])),
      files: new Deferred(splitOutput(output, release, this.findSaved)),
    };
  }
}

function makeFamilyKey(release: Release): string {
  return makeReleaseKey({ ...release, values: listValuesFiles(release) });
}

function listValuesFiles({ values }: Release): string[] {
  return values.filter((each) => typeof each === 'string');
}

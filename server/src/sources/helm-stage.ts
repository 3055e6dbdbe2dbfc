/** A private temporary folder for what Helm needs beside the workspace, for as long as Helm runs. */
import { promises as fs, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix, relative, sep } from 'node:path';
import ignore from 'ignore';
import { toJson } from '../manifests/nodes';
import {
  CHART_FILE,
  isArchiveOf,
  isPlacedIn,
  VALUES_FILE,
  type Release,
  type Subchart,
} from '../rendering/helm/release';
import type { StandIns } from '../rendering/helm/stand-ins';
import { groupBy } from '../util/collections';
import { findKind, listNames, readRegularFile } from './disk';

export class Stage {
  private folder: string | undefined;

  /** The folder to hand to Helm: the chart's own, or one of links that also holds its dependencies. */
  async placeChart({ chart, replacesDefaults, subcharts = [] }: Release): Promise<string> {
    if (!replacesDefaults && areInPlace(chart, subcharts)) return chart;
    const staged = await this.getPath('chart');
    await linkEntries(chart, staged, (name) => name !== 'charts' && !(replacesDefaults && name === VALUES_FILE));
    await placeSubcharts(chart, staged, subcharts);
    return staged;
  }

  /** The paths of the values files. Inline values can come from a Secret, so only the user can read their files. */
  async placeValues({ values }: Release, standIns: StandIns): Promise<string[]> {
    const paths: string[] = [];
    for (const each of values) {
      const path = typeof each === 'string' ? each : await this.getPath(`values-${paths.length}.json`);
      if (typeof each !== 'string') await fs.writeFile(path, standIns.printJson(toJson(each)), { mode: 0o600 });
      paths.push(path);
    }
    return paths;
  }

  /** Removes the folder. It is synchronous, so that it also works while the process exits. */
  remove(): void {
    if (this.folder !== undefined) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private async getPath(name: string): Promise<string> {
    this.folder ??= await fs.mkdtemp(join(tmpdir(), 'jobnet-helm-'));
    return join(this.folder, name);
  }
}

function areInPlace(parent: string, subcharts: readonly Subchart[]): boolean {
  return subcharts.every(
    ({ folder, subcharts: own }) => folder !== undefined && isPlacedIn(parent, folder) && areInPlace(folder, own),
  );
}

/** Stages subcharts. Helm knows each by the name in its `Chart.yaml`, so no name from a file has to become a path. */
async function placeSubcharts(parent: string, staged: string, subcharts: readonly Subchart[]): Promise<void> {
  const [source, target] = [posix.join(parent, 'charts'), join(staged, 'charts')];
  const isReplaced = (file: string): boolean =>
    subcharts.some(({ name, folder }) => folder === posix.join(source, file) || isArchiveOf(name, file));
  await linkEntries(source, target, (name) => !isReplaced(name));
  const atHand = new Set(subcharts.flatMap(({ name, folder }) => (folder === undefined ? [] : name)));
  const wanted = subcharts.filter(({ name, folder }) => folder !== undefined || !atHand.has(name));
  for (const aliases of groupBy(wanted, ({ name, folder }) => folder ?? name).values()) {
    const [{ name, folder }] = aliases;
    const own = await fs.mkdtemp(join(target, 'subchart-'));
    if (folder === undefined) {
      // Helm insists on every dependency, also on one that is turned off.
      await fs.writeFile(join(own, CHART_FILE), JSON.stringify({ apiVersion: 'v2', name, version: '0.0.0' }));
      continue;
    }
    await placePackagedFiles(folder, own);
    await placeSubcharts(
      folder,
      own,
      aliases.flatMap((each) => each.subcharts),
    );
  }
}

/** Stages a dependency without what its `.helmignore` lists, which Helm applies on packing and not in `charts/`. */
async function placePackagedFiles(chart: string, target: string): Promise<void> {
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    readRegularFile(join(chart, '.helmignore')) ?? '',
  );
  const isPacked = (path: string): boolean =>
    !patterns.ignores(relative(chart, path).replaceAll(sep, '/') + (findKind(path) === 'folder' ? '/' : ''));
  const templates = join(chart, 'templates');
  const paths = findKind(templates) === 'folder' ? await fs.readdir(templates, { recursive: true }) : [];
  const isLinkable = paths.every((path) => isPacked(join(templates, path)));
  await linkEntries(chart, target, (name) =>
    name === 'templates' ? isLinkable : name !== 'charts' && isPacked(join(chart, name)),
  );
  if (!isLinkable)
    await fs.cp(templates, join(target, 'templates'), { recursive: true, dereference: true, filter: isPacked });
}

async function linkEntries(source: string, target: string, isWanted: (name: string) => boolean): Promise<void> {
  await fs.mkdir(target, { recursive: true });
  for (const name of listNames(source).filter(isWanted)) {
    const [from, to] = [join(source, name), join(target, name)];
    // Windows lets any user link a folder, but not a file.
    if (process.platform === 'win32' && findKind(from) === 'file') await fs.copyFile(from, to);
    else await fs.symlink(from, to, 'junction');
  }
}

/** Finds the dependencies of a chart where they lie, so that nobody has to run `helm dependency build`. */
import { posix } from 'node:path';
import type { Span } from '../../manifests/source-file';
import { followPath, isWithin } from '../../util/paths';
import { BuildError, type BuildFailure } from '../failure';
import type { Inputs } from '../inputs';
import { findFetchedFolder } from '../remote';
import { readChartName, readDependencies, type ChartName, type Dependency } from './chart-file';
import { CHART_FILE, isArchiveOf, isPlacedIn, type Release, type Subchart } from './release';
import { Chart, type FindFile } from './values';
import { fitsRange } from './versions';

/** Bounds the search, which is exponential if each chart uses the next one twice. */
const MOST_SUBCHARTS = 500;
const FILE_SCHEME = 'file://';

interface ChartFolder {
  /** The chart's folder. Undefined for an archive, which Helm finds by itself. */
  readonly folder: string | undefined;
  /** The chart merely lies beside its parent, and is still deployed by itself too. */
  readonly isBorrowed?: boolean;
}

/** The way from the chart of the release to one of its subcharts. */
interface Descent {
  readonly chart: Chart;
  readonly above: readonly string[];
  readonly isOn: boolean;
  readonly isBorrowed: boolean;
  /** Where the release's own chart asks for this subchart. */
  readonly at?: Span;
}

/**
 * The subcharts of a release. Undefined if a needed one is missing; each is recorded as a failure.
 * @param at The text that asks for the release.
 */
export function findSubcharts(inputs: Inputs, release: Release, at: Span): Subchart[] | undefined {
  const finder = new Finder(inputs, release, at);
  const subcharts = finder.listSubcharts({ chart: finder.top, above: [], isOn: true, isBorrowed: false });
  inputs.failures.push(...finder.failures);
  return finder.failures.length > 0 ? undefined : subcharts;
}

class Finder {
  readonly failures: BuildFailure[] = [];
  readonly top: Chart;
  private readonly find: FindFile = (path) => this.inputs.peek(path);
  private count = 0;

  constructor(
    private readonly inputs: Inputs,
    release: Release,
    private readonly at: Span,
  ) {
    this.top = Chart.of(release, this.find);
  }

  listSubcharts(parent: Descent): Subchart[] {
    const { folder } = parent.chart;
    const declared = readDependencies(folder, this.find);
    // Helm also installs whatever lies in `charts/` without being declared.
    const undeclared = this.listFoldersIn(posix.join(folder, 'charts')).flatMap((each): Dependency | [] => {
      const name = readChartName(each, this.find)?.name;
      if (name === undefined || declared.some((dependency) => dependency.name === name)) return [];
      return { name, key: name, range: '', pinned: '', repository: '', conditions: [], tags: [], at: this.at };
    });
    return [...declared, ...undeclared].flatMap((dependency) => {
      const at = parent.at ?? (posix.basename(dependency.at.file.path) === CHART_FILE ? dependency.at : this.at);
      try {
        return this.resolve(dependency, parent, at) ?? [];
      } catch (error) {
        if (!(error instanceof BuildError)) throw error;
        const cause = `the chart was not rendered, because its dependency "${dependency.name}" ${error.message}`;
        this.failures.push({ at, cause, kind: 'failed', remedy: error.details.remedy, chart: this.top.folder });
        return [];
      }
    });
  }

  /**
   * Finds the chart of a dependency.
   * @throws BuildError whose cause is a predicate, such as "depends on itself".
   */
  private resolve(dependency: Dependency, parent: Descent, at: Span): Subchart | undefined {
    const { name, key } = dependency;
    const above = [...parent.above, parent.chart.folder];
    if ((this.count += 1) > MOST_SUBCHARTS) throw makeRefusal(at, `is past the limit of ${MOST_SUBCHARTS} subcharts`);
    const place = this.findLocal(dependency, parent.chart.folder);
    if (place && place.folder === undefined) return undefined;
    const local = place?.folder === undefined ? undefined : parent.chart.child(key, place.folder, this.find);
    const { isOn: isOwnOn, condition } = this.decide(dependency, parent.chart, local);
    const isOn = parent.isOn && isOwnOn;
    if (!local && !isOn) return { name, key, folder: undefined, isOn, condition, subcharts: [] };
    // Helm does not complain of a missing dependency of a chart that itself lies in `charts/`.
    if (!local && isPlacedIn(parent.above.at(-1), parent.chart.folder)) return undefined;
    const chart = local ?? parent.chart.child(key, this.requireRemote(dependency, parent.chart.folder, at), this.find);
    if (above.includes(chart.folder)) throw makeRefusal(at, 'depends on itself');
    const isBorrowed = parent.isBorrowed || place?.isBorrowed === true;
    (isBorrowed ? this.inputs.borrowedCharts : this.inputs.charts).add(chart.folder);
    return {
      name,
      key,
      folder: chart.folder,
      isOn,
      condition,
      subcharts: this.listSubcharts({ chart, above, isOn, isBorrowed, at }),
    };
  }

  /**
   * Finds a dependency in the repository. A `file://` source comes before its archive, which is only an earlier copy.
   */
  private findLocal({ name, range, repository }: Dependency, parent: string): ChartFolder | undefined {
    const fits = (folder: string): boolean => {
      const chart = this.readNameFrom(parent, folder);
      return chart?.name === name && fitsRange(chart.version, range);
    };
    const home = posix.join(parent, 'charts');
    const placed = this.listFoldersIn(home).filter((folder) => readChartName(folder, this.find)?.name === name);
    const own = placed.find(fits) ?? placed[0] ?? [findSource(repository, parent)].find((each) => each && fits(each));
    if (own !== undefined) return { folder: own };
    if (this.inputs.listNamesIn(home).some((each) => isArchiveOf(name, each))) return { folder: undefined };
    if (repository.startsWith(FILE_SCHEME)) return undefined;
    const shelf = posix.dirname(parent);
    const isNear = (folder: string): boolean => folder !== parent && posix.dirname(folder) === shelf && fits(folder);
    const isListable = isWithin(this.inputs.getWorkspaceFolder(`${parent}/`), parent);
    const beside = [posix.join(shelf, name)].find(isNear) ?? (isListable ? this.listFoldersIn(shelf) : []).find(isNear);
    return beside === undefined ? undefined : { folder: beside, isBorrowed: true };
  }

  /** @throws BuildError */
  private requireRemote({ name, range, pinned, repository }: Dependency, parent: string, at: Span): string {
    const source = findSource(repository, parent);
    if (source !== undefined) {
      const found = this.readNameFrom(parent, source);
      const fault =
        found?.name === name ? `is at version ${found.version}, and not ${range}` : `is not at ${repository}`;
      throw makeRefusal(at, fault);
    }
    if (!/^[a-z]+:\/\//.test(repository))
      throw makeRefusal(
        at,
        'is not in charts/',
        `Run "helm dependency build ${this.inputs.getFolderArgument(parent)}"`,
      );
    try {
      return this.inputs.requireFetched({ kind: 'chart', url: repository, name, version: pinned }, at);
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      throw makeRefusal(
        at,
        error.details.kind === 'remote' ? 'has not been fetched' : 'cannot be fetched',
        error.details.remedy,
      );
    }
  }

  /**
   * Whether a dependency is on. The first condition that holds a boolean decides; else one true tag or no false tag.
   */
  private decide(
    { key, conditions, tags }: Dependency,
    parent: Chart,
    own: Chart | undefined,
  ): Pick<Subchart, 'isOn' | 'condition'> {
    const read = (path: readonly string[]): unknown =>
      (own && path[0] === key ? own.values.get(...path.slice(1)) : parent.values.get(...path)).boolean();
    const condition = conditions.find((path) => typeof read(path) === 'boolean');
    if (condition) return { isOn: read(condition) === true, condition };
    const states = tags.map((tag) => this.top.values.get('tags', tag).boolean());
    return { isOn: states.includes(true) || !states.includes(false), condition };
  }

  /** The name and version of the chart in a folder. Undefined if a fetched parent reaches out into the user's files. */
  private readNameFrom(parent: string, folder: string): ChartName | undefined {
    const top = findFetchedFolder(parent);
    return top === undefined || isWithin(top, `${folder}/`) ? readChartName(folder, this.find) : undefined;
  }

  /** The folders that may hold charts. Helm passes over names that start with a dot or an underscore. */
  private listFoldersIn(folder: string): string[] {
    const names = this.inputs.listNamesIn(folder).filter((name) => !/^[._]|\.tgz$/.test(name));
    return names.map((name) => posix.join(folder, name));
  }
}

function findSource(repository: string, parent: string): string | undefined {
  if (!repository.startsWith(FILE_SCHEME)) return undefined;
  return followPath(parent, repository.slice(FILE_SCHEME.length)).replace(/(?<=.)\/$/, '');
}

function makeRefusal(at: Span, predicate: string, remedy = 'Correct the dependency in Chart.yaml'): BuildError {
  return new BuildError(at, predicate, { kind: 'failed', remedy });
}

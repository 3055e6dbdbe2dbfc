import { posix } from 'node:path';
import type { Doubt } from '../manifests/doubt';
import { Field } from '../manifests/field';
import type { Node } from '../manifests/nodes';
import type { Manifests } from '../manifests/read';
import type { SourceFile, Span } from '../manifests/source-file';
import { isWithin } from '../util/paths';
import type { Deferred, Steps } from '../util/steps';
import { hideUrlCredentials } from '../util/url-credentials';
import { quoteForShell } from '../util/words';
import { BuildError, MissingTarget, Unsupported, type BuildFailure } from './failure';
import type { Rendered, Rendering } from './helm/output';
import { isChartContent, makeReleaseKey, type Release } from './helm/release';
import { findRefusalToFetch, KEEP_A_COPY, makeRemoteKey, type Remote } from './remote';

/** A `labelSelector` that was tried on an object. */
export interface PatchTargetTest {
  readonly selector: Field;
  /** The object as it was at that step of the build. */
  readonly object: Node;
  readonly isMatch: boolean;
}

export interface Kustomization {
  readonly root: Field;
  /** The folder to which the kustomization's paths are relative. */
  readonly folder: string;
  /** The file that the kustomization was read from. Undefined for one that a controller generates. */
  readonly path?: string;
}

/** All that a build knows of the outside world. */
export interface BuildFiles {
  /** The file at a path. Undefined for a folder, and for a file that is missing or unreadable. */
  file(path: string): SourceFile | undefined;
  /** The objects of a file. Every build asks for them, so the answers should be cached. */
  manifests(file: SourceFile): Deferred<Manifests>;
  /** The paths of the YAML and JSON files at any depth, in order. */
  listFilesBelow(folder: string): readonly string[];
  /** The names of the files and folders in a folder on disk, in order. */
  listNamesIn(folder: string): readonly string[];
  /** Helm's result for a release. Undefined until Helm has finished. */
  rendering(release: Release): Rendering | undefined;
  /** The renderings of the releases that differ only in their inline values, the latest first. */
  listSimilarRenderings(release: Release): readonly Rendered[];
  /** The folder that holds a checkout or a chart, if it has been fetched. */
  fetched(remote: Remote): string | undefined;
  /** The workspace folder that serves a path. */
  getWorkspaceFolder(path: string): string;
}

/** Reads the outside world for one build, and records what the build depends on and what went wrong. */
export class Inputs {
  /** Every path that was looked up, with what was there. A file that a build reads is no loose manifest. */
  readonly read = new Map<string, SourceFile | undefined>();
  readonly listedFolders = new Set<string>();
  /** The folders of the charts that the build deploys. */
  readonly charts = new Set<string>();
  /**
   * The folders of charts that serve as dependencies because they lie beside another. They are still charts of their
   * own.
   */
  readonly borrowedCharts = new Set<string>();
  readonly releases = new Map<string, Release>();
  readonly remotes = new Map<string, Remote>();
  /** For each folder of the cache that the build uses, the text that refers to it. */
  readonly fetchedAt = new Map<string, Span>();
  /** The kustomizations that the build starts from, with what an entry point adds to them. */
  readonly kustomizations: Kustomization[] = [];
  readonly failures: BuildFailure[] = [];
  /** What is not checked, even though the build succeeded. */
  readonly doubts: Doubt[] = [];
  readonly labelTests: PatchTargetTest[] = [];
  private readonly peeked = new Set<string>();
  /** Why a kustomization may not use a path, as a clause. Set where a controller sees only part of the disk. */
  refusePath: ((path: string) => string | undefined) | undefined;
  private hasBrokenManifest = false;

  constructor(private readonly files: BuildFiles) {}

  /** Whether the file goes into the build, or would if it existed. */
  reads(path: string): boolean {
    return this.read.has(path) || this.rendersFile(path);
  }

  /** Whether the file is part of a chart that the build deploys. */
  rendersFile(path: string): boolean {
    for (const chart of this.charts) if (isChartContent(chart, path)) return true;
    for (const chart of this.borrowedCharts) if (isChartContent(chart, path)) return true;
    return false;
  }

  /** Whether a change to the file can change the build. */
  dependsOn(path: string): boolean {
    return (
      this.reads(path) ||
      this.peeked.has(path) ||
      [...this.listedFolders].some((folder) => isWithin(folder, path) || isWithin(path, `${folder}/`))
    );
  }

  /** Runs one step of the build, and goes on without it if it fails. */
  attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.record(error);
    }
  }

  attemptEach<T>(items: readonly T[], step: (item: T) => void): void {
    for (const item of items) this.attempt(() => step(item));
  }

  /** As `attempt`, for work that can pause. Returns undefined if the work fails. */
  *run<Result>(steps: Steps<Result>): Steps<Result | undefined> {
    let result: Result | undefined;
    try {
      result = yield* steps;
    } catch (error) {
      this.record(error);
    }
    yield;
    return result;
  }

  *runEach<T>(items: readonly T[], stepsFor: (item: T) => Steps): Steps {
    for (const item of items) yield* this.run(stepsFor(item));
  }

  find(path: string): SourceFile | undefined {
    const file = this.files.file(path);
    this.read.set(path, file);
    return file;
  }

  /** As `find`, but the file does not become an input of the build. */
  peek(path: string): SourceFile | undefined {
    this.peeked.add(path);
    return this.files.file(path);
  }

  listNamesIn(folder: string): readonly string[] {
    this.listedFolders.add(folder);
    return this.files.listNamesIn(folder);
  }

  /** Lists the files below a folder, without making them inputs of the build. */
  listFilesBelow(folder: string): readonly string[] {
    this.listedFolders.add(folder);
    return this.files.listFilesBelow(folder);
  }

  *getManifests(file: SourceFile): Steps<Manifests> {
    const manifests = yield* this.files.manifests(file);
    this.hasBrokenManifest ||= manifests.problems.length > 0;
    return manifests;
  }

  findRendering(release: Release): Rendering | undefined {
    this.releases.set(makeReleaseKey(release), release);
    return this.files.rendering(release);
  }

  listSimilarRenderings(release: Release): readonly Rendered[] {
    return this.files.listSimilarRenderings(release);
  }

  /** The folder in the cache that holds a remote. @throws BuildError unless it has been fetched. */
  requireFetched(remote: Remote, at: Span): string {
    this.remotes.set(makeRemoteKey(remote), remote);
    const refusal = findRefusalToFetch(remote);
    const folder = refusal === undefined ? this.files.fetched(remote) : undefined;
    if (folder !== undefined) {
      if (!this.fetchedAt.has(folder)) this.fetchedAt.set(folder, at);
      return folder;
    }
    const name = remote.kind === 'chart' ? `the chart "${remote.name}"` : `"${hideUrlCredentials(remote.url)}"`;
    if (refusal !== undefined)
      throw new Unsupported(at, `${name} is remote, and cannot be fetched because ${refusal}`, KEEP_A_COPY);
    throw new BuildError(at, `${name} is remote, and has not been fetched`, {
      kind: 'remote',
      remedy: 'Run "jobnet fetch"',
    });
  }

  getWorkspaceFolder(path: string): string {
    return this.files.getWorkspaceFolder(path);
  }

  /** A folder as a word of a shell command that is run in the root of its workspace. */
  getFolderArgument(folder: string): string {
    const path = posix.relative(this.getWorkspaceFolder(`${folder}/`), folder).replace(/^-/, './-') || '.';
    return /^[\w./@+-]+$/.test(path) ? path : quoteForShell(path);
  }

  private record(error: unknown): void {
    if (!(error instanceof BuildError)) throw error;
    const isConsequence = error instanceof MissingTarget && (this.failures.length > 0 || this.hasBrokenManifest);
    if (!isConsequence) this.failures.push({ at: error.at, cause: error.message, ...error.details });
  }
}

import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import type { Workspace } from '../analysis/workspace';
import { isChartContent, listChartFolders, makeReleaseKey, type Release } from '../rendering/helm/release';
import { renderRelease } from '../sources/helm';
import { isWithin } from '../util/paths';
import type { Feature, Session } from './session';

/** Runs Helm in the background: once for each release, and again whenever one of its files changes on disk. */
export const registerCharts: Feature = (session) => {
  const renderer = new Renderer(session);
  session.background.onSettled(() => renderer.catchUp());
  session.shutdownSignal.addEventListener('abort', () => renderer.stop());
  session.onDiskChange((path) => renderer.onChangedOnDisk(path));
  return {};
};

/** The most Helm runs at once, since an editor shares the machine with other work. */
const MOST_AT_ONCE = 4;

class Renderer {
  private workspace: Workspace | undefined;
  /** The releases that have been rendered from the files as they are, or are being so. */
  private readonly current = new Map<string, Release>();
  private readonly running = new Map<string, AbortController>();
  /** The releases that wait to be rendered, the next one first. */
  private waiting: Release[] = [];

  constructor(private readonly session: Session) {}

  onChangedOnDisk(path: string): void {
    for (const [key, release] of this.current) if (isRenderedFrom(release, path)) this.forget(key);
  }

  catchUp(): void {
    const { workspace, open, typingIn } = this.session;
    const releases = workspace.listReleases();
    const wanted = new Set(workspace === this.workspace ? releases.map(makeReleaseKey) : []);
    this.workspace = workspace;
    for (const key of this.current.keys()) if (!wanted.has(key)) this.forget(key);
    const missing = releases.filter((release) => !this.current.has(makeReleaseKey(release)));
    if (missing.length + this.running.size === 0) workspace.keepRenderings(releases);
    const paths = [...open.keys()].sort((a, b) => Number(b === typingIn) - Number(a === typingIn));
    const urgent =
      missing.length > 1 ? paths.flatMap((path) => workspace.listReleasesOf(path)).map(makeReleaseKey) : [];
    const rankOf = (release: Release): number => urgent.indexOf(makeReleaseKey(release)) + 1 || urgent.length + 1;
    this.waiting = missing.sort((a, b) => rankOf(a) - rankOf(b));
    this.startWaiting(workspace);
  }

  stop(): void {
    for (const key of this.running.keys()) this.forget(key);
  }

  private forget(key: string): void {
    this.current.delete(key);
    this.running.get(key)?.abort();
    this.running.delete(key);
  }

  private startWaiting(workspace: Workspace): void {
    if (this.session.shutdownSignal.aborted) return;
    const room = Math.min(availableParallelism(), MOST_AT_ONCE) - this.running.size;
    for (const release of this.waiting.splice(0, room)) void this.render(release, workspace);
  }

  private async render(release: Release, workspace: Workspace): Promise<void> {
    const [key, controller] = [makeReleaseKey(release), new AbortController()];
    this.current.set(key, release);
    this.running.set(key, controller);
    try {
      const result = await (this.session.options.trusted === true
        ? renderRelease(release, { signal: controller.signal })
        : Promise.resolve({ failure: 'Helm only runs in a trusted workspace', remedy: 'trust-workspace' } as const));
      if (!controller.signal.aborted) workspace.setRendering(release, result);
    } catch (error) {
      if (!controller.signal.aborted) this.session.logFailure(error);
    }
    if (controller.signal.aborted) return;
    this.running.delete(key);
    this.session.background.onChanged();
    this.startWaiting(workspace);
  }
}

/** @param path A file, or a folder that came or went as a whole. */
function isRenderedFrom(release: Release, path: string): boolean {
  const isPartOf = (chart: string): boolean =>
    isChartContent(chart, path) || posix.dirname(path) === chart || isWithin(path, `${chart}/`);
  return release.values.includes(path) || listChartFolders(release).some(isPartOf);
}

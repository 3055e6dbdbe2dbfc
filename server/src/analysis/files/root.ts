import { posix } from 'node:path';
import ignore from 'ignore';
import { readConfig } from '../../config/read';
import { CONFIG_FILE, type Config, type ConfigFile } from '../../config/schema';
import { isUntitledPath, UNTITLED_PREFIX, type SourceFile } from '../../manifests/source-file';
import { CHART_FILE } from '../../rendering/helm/release';
import { isKustomization } from '../../rendering/kustomize/kustomization';
import { isWithin } from '../../util/paths';
import type { RuleReport } from '../environment';

const MANIFEST_NAME = /\.(ya?ml|json)$|\/Kustomization$/i;

export function isManifestName(path: string): boolean {
  return MANIFEST_NAME.test(path);
}

/** A workspace folder and its settings. */
export class Root {
  readonly configPath: string;
  readonly settings: ConfigFile;
  private readonly exclusions;

  constructor(
    readonly folder: string,
    configFile?: SourceFile,
  ) {
    this.configPath = posix.join(folder, CONFIG_FILE);
    this.settings = configFile ? readConfig(configFile) : { config: {}, problems: [] };
    const patterns = this.settings.config.exclude;
    this.exclusions = patterns && ignore({ ignorecase: false }).add(patterns);
  }

  get config(): Config {
    return this.settings.config;
  }

  excludes(path: string): boolean {
    if (!this.exclusions || !isWithin(this.folder, path)) return false;
    return this.exclusions.ignores(path.slice(this.folder.length).replace(/^\//, ''));
  }

  /** A path relative to the root. An untitled document goes by its name. */
  toRelative(path: string): string {
    return isUntitledPath(path) ? path.slice(UNTITLED_PREFIX.length) : posix.relative(this.folder, path);
  }

  listReports(): RuleReport[] {
    return this.settings.problems.map(({ fix, ...problem }) => ({
      rule: 'invalid-config',
      report: { severity: 'error', ...problem, fixes: () => (fix ? [fix] : []) },
    }));
  }
}

/** The innermost root that holds a path, or else the first. */
export function pickRoot(roots: readonly [Root, ...Root[]], path: string): Root {
  if (roots.length === 1) return roots[0];
  const holding = roots.filter(({ folder }) => isWithin(folder, path));
  return holding.sort((a, b) => b.folder.length - a.folder.length)[0] ?? roots[0];
}

/** Whether a file stands for a whole chart or kustomization, so that a change to it can change the inventory. */
export function isBuildFile(path: string): boolean {
  return (isKustomization(path) || posix.basename(path) === CHART_FILE) && !isUntitledPath(path);
}

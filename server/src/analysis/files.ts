import { posix } from 'node:path';
import ignore from 'ignore';
import { readConfig, type ConfigFile } from '../config/read';
import { CONFIG_FILE, type Config } from '../config/schema';
import { readManifests, skipped, type Manifests, type ReadProblem } from '../manifests/read';
import { identityOf, type Resource } from '../manifests/resource';
import type { SourceFile } from '../manifests/source-file';
import type { FileReport } from './findings';

const MANIFEST_NAME = /\.(ya?ml|json)$|\/Kustomization$/i;

const PROBLEM_RULES = {
  syntax: { rule: 'yaml-syntax', severity: 'error' },
  'duplicate-key': { rule: 'invalid-manifest', severity: 'warning' },
  skipped: { rule: 'input-skipped', severity: 'info' },
} as const satisfies Record<ReadProblem['kind'], unknown>;

export function isManifestName(path: string): boolean {
  return MANIFEST_NAME.test(path);
}

export function isWithin(folder: string, path: string): boolean {
  return path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** The nearest comes first. */
export function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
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

  reports(): FileReport[] {
    return this.settings.problems.map(({ at, message, fix }) => ({
      rule: 'invalid-config',
      report: { severity: 'error', at, message, fixes: () => (fix ? [fix] : []) },
    }));
  }
}

/** One version of a file, and what was read from it. */
export interface FileState {
  readonly file: SourceFile;
  /** Why its text could not be had. */
  readonly unreadable?: string;
  readonly manifests: Manifests;
}

export function readFileState(file: SourceFile, root: Root, unreadable?: string): FileState {
  const nothing = { file, resources: [], problems: [] };
  if (posix.basename(file.path) === CONFIG_FILE || root.excludes(file.path))
    return { file, unreadable, manifests: nothing };
  if (unreadable !== undefined)
    return { file, unreadable, manifests: { ...nothing, problems: [skipped(file, unreadable)] } };
  return { file, manifests: readManifests(file, { defaultNamespace: root.config.defaultNamespace ?? 'default' }) };
}

/** Whether a change of settings leaves the state of a file as it is. */
export function isReadAlike(path: string, before: Root, after: Root): boolean {
  return (
    before.config.defaultNamespace === after.config.defaultNamespace && before.excludes(path) === after.excludes(path)
  );
}

/** While a document does not parse, its last good objects stay in force, so findings in other files do not flicker. */
export function withLastGood(state: FileState, previous: FileState | undefined): FileState {
  const { resources, problems } = state.manifests;
  if (!previous || !problems.some(({ kind }) => kind === 'syntax')) return state;
  const isWhole = ({ incomplete }: Resource): boolean => !incomplete;
  const current = new Set(resources.filter(isWhole).map(identityOf));
  const kept = previous.manifests.resources.filter(
    (resource) => isWhole(resource) && !current.has(identityOf(resource)),
  );
  if (kept.length === 0) return state;
  return { ...state, manifests: { ...state.manifests, resources: [...resources.filter(isWhole), ...kept] } };
}

export function problemReports(problems: readonly ReadProblem[]): FileReport[] {
  return problems.map(({ kind, at, message }) => {
    const { rule, severity } = PROBLEM_RULES[kind];
    return { rule, report: { severity, at, message } };
  });
}

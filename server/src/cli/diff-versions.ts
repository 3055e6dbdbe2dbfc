/** Pairs the environments of two versions, and compares each pair. */
import { posix } from 'node:path';
import type { Environment } from '../analysis/environment';
import { LOOSE_ENVIRONMENT } from '../analysis/findings/finding';
import type { Workspace } from '../analysis/workspace';
import { findAlerts } from '../features/diff/alerts';
import { compareModels } from '../features/diff/compare';
import { findRenamedEnvironments } from '../features/diff/environments';
import type { DiffReport } from '../features/diff/report';
import { findNewlyUnreadSources } from '../features/diff/unreadable';
import type { PodGroup } from '../model/endpoints';
import { toRelativePath } from '../sources/paths';
import { unique } from '../util/collections';
import { isWithin } from '../util/paths';
import { isCovered, makeUnknownEnvironmentError, type InputOptions } from './input';

/** One of the two things that are compared. */
export interface ComparedVersion {
  /** The version as the user wrote it. */
  readonly name: string;
  readonly workspace: Workspace;
  /** The file or folder that was read. */
  readonly path: string;
  /** The folder of this version that stands for the working directory. */
  readonly home: string;
}

/** Compares two versions by environment. One that a version lacks is compared with that version's loose manifests. */
export function compareVersions(
  before: ComparedVersion,
  after: ComparedVersion,
  { environment }: InputOptions,
): Omit<DiffReport, 'notes' | 'describePlace'> {
  const [byOldName, newer] = [getEnvironments(before), getEnvironments(after)];
  const renames = findRenamedEnvironments(byOldName, newer);
  const newName = (name: string): string => renames.find(({ from }) => from === name)?.to ?? name;
  const older = new Map([...byOldName].map(([name, each]) => [newName(name), each]));
  const all = unique([...newer.keys(), ...older.keys()]);
  const names = unique(
    [...newer.keys(), ...byOldName.keys()].filter((name) => isCovered(name, environment)).map(newName),
  );
  if (names.length === 0) throw makeUnknownEnvironmentError(environment, all);
  const oneSided = names.flatMap((name) => listNamespacesJoinedOnce(name, older, newer));
  if (oneSided.length > 0) for (const { workspace } of [before, after]) workspace.joinNamespaces(unique(oneSided));
  const compared = names.flatMap((name) => {
    const [was, is] = [older, newer].map((side) => side.get(name) ?? side.get(LOOSE_ENVIRONMENT));
    if (!was || !is) return [];
    const only = older.has(name) === newer.has(name) ? undefined : (older.get(name) ?? newer.get(name));
    const held = only && new Set(only.model.listAllPods().map(({ id }) => id));
    const isWanted = ({ id }: PodGroup): boolean => held?.has(id) ?? true;
    const old = { workspace: before.workspace, environment: was, path: before.path };
    const current = { workspace: after.workspace, environment: is, path: after.path };
    const unreadSources = findNewlyUnreadSources(old, current);
    const comparison = compareModels(was.model, is.model, { isWanted, unreadSources });
    return [
      { name, before: old, after: current, section: { ...comparison, environments: all.length > 1 ? [name] : [] } },
    ];
  });
  return {
    sections: compared.map(({ section }) => section),
    // What is no longer deployed breaks no promise.
    alerts: findAlerts(compared.filter(({ name }) => newer.has(name))),
    renamedEnvironments: renames.filter(({ to }) => names.includes(to)),
  };
}

/** The namespaces whose loose pods join an environment in one version alone, where they would seem to come or go. */
function listNamespacesJoinedOnce(name: string, ...sides: readonly ReadonlyMap<string, Environment>[]): string[] {
  if (name === LOOSE_ENVIRONMENT || !sides.every((side) => side.has(name))) return [];
  const [was = [], is = []] = sides.map((side) =>
    unique(
      side
        .get(name)
        ?.model.listAllPods()
        .flatMap(({ resource }) => (resource.provenance === 'file' ? resource.namespace : [])) ?? [],
    ),
  );
  return [...was, ...is].filter((namespace) => was.includes(namespace) !== is.includes(namespace));
}

/** A version's environments, by their names below what was read, so that `old/prod` meets `new/prod`. */
function getEnvironments({ workspace, path }: ComparedVersion): Map<string, Environment> {
  const nameOf = ({ name }: Environment): string => {
    const top = workspace.getRoot(`${path}/`).folder;
    const below = posix.join(top, name);
    // A build at the very top is named after that folder, which differs from copy to copy.
    const isTop = name === posix.basename(top) && !workspace.listPaths().some((each) => isWithin(below, each));
    const folder = isTop ? top : below;
    return name !== LOOSE_ENVIRONMENT && isWithin(path, `${folder}/`) ? toRelativePath(path, folder) || '.' : name;
  };
  return new Map(workspace.listEnvironments().map((environment) => [nameOf(environment), environment]));
}

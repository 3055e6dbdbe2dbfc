/** Chooses the resource that the preview and the explanation are about. */
import type { Environment } from '../../analysis/environment';
import { listTargetsAmong, makeTargetId, type Target } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { describeResource, type Resource } from '../../manifests/resource';
import { contains, toVisibleSpan, type Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import type { Subject } from '../../model/model';
import { listSelections } from '../../model/selections';
import { unique } from '../../util/collections';
import { pluralise } from '../../util/words';
import type { OpenedFolds } from './view';

export interface FocusQuery {
  readonly cursor?: { readonly path: string; readonly offset: number };
  /** The id of the resource in focus so far. It stays there unless the cursor points elsewhere. */
  readonly current?: string;
  /** The folds that are open in the graph of that resource. */
  readonly opened?: OpenedFolds;
}

export interface Focus extends Target {
  /** Why this resource is in focus, where that is not plain. */
  readonly note?: string;
}

export function findFocus(workspace: Workspace, { cursor, current }: FocusQuery): Focus | undefined {
  const held = current === undefined ? undefined : findTargetById(workspace, current);
  return (cursor && findFocusAt(workspace, cursor, held)) ?? held ?? findFirstTarget(workspace, cursor?.path);
}

/** The resource with pods that has an id, found without going through the others. */
export function findTargetById(workspace: Workspace, id: string): Target | undefined {
  const [, path] = JSON.parse(id) as [string, string];
  const among = (environment: Environment, subjects: readonly Subject[]): Target[] =>
    subjects
      .filter(hasPods)
      .map(({ resource }) => ({ environment, resource }))
      .filter((target) => makeTargetId(target) === id);
  // Every environment holds a loose resource, and the chosen one goes first.
  const environments = [workspace.getEnvironment(path), ...workspace.listEnvironments()];
  const [filed] = environments.flatMap((environment) => among(environment, environment.listSubjectsIn(path)));
  // The id of a rendered resource names the rendered text, which is not what it is filed under.
  return filed ?? environments.flatMap((environment) => among(environment, environment.listSubjects()))[0];
}

/** The resource whose document holds the cursor. */
export function findSubjectAt(
  environment: Environment,
  { path, offset }: NonNullable<FocusQuery['cursor']>,
): Subject | undefined {
  const subjects = environment.listSubjectsIn(path);
  // A comment above a document belongs to it, and trailing lines to the last one.
  return subjects.find(({ resource }) => toVisibleSpan(resource.root.fullSpan).end >= offset) ?? subjects.at(-1);
}

function findFocusAt(
  workspace: Workspace,
  { path, offset }: NonNullable<FocusQuery['cursor']>,
  held: Target | undefined,
): Focus | undefined {
  const environment = workspace.getEnvironment(path);
  const subject = findSubjectAt(environment, { path, offset });
  if (!subject) return undefined;
  if (hasPods(subject)) return { environment, resource: subject.resource };

  const selected = listSelectedResources(subject, environment);
  const candidates = selected.length > 0 ? selected : listIntendedResources(subject.resource, workspace, environment);
  const resource =
    candidates.find((each) => each === held?.resource) ??
    candidates.find((each) => environment.model.findPrediction(each)?.isJob) ??
    candidates[0];
  const note = describeSelection(subject, selected.length);
  if (resource) return { environment, resource, note };
  const fallback = note === undefined ? undefined : (held ?? findFirstTarget(workspace, path));
  return fallback && { ...fallback, note };
}

function listSelectedResources({ prediction }: Subject, { model }: Environment): Resource[] {
  const { policies = [], services = [] } = prediction;
  const selections = policies.flatMap(listSelections).filter(({ use }) => use === 'subject');
  const groups = [
    ...selections.flatMap((selection) => model.selectPods(selection)),
    ...services.flatMap((service) => model.listBackends(service)),
    ...[...(prediction.flows?.(model) ?? [])].map(({ to }) => to).filter(isPodGroup),
  ];
  return unique(groups.map(({ resource }) => resource));
}

/** The resources that the findings on a resource point to: those that a mistaken selector was meant for. */
function listIntendedResources(resource: Resource, workspace: Workspace, environment: Environment): Resource[] {
  return workspace
    .listFindingsIn(toVisibleSpan(resource.root.span).file.path)
    .filter(({ at }) => holds(resource, at))
    .flatMap(({ related }) => related)
    .flatMap(({ at }) => environment.listSubjectsIn(at.file.path).filter((subject) => holds(subject.resource, at)))
    .filter(hasPods)
    .map((subject) => subject.resource);
}

export function holds({ root }: Resource, { file, start }: Span): boolean {
  return contains(toVisibleSpan(root.fullSpan), file.path, start);
}

function describeSelection({ resource, prediction }: Subject, selected: number): string | undefined {
  if (!prediction.policies?.some(({ doubt }) => !doubt) || selected === 1) return undefined;
  const what = selected === 0 ? 'no pod of this workspace' : `${pluralise(selected - 1, 'other workload')} too`;
  return `${describeResource(resource)} selects ${what}.`;
}

function findFirstTarget(workspace: Workspace, path: string | undefined): Target | undefined {
  const environments = workspace.listEnvironments();
  const inFile = environments.flatMap((environment) =>
    (path === undefined ? [] : environment.listSubjectsIn(path))
      .filter(hasPods)
      .map(({ resource }) => ({ environment, resource })),
  );
  return (
    inFile[0] ?? environments.flatMap((environment) => listTargetsAmong(environment.listSubjects(), environment))[0]
  );
}

function hasPods({ prediction }: Subject): boolean {
  return (prediction.pods?.length ?? 0) > 0;
}

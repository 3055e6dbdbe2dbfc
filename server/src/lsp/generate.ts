import { posix } from 'node:path';
import { ErrorCodes, ResponseError } from 'vscode-languageserver';
import { anchorOf, pathOf } from '../analysis/generation/placement';
import { earlierChoices, Run } from '../analysis/generation/run';
import { Saver, type Saving } from '../analysis/generation/saving';
import { editedTexts, splicesFor, spliceTo } from '../analysis/proof';
import {
  distinctTargets,
  namespaceTargets,
  scopeOf,
  targetId,
  targetsAmong,
  type AnyTarget,
  type NamespaceTarget,
  type Target,
} from '../analysis/targets';
import type { Workspace } from '../analysis/workspace';
import { choicesFrom, questionsFor } from '../generate/questions';
import { describeNamespace, FAMILIES } from '../generate/scopes';
import { displayName } from '../manifests/resource';
import { contains, visibleSpan } from '../manifests/source-file';
import { readRegularFile } from '../sources/disk';
import { toPath, toUri, toWorkspaceEdit } from './convert';
import {
  GENERATE_REQUEST,
  NAMESPACE_TARGETS_REQUEST,
  QUESTIONS_REQUEST,
  TARGETS_REQUEST,
  type GenerateParams,
  type GenerateResult,
  type QuestionsResult,
  type TargetInfo,
  type TargetsParams,
} from './protocol';
import type { Cursor, Feature, Session } from './session';

export const generation: Feature = (session) => {
  const { connection } = session;
  connection.onRequest(TARGETS_REQUEST, async ({ uri, position }: TargetsParams): Promise<TargetInfo[]> => {
    await session.background.caughtUp();
    const cursor = uri !== undefined && position ? session.cursorAt(uri, position) : undefined;
    const atCursor = new Set(targetsAt(cursor, session).map(({ resource }) => resource));
    return resourceTargets(session.workspace).map((target) => ({
      ...describeTarget(target, session.workspace),
      atCursor: atCursor.has(target.resource),
    }));
  });

  connection.onRequest(NAMESPACE_TARGETS_REQUEST, async (): Promise<TargetInfo[]> => {
    await session.background.caughtUp();
    return widerTargets(session.workspace).map((target) => describeNamespaceTarget(target, session.workspace));
  });

  connection.onRequest(QUESTIONS_REQUEST, async (params: GenerateParams): Promise<QuestionsResult> => {
    await session.background.caughtUp();
    const target = targetWithId(params.target, session.workspace);
    const [scope, { model }] = [scopeOf(target), target.environment];
    return { title: scope.title, questions: questionsFor(scope, earlierChoices(scope, model), model) };
  });

  connection.onRequest(
    GENERATE_REQUEST,
    async ({ ticked, savedAs, ...params }: GenerateParams): Promise<GenerateResult> => {
      await session.background.caughtUp();
      const { workspace } = session;
      const target = targetWithId(params.target, workspace);
      const run = new Run([target], (earlier) =>
        ticked ? choicesFrom(ticked, scopeOf(target), target.environment.model) : earlier,
      );
      const saver = new Saver(workspace, run, readRegularFile);
      return resultOf(saver.plan(target, savedAs === undefined ? undefined : toPath(savedAs)), workspace);
    },
  );
  return {};
};

export function targetsAt(cursor: Cursor | undefined, { workspace }: Session): Target[] {
  if (!cursor) return [];
  const environment = workspace.environmentOf(cursor.file.path);
  return targetsAmong(environment.subjectsIn(cursor.file.path), environment).filter(({ resource }) =>
    contains(visibleSpan(resource.root.fullSpan), cursor.file.path, cursor.offset),
  );
}

function resultOf(
  { yaml, path, before, after, edits, steps, notes, outcome }: Saving,
  workspace: Workspace,
): GenerateResult {
  const update = before !== undefined && before !== after ? [spliceTo({ path, text: before }, after)] : [];
  const splices = [...update, ...(splicesFor(workspace, edits) ?? [])];
  const field = edits.find((edit) => edit === outcome.embedded)?.field;
  const reviewed = field ? visibleSpan(field.span).file.path : update[0]?.file.path;
  const text = reviewed === undefined ? undefined : editedTexts(splices).get(reviewed);
  return {
    yaml,
    uri: toUri(path),
    isNew: before === undefined && yaml !== '',
    edit: toWorkspaceEdit(splices),
    review: reviewed === undefined || text === undefined ? undefined : { uri: toUri(reviewed), text },
    steps,
    notes: [...(yaml === '' ? outcome.notes : []), ...notes],
  };
}

function targetWithId(id: string, workspace: Workspace): AnyTarget {
  const isMeant = (target: AnyTarget): boolean => targetId(target) === id;
  const target = resourceTargets(workspace).find(isMeant) ?? widerTargets(workspace).find(isMeant);
  if (!target) throw new ResponseError(ErrorCodes.InvalidParams, 'That resource is no longer in the workspace.');
  return target;
}

function resourceTargets(workspace: Workspace): Target[] {
  return distinctTargets(
    workspace.environments().flatMap((environment) => targetsAmong(environment.subjects(), environment)),
  );
}

function widerTargets(workspace: Workspace): NamespaceTarget[] {
  return namespaceTargets(workspace.environments()).flatMap((target) =>
    [undefined, ...FAMILIES].map((family) => ({ ...target, family })),
  );
}

function describeTarget(target: Target, workspace: Workspace): Omit<TargetInfo, 'atCursor'> {
  const { resource, environment } = target;
  const path = pathOf(resource);
  const place = posix.relative(workspace.rootOf(path).folder, path);
  const built = resource.provenance === 'file' ? [] : [environment.name];
  return {
    id: targetId(target),
    label: `${resource.kind}/${displayName(resource)}`,
    description: [resource.namespace, place, ...built].filter(Boolean).join(' · '),
    uri: toUri(path),
  };
}

function describeNamespaceTarget(target: NamespaceTarget, workspace: Workspace): TargetInfo {
  const { family, namespace, environment } = target;
  const anchor = anchorOf(target);
  const what = family ? 'does not keep them apart' : 'default deny, and rules for every pod';
  return {
    id: targetId(target),
    label: `${family ? `Any ${family.noun}` : 'Everything'} in ${describeNamespace(namespace)}`,
    description: [what, ...(workspace.environments().length > 1 ? [environment.name] : [])].join(' · '),
    uri: toUri(anchor ? pathOf(anchor) : workspace.rootOf('').folder),
    atCursor: false,
  };
}

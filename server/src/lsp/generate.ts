import { CreateFile, ErrorCodes, ResponseError, type TextDocumentEdit } from 'vscode-languageserver';
import { findAnchor, getPath } from '../analysis/generation/placement';
import { findRefusalToGenerate } from '../analysis/generation/refusal';
import { getEarlierChoices } from '../analysis/generation/run';
import { makeSpliceTo } from '../analysis/splices';
import {
  buildScope,
  listNamespaceTargets,
  listTargets,
  listTargetsAmong,
  makeTargetId,
  type AnyTarget,
  type NamespaceTarget,
  type Target,
} from '../analysis/targets';
import type { Workspace } from '../analysis/workspace';
import { planChange, type GeneratedChange, type ProposedFile } from '../features/generation/change';
import { reviewChange } from '../features/generation/review';
import { describeNamespace } from '../generate/build-scope';
import { listQuestionsFor } from '../generate/questions';
import { getDisplayName } from '../manifests/resource';
import { contains, toVisibleSpan } from '../manifests/source-file';
import { listLikelyFamilies } from '../operators/families';
import { readRegularFile } from '../sources/disk';
import { describeError } from '../util/words';
import { toRange, toUri } from './convert';
import {
  GENERATE_REQUEST,
  NAMESPACE_TARGETS_REQUEST,
  QUESTIONS_REQUEST,
  REFUSAL_CODE,
  TARGETS_REQUEST,
  type GenerateParams,
  type GenerateResult,
  type QuestionsResult,
  type TargetInfo,
  type TargetsParams,
} from './protocol';
import type { Cursor, Feature, Session } from './session';

export const registerGeneration: Feature = (session) => {
  const { connection } = session;
  connection.onRequest(TARGETS_REQUEST, async ({ uri, position }: TargetsParams): Promise<TargetInfo[]> => {
    await session.background.waitForAnalysis();
    const cursor = uri !== undefined && position ? session.findCursorAt(uri, position) : undefined;
    const atCursor = new Set(listTargetsAt(cursor, session).map(({ resource }) => resource));
    return listTargets(session.workspace.listEnvironments()).map((target) => ({
      ...describeTarget(target, session.workspace),
      atCursor: atCursor.has(target.resource),
    }));
  });

  connection.onRequest(NAMESPACE_TARGETS_REQUEST, async (): Promise<TargetInfo[]> => {
    await session.background.waitForAnalysis();
    return listWiderTargets(session.workspace).map((target) => describeNamespaceTarget(target, session.workspace));
  });

  connection.onRequest(QUESTIONS_REQUEST, async (params: GenerateParams): Promise<QuestionsResult> => {
    await session.background.waitForAnalysis();
    const target = getTargetWithId(params.target, session.workspace);
    refuseIfUnread(target, session.workspace);
    const [scope, { model }] = [buildScope(target), target.environment];
    return { title: scope.title, questions: listQuestionsFor(scope, getEarlierChoices(scope, model), model) };
  });

  connection.onRequest(GENERATE_REQUEST, async (params: GenerateParams): Promise<GenerateResult> => {
    await session.background.waitForAnalysis();
    const { workspace, folders } = session;
    const findTarget = (): AnyTarget => getTargetWithId(params.target, workspace);
    refuseIfUnread(findTarget(), workspace);
    try {
      const change = planChange({ ...params, workspace, folders, findTarget, readFile: readRegularFile });
      return toResult(change, workspace);
    } catch (error) {
      // A plain error would reach the user behind the name of the request.
      throw new ResponseError(ErrorCodes.InvalidParams, describeError(error));
    }
  });
  return {};
};

export function listTargetsAt(cursor: Cursor | undefined, { workspace }: Session): Target[] {
  if (!cursor) return [];
  const environment = workspace.getEnvironment(cursor.file.path);
  return listTargetsAmong(environment.listSubjectsIn(cursor.file.path), environment).filter(({ resource }) =>
    contains(toVisibleSpan(resource.root.fullSpan), cursor.file.path, cursor.offset),
  );
}

function refuseIfUnread(target: AnyTarget, workspace: Workspace): void {
  const refusal = findRefusalToGenerate(workspace, [target]);
  if (refusal !== undefined) throw new ResponseError(REFUSAL_CODE, refusal.join('\n\n'));
}

function toResult(change: GeneratedChange, workspace: Workspace): GenerateResult {
  const { files, policyPath, missing } = change;
  const created = files.filter(({ before }) => before === undefined);
  const creations = created.map(({ path }) => CreateFile.create(toUri(path)));
  return {
    review: reviewChange(change, workspace),
    edit: { documentChanges: [...creations, ...files.map(toDocumentEdit)] },
    files: files.map(({ path, before }) => ({ uri: toUri(path), before })),
    policyUri: policyPath === undefined ? undefined : toUri(policyPath),
    missing,
  };
}

function toDocumentEdit({ path, before = '', after }: ProposedFile): TextDocumentEdit {
  const splice = makeSpliceTo({ path, text: before }, after);
  return {
    textDocument: { uri: toUri(path), version: null },
    edits: [{ range: toRange(splice), newText: splice.text }],
  };
}

function getTargetWithId(id: string, workspace: Workspace): AnyTarget {
  const isMeant = (target: AnyTarget): boolean => makeTargetId(target) === id;
  const target = listTargets(workspace.listEnvironments()).find(isMeant) ?? listWiderTargets(workspace).find(isMeant);
  if (!target) throw new ResponseError(ErrorCodes.InvalidParams, 'That resource is no longer in the workspace.');
  return target;
}

function listWiderTargets(workspace: Workspace): NamespaceTarget[] {
  return listNamespaceTargets(workspace.listEnvironments()).flatMap((target) =>
    [undefined, ...listLikelyFamilies(target.environment.model)].map((family) => ({ ...target, family })),
  );
}

function describeTarget(target: Target, workspace: Workspace): Omit<TargetInfo, 'atCursor'> {
  const { resource, environment } = target;
  const path = getPath(resource);
  const place = workspace.getRoot(path).toRelative(path);
  const built = resource.provenance === 'file' ? [] : [environment.name];
  return {
    id: makeTargetId(target),
    label: `${resource.kind}/${getDisplayName(resource)}`,
    description: [resource.namespace, place, ...built].filter(Boolean).join(' · '),
    uri: toUri(path),
  };
}

function describeNamespaceTarget(target: NamespaceTarget, workspace: Workspace): TargetInfo {
  const { family, namespace, environment } = target;
  const anchor = findAnchor(target);
  const what = family ? 'does not keep them apart' : 'default deny, and rules for every pod';
  return {
    id: makeTargetId(target),
    label: `${family ? `Any ${family.noun}` : 'Everything'} in ${describeNamespace(namespace)}`,
    description: [what, ...(workspace.listEnvironments().length > 1 ? [environment.name] : [])].join(' · '),
    uri: toUri(anchor ? getPath(anchor) : workspace.getRoot('').folder),
    atCursor: false,
  };
}

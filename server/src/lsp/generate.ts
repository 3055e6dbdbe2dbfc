import { posix } from 'node:path';
import { ErrorCodes, ResponseError } from 'vscode-languageserver';
import { distinctTargets, targetId, targetsAmong, type Target } from '../analysis/targets';
import { generatePolicies, printPolicies } from '../generate/generate';
import { sanitisedName } from '../generate/names';
import { displayName } from '../manifests/resource';
import { contains, visibleSpan } from '../manifests/source-file';
import { toUri } from './convert';
import {
  GENERATE_REQUEST,
  TARGETS_REQUEST,
  type GenerateParams,
  type GenerateResult,
  type TargetInfo,
  type TargetsParams,
} from './protocol';
import type { Cursor, Feature, Session } from './session';

export const generation: Feature = (session) => {
  session.connection.onRequest(TARGETS_REQUEST, async ({ uri, position }: TargetsParams): Promise<TargetInfo[]> => {
    await session.caughtUp();
    const cursor = uri !== undefined && position ? session.cursorAt(uri, position) : undefined;
    const atCursor = targetsAt(cursor, session).map(targetId);
    return allTargets(session).map((target) => {
      const { resource } = target;
      const path = pathOf(target);
      return {
        id: targetId(target),
        label: `${resource.kind}/${displayName(resource)}`,
        description: [
          resource.namespace,
          posix.relative(session.workspace.rootOf(path).folder, path),
          ...(resource.provenance === 'file' ? [] : [target.environment.name]),
        ].join(' · '),
        uri: toUri(path),
        atCursor: atCursor.includes(targetId(target)),
      };
    });
  });

  session.connection.onRequest(GENERATE_REQUEST, async (params: GenerateParams): Promise<GenerateResult> => {
    await session.caughtUp();
    const target = allTargets(session).find((each) => targetId(each) === params.target);
    if (!target) throw new ResponseError(ErrorCodes.InvalidParams, 'That resource is no longer in the workspace.');
    const { resource, environment } = target;
    const file = `${sanitisedName(resource.name)}-network-policy.yaml`;
    return {
      yaml: printPolicies(generatePolicies(resource, environment.model).policies),
      uri: toUri(posix.join(posix.dirname(pathOf(target)), file)),
      notes: [],
    };
  });
  return {};
};

export function targetsAt(cursor: Cursor | undefined, { workspace }: Session): Target[] {
  if (!cursor) return [];
  const environment = workspace.environmentOf(cursor.file.path);
  return targetsAmong(environment.subjectsIn(cursor.file.path), environment).filter(({ resource }) =>
    contains(visibleSpan(resource.root.fullSpan), cursor.file.path, cursor.offset),
  );
}

function allTargets({ workspace }: Session): Target[] {
  return distinctTargets(
    workspace.environments().flatMap((environment) => targetsAmong(environment.subjects(), environment)),
  );
}

function pathOf({ resource }: Target): string {
  return visibleSpan(resource.root.span).file.path;
}

import { isDeepStrictEqual } from 'node:util';
import {
  CodeActionKind,
  LSPErrorCodes,
  ResponseError,
  type CodeAction,
  type CodeActionParams,
  type Command,
  type ServerCapabilities,
  type WorkspaceEdit,
} from 'vscode-languageserver';
import type { Finding } from '../analysis/findings/finding';
import { proveFixes } from '../analysis/fixes/offers';
import { makeTargetId } from '../analysis/targets';
import { rankSeverity } from '../config/severity';
import { makeIgnoreSplice } from '../features/ignore';
import { findFollowingFixes } from '../features/labels/follow';
import { describeResource } from '../manifests/resource';
import { toOffset, toPosition } from '../manifests/source-file';
import { uniqueBy } from '../util/collections';
import { fitDiagnostic } from './capabilities';
import { toWorkspaceEdit } from './convert';
import { toDiagnostic } from './diagnostics';
import { listTargetsAt } from './generate';
import { GENERATE_COMMAND } from './protocol';
import type { Feature, Session } from './session';

const GENERATE_KIND = `${CodeActionKind.Refactor}.jobnet.generate`;

/** The server's own command, whose argument is the edit of a fix. */
const APPLY_COMMAND = 'jobnet.applyFix';

/** Serves fixes. None is ever a `source.fixAll` action: fixes open traffic, so none may run on save. */
export const registerCodeActions: Feature = (session) => {
  session.background.onSettled(() => {
    const environments = session.workspace.listEnvironments();
    session.labelHistory.watch(environments);
    if (!session.typing.line) session.labelHistory.record(environments);
  });
  const { textDocument, workspace } = session.client.capabilities;
  if (textDocument?.codeAction?.codeActionLiteralSupport) return serveActions(session);
  return workspace?.applyEdit ? serveCommands(session) : {};
};

function serveActions(session: Session): ServerCapabilities {
  const { capabilities } = session.client;
  session.connection.onCodeAction(async (params) =>
    (await findActions(params, session)).map((action) => ({
      ...action,
      diagnostics: action.diagnostics?.map((diagnostic) => fitDiagnostic(diagnostic, capabilities)),
      isPreferred: capabilities.textDocument?.codeAction?.isPreferredSupport ? action.isPreferred : undefined,
    })),
  );
  return { codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix, GENERATE_KIND] } };
}

/**
 * Serves fixes to a client that takes only commands. It hands the chosen one back, and is then asked to make the edit.
 */
function serveCommands(session: Session): ServerCapabilities {
  const { connection } = session;
  const toCommand = ({ title, edit, command }: CodeAction): Command =>
    command ?? { title, command: APPLY_COMMAND, arguments: [edit] };
  connection.onCodeAction(async (params) => (await findActions(params, session)).map(toCommand));
  connection.onExecuteCommand(async ({ command, arguments: given }) => {
    const [edit] = (given ?? []) as WorkspaceEdit[];
    if (command !== APPLY_COMMAND || !edit)
      throw new ResponseError(LSPErrorCodes.RequestFailed, `The only command is ${APPLY_COMMAND}, with an edit.`);
    const { applied, failureReason = 'The editor refused the edit.' } = await connection.workspace.applyEdit({ edit });
    if (!applied) throw new ResponseError(LSPErrorCodes.RequestFailed, failureReason);
  });
  return { codeActionProvider: true, executeCommandProvider: { commands: [APPLY_COMMAND] } };
}

async function findActions(params: CodeActionParams, session: Session): Promise<CodeAction[]> {
  const wants = (kind: string): boolean =>
    params.context.only?.some((only) => `${kind}.`.startsWith(`${only}.`)) ?? true;
  if (session.background.isIndexing) return [];
  // Editors ask at every move of the cursor, which must not hold up hover or completion.
  await session.background.waitForAnalysis();
  const findings = wants(CodeActionKind.QuickFix) ? listFindingsAt(params, session) : [];
  const following = wants(CodeActionKind.QuickFix) ? offerFollowingFixes(params, findings, session) : [];
  const fixes = findings.flatMap((finding) => offerQuickFixes(finding, session));
  session.logRecordedFailures();
  return [
    // A label that has changed by a letter or two also looks like a typo, whose fix is the same edit.
    ...following.filter(({ edit }) => !fixes.some((fix) => isDeepStrictEqual(fix.edit, edit))),
    ...fixes,
    ...uniqueBy(findings, ({ rule }) => rule).flatMap(offerIgnoring),
    ...(wants(GENERATE_KIND) && session.options.commands ? offerGeneration(params, session) : []),
  ];
}

/**
 * The findings on the lines of a range, the gravest first. Anywhere on the line will do, since a finding's span is
 * often one short word.
 */
function listFindingsAt({ textDocument, range }: CodeActionParams, session: Session): Finding[] {
  const file = session.findCursorAt(textDocument.uri, range.start)?.file;
  if (!file) return [];
  const start = toOffset(file, { line: range.start.line, character: 0 });
  return session.workspace
    .listFindingsIn(file.path)
    .filter(({ at }) => at.end >= start && toPosition(file, at.start).line <= range.end.line)
    .sort((a, b) => rankSeverity(b.severity) - rankSeverity(a.severity));
}

function offerQuickFixes(finding: Finding, { workspace, client }: Session): CodeAction[] {
  const canCreate = client.capabilities.workspace?.workspaceEdit?.resourceOperations?.includes('create') ?? false;
  const fixes = [...proveFixes(workspace, finding)].filter(({ newPaths }) => canCreate || newPaths.length === 0);
  return fixes.map(({ title, splices, newPaths, safety }, at) => ({
    title,
    kind: CodeActionKind.QuickFix,
    diagnostics: [toDiagnostic(finding)],
    isPreferred: at === 0 && safety === 'safe',
    edit: toWorkspaceEdit(splices, newPaths),
  }));
}

/** @param findings Those on the selector's line. VS Code lists a fix without any after all others, even after Ignore. */
function offerFollowingFixes(
  { textDocument, range }: CodeActionParams,
  findings: readonly Finding[],
  session: Session,
): CodeAction[] {
  const cursor = session.findCursorAt(textDocument.uri, range.start);
  const fixes = cursor ? findFollowingFixes(cursor, session.workspace, session.labelHistory) : [];
  return fixes.map(({ title, splices, safety }, at) => ({
    title,
    kind: CodeActionKind.QuickFix,
    diagnostics: findings.map((finding) => toDiagnostic(finding)),
    isPreferred: at === 0 && safety === 'safe',
    edit: toWorkspaceEdit(splices),
  }));
}

function offerIgnoring(finding: Finding): CodeAction[] {
  const splice = makeIgnoreSplice(finding);
  if (!splice) return [];
  const [title, diagnostics] = [`Ignore ${finding.rule} on this line`, [toDiagnostic(finding)]];
  return [{ title, kind: CodeActionKind.QuickFix, diagnostics, edit: toWorkspaceEdit([splice]) }];
}

function offerGeneration({ textDocument, range }: CodeActionParams, session: Session): CodeAction[] {
  return listTargetsAt(session.findCursorAt(textDocument.uri, range.start), session).map((target) => {
    const title = `Generate Network Policy for ${describeResource(target.resource)}`;
    return {
      title,
      kind: GENERATE_KIND,
      command: { title, command: GENERATE_COMMAND, arguments: [makeTargetId(target)] },
    };
  });
}

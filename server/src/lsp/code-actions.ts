import { CodeActionKind, type CodeAction, type CodeActionParams } from 'vscode-languageserver';
import type { Finding } from '../analysis/findings/finding';
import { provedFixes } from '../analysis/fixes/offers';
import { targetId } from '../analysis/targets';
import { ignoreSplice } from '../features/ignore';
import { describeResource } from '../manifests/resource';
import { offsetAt, positionAt } from '../manifests/source-file';
import { uniqueBy } from '../util/collections';
import { toWorkspaceEdit } from './convert';
import { toDiagnostic } from './diagnostics';
import { targetsAt } from './generate';
import { GENERATE_COMMAND } from './protocol';
import type { Feature, Session } from './session';

const GENERATE_KIND = `${CodeActionKind.Refactor}.jobnet.generate`;

/** No fix is ever a `source.fixAll` action: fixes open traffic, so none may run on save. */
export const codeActions: Feature = (session) => {
  session.connection.onCodeAction(async (params) => {
    const wants = (kind: string): boolean =>
      params.context.only?.some((only) => `${kind}.`.startsWith(`${only}.`)) ?? true;
    if (session.background.isIndexing) return [];
    // Editors ask at every move of the cursor, which must not hold up hover or completion.
    await session.background.caughtUp();
    const findings = wants(CodeActionKind.QuickFix) ? findingsAt(params, session) : [];
    const fixes = findings.flatMap((finding) => quickFixes(finding, session));
    session.logRecordedFailures();
    return [
      ...fixes,
      ...uniqueBy(findings, ({ rule }) => rule).flatMap(ignoreActions),
      ...(wants(GENERATE_KIND) && session.options.commands ? generateActions(params, session) : []),
    ];
  });
  return { codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix, GENERATE_KIND] } };
};

/** Anywhere on the line of a finding will do, since its span is often one short word. */
function findingsAt({ textDocument, range }: CodeActionParams, session: Session): Finding[] {
  const file = session.cursorAt(textDocument.uri, range.start)?.file;
  if (!file) return [];
  const start = offsetAt(file, { line: range.start.line, character: 0 });
  return session.workspace
    .findingsIn(file.path)
    .filter(({ at }) => at.end >= start && positionAt(file, at.start).line <= range.end.line);
}

function quickFixes(finding: Finding, { workspace, client }: Session): CodeAction[] {
  const canCreate = client.capabilities.workspace?.workspaceEdit?.resourceOperations?.includes('create') ?? false;
  const fixes = [...provedFixes(workspace, finding)].filter(({ newPaths }) => canCreate || newPaths.length === 0);
  return fixes.map(({ title, splices, newPaths, safety }, at) => ({
    title,
    kind: CodeActionKind.QuickFix,
    diagnostics: [toDiagnostic(finding)],
    isPreferred: at === 0 && safety === 'safe',
    edit: toWorkspaceEdit(splices, newPaths),
  }));
}

function ignoreActions(finding: Finding): CodeAction[] {
  const splice = ignoreSplice(finding);
  if (!splice) return [];
  const [title, diagnostics] = [`Ignore ${finding.rule} on this line`, [toDiagnostic(finding)]];
  return [{ title, kind: CodeActionKind.QuickFix, diagnostics, edit: toWorkspaceEdit([splice]) }];
}

function generateActions({ textDocument, range }: CodeActionParams, session: Session): CodeAction[] {
  return targetsAt(session.cursorAt(textDocument.uri, range.start), session).map((target) => {
    const title = `Generate Network Policy for ${describeResource(target.resource)}`;
    return { title, kind: GENERATE_KIND, command: { title, command: GENERATE_COMMAND, arguments: [targetId(target)] } };
  });
}

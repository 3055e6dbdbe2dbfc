import { DiagnosticSeverity, type Diagnostic } from 'vscode-languageserver';
import type { Finding } from '../analysis/findings/finding';
import type { Severity } from '../config/severity';
import { getRulePagePath } from '../sources/paths';
import { unique } from '../util/collections';
import { stepThrough } from '../util/steps';
import { fitDiagnostic } from './capabilities';
import { toLocation, toRange, toUri } from './convert';
import { CURSOR_NOTIFICATION, type CursorParams } from './protocol';
import type { Feature } from './session';
import { ShownFindings } from './shown-findings';

export const LSP_SEVERITIES: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** Publishes the findings of every file, open or not, whenever they change. Open files come first. */
export const registerDiagnostics: Feature = (session) => {
  const published = new Map<string, string>();
  /** The files whose diagnostics may be out of date, or were published ahead of the analysis. */
  const provisional = new Set<string>();
  const shown = new ShownFindings(session);
  let lastSent = Promise.resolve();

  const { yamlServer } = session;
  /** The diagnostics with their repeats, since the YAML server may report before JobNet or after it. */
  const unsifted = new Map<string, Diagnostic[]>();
  if (yamlServer) yamlServer.onReported = (path) => publish(path, unsifted.get(path) ?? []);

  const publish = (path: string, own: Diagnostic[]): void => {
    if (yamlServer) unsifted.set(path, own);
    const current = yamlServer?.sift(path, own) ?? own;
    const text = JSON.stringify(current);
    if (text === (published.get(path) ?? '[]')) return;
    if (current.length > 0) published.set(path, text);
    else published.delete(path);
    const fitted = current.map((diagnostic) => fitDiagnostic(diagnostic, session.client.capabilities));
    lastSent = session.connection
      .sendDiagnostics({ uri: toUri(path), diagnostics: fitted })
      .catch((error: unknown) => session.logFailure(error));
  };

  session.connection.onNotification(CURSOR_NOTIFICATION, ({ cursor }: CursorParams = {}) =>
    session.typing.onCursorMoved(cursor && session.findCursorAt(cursor.uri, cursor.position)),
  );

  session.background.publisher = {
    first(byPath) {
      if (session.typing.line) return;
      for (const [path, findings] of byPath) {
        publish(path, shown.sift(path, findings).map(toDiagnostic));
        provisional.add(path);
      }
    },

    *all() {
      for (const path of shown.update()) provisional.add(path);
      const open = [...session.open.keys()].filter((path) => provisional.has(path));
      for (const path of unique([...open, ...provisional])) {
        const current: Diagnostic[] = [];
        yield* stepThrough(shown.listFindingsIn(path), (finding) => current.push(toDiagnostic(finding)));
        publish(path, current);
        provisional.delete(path);
        // Wait for the send, or an answer would queue up behind thousands of diagnostics.
        yield lastSent;
      }
    },
  };
  return {};
};

export function toDiagnostic({ rule, severity, message, at, related }: Finding): Diagnostic {
  return {
    source: 'jobnet',
    code: rule,
    codeDescription: { href: toUri(getRulePagePath(rule)) },
    severity: LSP_SEVERITIES[severity],
    message,
    range: toRange(at),
    relatedInformation: related.map((note) => ({ location: toLocation(note.at), message: note.message })),
  };
}

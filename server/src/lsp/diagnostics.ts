import { DiagnosticSeverity, type Diagnostic } from 'vscode-languageserver';
import type { Finding } from '../analysis/findings';
import type { Severity } from '../config/severity';
import { rulePagePath } from '../sources/paths';
import { toLocation, toRange, toUri } from './convert';
import type { Feature } from './session';

export const SEVERITIES: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** Publishes the findings of every file, open or not, whenever they change. */
export const diagnostics: Feature = (session) => {
  const { connection } = session;
  const published = new Map<string, string>();
  const logged = new Set<string>();
  let { workspace } = session;

  session.onSettled(() => {
    // A new workspace knows nothing of what the old one had published.
    const leftOver = workspace === session.workspace ? [] : published.keys();
    workspace = session.workspace;
    for (const path of new Set([...leftOver, ...workspace.takeChangedPaths()])) {
      const current = workspace.findingsIn(path).map(toDiagnostic);
      const text = JSON.stringify(current);
      if (text === (published.get(path) ?? '[]')) continue;
      if (current.length > 0) published.set(path, text);
      else published.delete(path);
      connection
        .sendDiagnostics({ uri: toUri(path), diagnostics: current })
        .catch((error: unknown) => session.logFailure(error));
    }
    for (const { resource, message } of workspace.failures()) {
      if (!logged.has(message)) connection.console.error(`${resource.file.path}: ${message}`);
      logged.add(message);
    }
  });
  return {};
};

export function toDiagnostic({ rule, severity, message, at, related }: Finding): Diagnostic {
  return {
    source: 'jobnet',
    code: rule,
    codeDescription: { href: toUri(rulePagePath(rule)) },
    severity: SEVERITIES[severity],
    message,
    range: toRange(at),
    relatedInformation: related.map((note) => ({ location: toLocation(note.at), message: note.message })),
  };
}

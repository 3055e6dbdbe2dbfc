import { DiagnosticSeverity, type Diagnostic } from 'vscode-languageserver';
import type { Finding } from '../analysis/findings';
import { standsAlone } from '../analysis/partial-view';
import { Workspace } from '../analysis/workspace';
import type { Severity } from '../config/severity';
import { invalidManifest } from '../rules/invalid-manifest';
import { readRegularFile } from '../sources/disk';
import { loadSurroundings } from '../sources/load';
import { rulePagePath } from '../sources/paths';
import { toLocation, toRange, toUri } from './convert';
import { watchHalfTyped } from './half-typed';
import type { Feature } from './session';

export const SEVERITIES: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** Publishes the findings of every file, open or not, whenever they change. Open files come first. */
export const diagnostics: Feature = (session) => {
  const published = new Map<string, string>();
  /** The files that were published ahead of the analysis, or are held back while another is half typed. */
  const provisional = new Set<string>();
  const halfTyped = watchHalfTyped(session);
  let { workspace } = session;

  const publish = (path: string, current: Diagnostic[]): void => {
    const text = JSON.stringify(current);
    if (text === (published.get(path) ?? '[]')) return;
    if (current.length > 0) published.set(path, text);
    else published.delete(path);
    session.connection
      .sendDiagnostics({ uri: toUri(path), diagnostics: current })
      .catch((error: unknown) => session.logFailure(error));
  };

  session.onEarlyTyping((path, text) => {
    const earlier = JSON.parse(published.get(path) ?? '[]') as Diagnostic[];
    const own = ownFindings(path, text, session.workspace.rootOf(path).folder).map(toDiagnostic);
    publish(path, [...own, ...earlier.filter(({ code }) => !standsAlone(code))]);
    provisional.add(path);
  });

  session.onFirstFindings((byPath) => {
    for (const [path, findings] of byPath) {
      publish(path, findings.map(toDiagnostic));
      provisional.add(path);
    }
  });

  session.onSettled(() => {
    // A new workspace knows nothing of what the old one had published.
    const leftOver = workspace === session.workspace ? [] : published.keys();
    workspace = session.workspace;
    for (const path of [...leftOver, ...workspace.takeChangedPaths()]) provisional.add(path);
    const only = halfTyped();
    for (const path of only === undefined ? provisional : [only]) {
      publish(path, workspace.findingsIn(path).map(toDiagnostic));
      provisional.delete(path);
    }
  });
  return {};
};

/** The syntax and validity of a file, from a workspace that holds little else. */
function ownFindings(path: string, text: string, root: string): Finding[] {
  const workspace = new Workspace({ roots: [root], rules: [invalidManifest], readFile: readRegularFile });
  loadSurroundings(workspace, path);
  workspace.setFile(path, text);
  return workspace.findingsIn(path).filter(({ rule }) => standsAlone(rule));
}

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

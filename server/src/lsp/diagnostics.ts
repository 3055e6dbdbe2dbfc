import { DiagnosticSeverity, type Diagnostic } from 'vscode-languageserver';
import type { Finding } from '../analysis/findings/finding';
import { standsAlone } from '../analysis/findings/partial-view';
import type { Severity } from '../config/severity';
import { rulePagePath } from '../sources/paths';
import { unique } from '../util/collections';
import { stepThrough } from '../util/steps';
import { Baselines } from './baselines';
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
  const baselines = new Baselines(session);
  let { workspace } = session;
  let lastSent = Promise.resolve();

  const publish = (path: string, current: Diagnostic[]): void => {
    const text = JSON.stringify(current);
    if (text === (published.get(path) ?? '[]')) return;
    if (current.length > 0) published.set(path, text);
    else published.delete(path);
    lastSent = session.connection
      .sendDiagnostics({ uri: toUri(path), diagnostics: current })
      .catch((error: unknown) => session.logFailure(error));
  };

  session.background.publisher = {
    own(path, findings) {
      const earlier = JSON.parse(published.get(path) ?? '[]') as Diagnostic[];
      publish(path, [
        ...baselines.sift(path, findings).map(toDiagnostic),
        ...earlier.filter(({ code }) => !standsAlone(code)),
      ]);
      provisional.add(path);
    },

    first(byPath) {
      for (const [path, findings] of byPath) {
        publish(path, baselines.sift(path, findings).map(toDiagnostic));
        provisional.add(path);
      }
    },

    *all() {
      // A new workspace knows nothing of what the old one had published.
      const leftOver = workspace === session.workspace ? [] : published.keys();
      workspace = session.workspace;
      for (const path of [...leftOver, ...workspace.takeChangedPaths(), ...baselines.takeChangedPaths()])
        provisional.add(path);
      const only = halfTyped();
      const open = [...session.open.keys()].filter((path) => provisional.has(path));
      for (const path of only === undefined ? unique([...open, ...provisional]) : [only]) {
        const current: Diagnostic[] = [];
        yield* stepThrough(baselines.sift(path, workspace.findingsIn(path)), (finding) =>
          current.push(toDiagnostic(finding)),
        );
        publish(path, current);
        provisional.delete(path);
        // An answer would otherwise queue up behind thousands of these.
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
    codeDescription: { href: toUri(rulePagePath(rule)) },
    severity: SEVERITIES[severity],
    message,
    range: toRange(at),
    relatedInformation: related.map((note) => ({ location: toLocation(note.at), message: note.message })),
  };
}

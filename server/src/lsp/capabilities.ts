/** Leaves out of what the server sends whatever the client did not declare that it understands. */
import { MarkupKind, type ClientCapabilities, type Diagnostic, type MarkupContent } from 'vscode-languageserver';
import { printMarkdown, printPlainText, type Markdown } from '../features/markdown';
import { toPosition, type Span } from '../manifests/source-file';
import { toUri } from './convert';

export function fitDiagnostic(diagnostic: Diagnostic, { textDocument }: ClientCapabilities): Diagnostic {
  const { codeDescriptionSupport, relatedInformation } = textDocument?.publishDiagnostics ?? {};
  return {
    ...diagnostic,
    codeDescription: codeDescriptionSupport ? diagnostic.codeDescription : undefined,
    relatedInformation: relatedInformation ? diagnostic.relatedInformation : undefined,
  };
}

/** @param formats The formats that the client takes in this place, the one that it prefers first. */
export function fitMarkup(text: Markdown, formats: readonly MarkupKind[] = []): MarkupContent {
  return formats[0] === MarkupKind.Markdown
    ? { kind: MarkupKind.Markdown, value: printMarkdown(text, getAddress) }
    : { kind: MarkupKind.PlainText, value: printPlainText(text) };
}

/** The address of a link to a span. `toUri` encodes brackets and spaces, so no file name can end the link early. */
function getAddress({ file, start }: Span): string {
  return `${toUri(file.path)}#L${toPosition(file, start).line + 1}`;
}

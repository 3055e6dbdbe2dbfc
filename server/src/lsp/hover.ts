import { MarkupKind } from 'vscode-languageserver';
import { hoverAt } from '../features/hover';
import { md, paragraphs, printMarkdown } from '../features/markdown';
import { positionAt, type Span } from '../manifests/source-file';
import { toUri } from './convert';
import type { Feature } from './session';

const INCOMPLETE = md`_JobNet is still reading the workspace, so this may be incomplete._`;

export const hover: Feature = (session) => {
  session.connection.onHover(({ textDocument, position }) => {
    const place = session.placeAt(textDocument.uri, position);
    const text = place && hoverAt(place);
    if (!text) return null;
    const value = printMarkdown(paragraphs(text, place.isPartial && INCOMPLETE), addressOf);
    return { contents: { kind: MarkupKind.Markdown, value } };
  });
  return { hoverProvider: true };
};

/** `toUri` encodes brackets and spaces, so no file name can end the link early. */
function addressOf({ file, start }: Span): string {
  return `${toUri(file.path)}#L${positionAt(file, start).line + 1}`;
}

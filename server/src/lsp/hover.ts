import { findHover } from '../features/hover';
import { explainSetting } from '../features/hover/setting';
import { joinParagraphs, md } from '../features/markdown';
import { fitMarkup } from './capabilities';
import type { Feature } from './session';

const INCOMPLETE = md`_JobNet is still reading the workspace, so this may be incomplete._`;

export const registerHover: Feature = (session) => {
  const formats = session.client.capabilities.textDocument?.hover?.contentFormat;
  session.connection.onHover(({ textDocument, position }) => {
    const place = session.findPlaceAt(textDocument.uri, position);
    if (!place) return null;
    const help = session.yamlServer?.hasSchemaFor(place.file) ? undefined : explainSetting(place);
    if (help) return { contents: fitMarkup(help, formats) };
    const text = findHover(place);
    return text ? { contents: fitMarkup(joinParagraphs(text, place.isPartial && INCOMPLETE), formats) } : null;
  });
  return { hoverProvider: true };
};

import { findHover } from '../features/hover';
import { explainSetting } from '../features/hover/setting';
import { joinParagraphs, md } from '../features/markdown';
import { fitMarkup } from './capabilities';
import { isHelpRepeated } from './repeats';
import type { Feature } from './session';

const INCOMPLETE = md`_JobNet is still reading the workspace, so this may be incomplete._`;

export const registerHover: Feature = (session) => {
  const formats = session.client.capabilities.textDocument?.hover?.contentFormat;
  session.connection.onHover(async ({ textDocument, position }) => {
    const place = session.findPlaceAt(textDocument.uri, position);
    if (!place) return null;
    const help = explainSetting(place);
    if (help) {
      const contents = fitMarkup(help, formats);
      const other = await session.yamlServer?.getHoverText({ textDocument, position });
      return other && isHelpRepeated(contents.value, other) ? null : { contents };
    }
    const text = findHover(place);
    return text ? { contents: fitMarkup(joinParagraphs(text, place.isPartial && INCOMPLETE), formats) } : null;
  });
  return { hoverProvider: true };
};

/** The pages that the Marketplace, Open VSX, npm and the editor show, away from the files that they link to. */
export const LISTED_PAGES = ['README.md', 'CHANGELOG.md'];

const RELATIVE_LINK = /(!?)\[((?:[^[\]]|\[[^[\]]*\])*)\]\((?!\w+:|#)([^)\s]+)\)/g;

/** Points the links and pictures of a page at the web. Both addresses stand for the top folder of the repository. */
export function resolveLinks(markdown, { pages, images }) {
  return markdown.replace(
    RELATIVE_LINK,
    (_, mark, text, target) => `${mark}[${text}](${mark ? images : pages}/${target})`,
  );
}

/** Keeps only the text of each link to a file, and drops each picture. */
export function removeLinks(markdown) {
  return markdown.replace(RELATIVE_LINK, (_, mark, text) => (mark ? '' : text));
}

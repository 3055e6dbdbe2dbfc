/** YAML and LSP also end a line at a lone CR. The analysis gets line feeds, which keep every offset the same. */

/** Converts a file whose lines all end in CR. One with mixed ends is left, since its edits could not be converted back. */
export function withLineFeeds(text: string): string {
  return hasOnlyCarriageReturns(text) ? text.replaceAll('\r', '\n') : text;
}

/** Undoes `withLineFeeds` for the edited text of a file. */
export function withLineEndsOf(original: string, edited: string): string {
  return hasOnlyCarriageReturns(original) ? edited.replaceAll('\n', '\r') : edited;
}

/** Converts the lone CRs among mixed ends too, for a copy that is only parsed. */
export function withoutLoneReturns(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

function hasOnlyCarriageReturns(text: string): boolean {
  return !text.includes('\n') && text.includes('\r');
}

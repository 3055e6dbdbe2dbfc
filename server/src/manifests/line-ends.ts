/** YAML and LSP also end a line at a lone CR. The analysis gets line feeds, which keep every offset the same. */

export function withLineFeeds(text: string): string {
  return hasOnlyCarriageReturns(text) ? text.replaceAll('\r', '\n') : text;
}

/** Undoes `withLineFeeds` for the edited text of a file. */
export function withLineEndsOf(original: string, edited: string): string {
  return hasOnlyCarriageReturns(original) ? edited.replaceAll('\n', '\r') : edited;
}

function hasOnlyCarriageReturns(text: string): boolean {
  return !text.includes('\n') && text.includes('\r');
}

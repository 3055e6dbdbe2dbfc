/** Restores each `{{ … }}` that the YAML reader made a placeholder, since an ApplicationSet needs it as written. */
import { runWithinLimits } from '../../../manifests/limits';
import type { Node } from '../../../manifests/nodes';
import { parseSpan } from '../../../manifests/parse';
import type { Span } from '../../../manifests/source-file';

const PLACEHOLDER = /‹([^‹›]*)›/g;
const MASKED = /‹\$?\{\{/;

export function restoreExpressions(node: Node): Node {
  if (node.kind === 'list') return { ...node, items: node.items.map(restoreExpressions) };
  if (node.kind === 'map') {
    const entries = node.entries.map((entry) => ({
      ...entry,
      key: unmaskText(entry.key),
      value: restoreExpressions(entry.value),
    }));
    return { ...node, entries };
  }
  if (typeof node.value !== 'string' || !MASKED.test(node.value)) return node;
  // A placeholder drops the marks that trim spaces, so the text is read again wherever a file spells it.
  const written = node.derived ? undefined : readOriginalText(node);
  return {
    ...node,
    value: written === undefined ? unmaskText(node.value) : keepOtherPlaceholders(written, node.value),
  };
}

function readOriginalText({ file, start, end }: Span): string | undefined {
  const document = runWithinLimits(() => parseSpan({ file, start, end }, undefined, { rendered: true }));
  const root = document?.error ? undefined : document?.root;
  return root?.kind === 'scalar' && typeof root.value === 'string' ? root.value : undefined;
}

function unmaskText(text: string): string {
  return text.replace(PLACEHOLDER, (whole, name: string) => (MASKED.test(whole) ? name : whole));
}

/** Puts back the placeholders for what another program fills in, such as `${STAGE}`, which stays unknown. */
function keepOtherPlaceholders(written: string, masked: string): string {
  const others = new Map(Array.from(masked.matchAll(PLACEHOLDER), ([whole, name = '']) => [name, whole]));
  let text = written;
  for (const [name, whole] of others) {
    if (MASKED.test(whole)) continue;
    const isBare = !written.includes(name);
    text = text.replaceAll(isBare ? name.replace(/[{}]/g, '') : name, () => whole);
  }
  return text;
}

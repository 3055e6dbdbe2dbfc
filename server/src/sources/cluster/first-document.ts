/** Parses a kubeconfig, or what a login program printed. Both are the user's own, so their size has no limit. */
import { visit } from 'yaml';
import { Converter } from '../../manifests/convert';
import { getText, listDocumentSpans } from '../../manifests/documents';
import { LimitExceeded, LIMITS, ValueBudget } from '../../manifests/limits';
import { withoutLoneReturns } from '../../manifests/line-ends';
import { toJson } from '../../manifests/nodes';
import { toPosition, type Span } from '../../manifests/source-file';
import { parseYaml } from '../../manifests/syntax';

interface Parsed {
  readonly value?: unknown;
  /** What is wrong, without a quotation of the text, which holds credentials. */
  readonly fault?: string;
}

/** Parses YAML or JSON as kubectl does, which ignores whatever follows the first document. */
export function parseFirstDocument(text: string): Parsed {
  try {
    for (const span of listDocumentSpans({ path: '', text })) {
      const parsed = parseAsJson(span) ?? parseAsYaml(span);
      if (parsed) return parsed;
    }
    return {};
  } catch (error) {
    if (error instanceof LimitExceeded) return { fault: error.message };
    throw error;
  }
}

function parseAsJson(span: Span): Parsed | undefined {
  try {
    return { value: JSON.parse(getText(span)) as unknown };
  } catch {
    return undefined;
  }
}

/** Undefined if the document is empty. */
function parseAsYaml(span: Span): Parsed | undefined {
  const text = getText(span);
  const { contents, error } = parseYaml(withoutLoneReturns(text), Infinity);
  visit(contents, {
    // Python writes bytes with this tag, such as the result of its `b64encode`.
    Scalar(_, scalar) {
      if (scalar.tag === 'tag:yaml.org,2002:binary')
        scalar.source = Buffer.from(scalar.source ?? '', 'base64').toString();
    },
  });
  // Only aliases can make more values than there are characters.
  const converter = new Converter(span, new ValueBudget(LIMITS.values + text.length), undefined);
  const root = contents && converter.convert(contents);
  const at = error ? converter.getSpan(error.pos) : converter.error?.at;
  if (at) return { fault: `line ${toPosition(span.file, at.start).line + 1} is not valid YAML` };
  return root ? { value: toJson(root) } : undefined;
}

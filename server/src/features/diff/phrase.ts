/** Wording that each format prints in its own way. */
import { PortSet } from '../../kubernetes/ports';
import type { Span } from '../../manifests/source-file';
import type { ChangedPorts } from './connections';

/**
 * Text in parts. A string is JobNet's own wording; what may be a user's text is `quoted`, which Markdown sets as code.
 */
export type Phrase = readonly (string | { readonly quoted: string })[];

/** One line of a report. */
export interface DiffReportLine {
  readonly mark: '!' | '?' | '*' | '+' | '-' | '=';
  readonly text: Phrase;
  /** Text that goes on a line of its own, below. */
  readonly detail?: Phrase;
  readonly at?: readonly Span[];
}

export function phrase(words: TemplateStringsArray, ...values: readonly (Phrase | string)[]): Phrase {
  return words.flatMap((piece, at) => {
    const value = values[at] ?? [];
    return [piece, ...(typeof value === 'string' ? [{ quoted: value }] : value)];
  });
}

/** Joins phrases as "a, b and c", with none left out. */
export function joinPhrases(items: readonly Phrase[]): Phrase {
  return items.flatMap((item, at) => (at === 0 ? item : [at === items.length - 1 ? ' and ' : ', ', ...item]));
}

/** Joins names as "a, b, c and 2 more", for a list that is no claim about connections. */
export function joinFirstNames(names: readonly string[], most = 3): Phrase {
  const shown = names.length > most + 1 ? names.slice(0, most) : names;
  const rest = shown.length < names.length ? [[`${names.length - most} more`]] : [];
  return joinPhrases([...shown.map((name) => phrase`${name}`), ...rest]);
}

export function printPhrase(parts: Phrase, quote = (text: string): string => text): string {
  return parts.map((part) => (typeof part === 'string' ? part : quote(part.quoted))).join('');
}

export function describePorts({ ports, maybe }: ChangedPorts): Phrase {
  if (maybe.isEmpty) return [`on ${namePorts(ports)}`];
  return [
    ports.isEmpty ? `on ${namePorts(maybe)} (maybe)` : `on ${namePorts(ports)}, and maybe on ${namePorts(maybe)}`,
  ];
}

function namePorts(ports: PortSet): string {
  const [plain, byExceptions] = [String(ports), `all ports except ${String(PortSet.ALL.subtract(ports))}`];
  return byExceptions.length < plain.length ? byExceptions : plain;
}

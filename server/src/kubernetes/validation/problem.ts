import type { Edit, Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { Schema } from '../../manifests/schema';
import type { Span } from '../../manifests/source-file';
import { hideUrlCredentials } from '../../util/url-credentials';

/** Something wrong in one object, which shows without looking at any other. */
export interface Problem {
  /** An `error` is rejected. A `warning` is accepted, but not with the meaning that the text suggests. */
  readonly severity: 'error' | 'warning' | 'info';
  readonly at: Span;
  readonly message: string;
  readonly fix?: Fix;
  /** The author's meaning is plain: the mended object can only say what JobNet already reads it to say. */
  readonly isMeaningPlain?: boolean;
  /** Something is missing, which an author who is still writing may be about to add. */
  readonly isOmission?: boolean;
}

/** Adds whatever is wrong at or below a field to a list. */
export interface Check {
  (field: Field, problems: Problem[]): void;
  /** What the check accepts, so that completion offers the very fields and values that are checked. */
  readonly schema?: Schema | undefined;
}

interface Details {
  readonly at?: Span;
  readonly fix?: Fix | undefined;
}

export function rejectField(field: Field, reason: string, { at = field.span, fix }: Details = {}): Problem {
  const message = `The API server rejects ${field.path}: ${reason}.`;
  return { severity: 'error', at, message, isOmission: !field.exists, ...(fix && { fix }) };
}

/** Rejects a key that the schema of its kind does not have in that place. */
export function rejectKey(field: Field, reason: string, fix?: Fix): Problem {
  return rejectField(field, reason, { at: field.keySpan, fix });
}

/** A check that rejects a field that belongs to another kind of policy or rule, or stands at the wrong depth. */
export function rejectAsMisplaced(reason: string): Check {
  return (field, problems) => void problems.push(rejectKey(field, reason));
}

export function warnOfField(field: Field, message: string, { at = field.span, fix }: Details = {}): Problem {
  return { severity: 'warning', at, message, ...(fix && { fix }) };
}

export function makeFix(title: string, ...edits: Edit[]): Fix {
  return { title, edits };
}

/** Quotes a user's text for a message: on one line, and not so long that it buries the reason. */
export function quoteText(text: string): string {
  // Once a URL is cut short, its password can no longer be told from a host.
  const shown = hideUrlCredentials(text);
  return JSON.stringify(shown.length > 70 ? `${shown.slice(0, 67)}...` : shown);
}

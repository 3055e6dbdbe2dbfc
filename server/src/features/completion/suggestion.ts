import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import type { KindSchema } from '../../manifests/schema';
import type { Splice } from '../../manifests/source-file';
import type { Model } from '../../model/model';
import type { EndCandidates } from './end-candidates';
import type { Outline } from './outline';

export interface CompletionOptions {
  /** The user asked for the list, or began a word. Otherwise a space opened it. */
  readonly isAsked: boolean;
  /** What the workspace had before an edit of the settings started the analysis over. */
  readonly earlierCandidates?: EndCandidates | undefined;
}

/** The cursor, in a Kubernetes object as it reads at this moment. */
export interface Site extends Outline {
  /** The object. A staged policy is here the one that it would be, so that it is completed in the same way. */
  readonly resource: Resource;
  /** The schema of the kind that is written. */
  readonly schema: KindSchema | undefined;
  readonly model: Model;
  /** The models of the other environments. Where each application is built apart, a peer's pods are only in these. */
  readonly otherModels: readonly Model[];
}

/** A key or a value that may stand at the cursor. */
export interface Suggestion {
  readonly kind: 'key' | 'value';
  readonly value: string | number | boolean;
  readonly detail: string;
  /** Within a text, what is inserted if that is more than the value. */
  readonly text?: string;
  /** The words that find the value, if not the value itself. */
  readonly filter?: string | undefined;
}

/** An item of the list, with the text that it writes. */
export interface Completion {
  readonly kind: Suggestion['kind'] | 'snippet';
  readonly label: string;
  readonly detail: string;
  readonly help?: string | undefined;
  /** What typing is matched against, if not the label. */
  readonly filter?: string | undefined;
  /** The text to insert. Lines after the first have their whole indentation. */
  readonly text: string;
  /** The closing brackets, which are written after the cursor. */
  readonly tail?: string | undefined;
  /** The part of the text to leave selected. */
  readonly blank?: string | undefined;
  /** A change elsewhere in the document that belongs to this completion. */
  readonly also?: Splice | undefined;
  /** The text ends where a key or a value is due, so the list should open again. */
  readonly leadsOn?: boolean;
  /** The field that the text begins, if the schema lets that have any scalar. */
  readonly freeValue?: Field | undefined;
  /** The completion writes nothing, and has policies generated for the target with this id. */
  readonly generates?: string;
}

/** Keeps `80` from finding a port named `tcp-8080`. A mark stays for each digit, or `http2` would pass for `http`. */
export function maskDigits(words: string): string {
  return words.replace(/\d/g, '#');
}

/** Whether the last steps to a field are these. `#` stands for any index. */
export function endsWith(field: Site['field'] | undefined, ...steps: readonly string[]): boolean {
  const last = steps.at(-1);
  if (last === undefined) return true;
  const isSame = last === '#' ? typeof field?.step === 'number' : field?.step === last;
  return isSame && endsWith(field?.parent, ...steps.slice(0, -1));
}

/** What the editor and a live cluster need to know of how a dialect is written, beyond what it means. */
import type { Field } from '../manifests/field';
import type { Json } from '../manifests/nodes';
import type { Resource } from '../manifests/resource';
import type { Holder } from './condition';

/** How a dialect writes selectors and ports. Completion needs this, as its text is too unfinished to be lowered. */
export interface DialectSyntax {
  /** The keys that only this dialect has, in a selector of pods or of namespaces. */
  readonly ownKeys: readonly { readonly key: string; readonly in: Holder; readonly detail: string }[];
  /** The labels of a pod that no selector of this dialect can see. */
  readonly ignoredKeys?: RegExp;
  /** The label that a key stands for, in a selector of `holder`. */
  resolveKey(written: string, holder: Holder): { readonly of: Holder; readonly key: string };
  /**
   * What may be written at the cursor, in a dialect whose selectors are texts. Undefined where no label may stand.
   * @param before The text up to the word at the cursor.
   */
  findSlot?(field: Field, before: string): Slot | undefined;
  /** Whether a port is a quoted number under `port` (`text`) or an item of its list (`item`). */
  readonly portForm: 'text' | 'item';
}

/** The place of a key or a value in a selector that is one text. */
export interface Slot {
  readonly holder: Holder;
  /** The written key whose value goes here. Undefined where a key goes. */
  readonly key: string | undefined;
  /** The value has no opening quote yet. */
  readonly needsQuotes: boolean;
}

export type ServedName = Pick<Resource, 'group' | 'kind' | 'name'>;

/** How a cluster holds the objects of a dialect. */
export interface Storage {
  /** Every group and name under which a cluster may show one object, the preferred first. */
  aliasesOf?(object: ServedName): readonly ServedName[];
  /** The fields of the spec that the cluster fills in. */
  defaultsOf?(spec: Field): Readonly<Record<string, Json>>;
  /** Whether a value means the same as leaving its key out. */
  isImplied(key: string, value: Json): boolean;
  /** The order of an object's lists means nothing. */
  readonly isUnordered?: boolean;
  /** Related types that decide nothing, and are not worth asking for. */
  readonly inertTypes?: readonly string[];
}

/** Whether a field is `protocol: TCP`, which Kubernetes' own kinds, and those modelled on them, fill in. */
export function isDefaultProtocol(key: string, value: Json): boolean {
  return key === 'protocol' && value === 'TCP';
}

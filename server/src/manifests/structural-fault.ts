/** The faults that a general YAML tool can find too, with a parser or with a schema. */
import { getText } from './documents';
import type { Field } from './field';

export type StructuralFault = { readonly kind: 'syntax' } | SchemaFault;

export interface SchemaFault {
  /** A value of the wrong type, or a key that does not belong where it is. */
  readonly kind: 'type' | 'key';
  readonly field: Field;
}

export const SYNTAX_FAULT: StructuralFault = { kind: 'syntax' };

const PLAIN_NUMBER_OR_FLAG = /^(0|-?[1-9]\d*(\.\d*[1-9])?|true|false)$/;
const STARTS_AS_TEXT = /^["'a-z]/i;

/** The fault of a wrongly typed value. Undefined where YAML 1.2 and kubectl may differ on the type, as with `yes`. */
export function makeTypeFault(field: Field): SchemaFault | undefined {
  const { node } = field;
  if (!node || node.derived) return undefined;
  const isTypeCertain =
    node.kind !== 'scalar' ||
    (typeof node.value === 'string' ? STARTS_AS_TEXT : PLAIN_NUMBER_OR_FLAG).test(getText(node));
  return isTypeCertain ? { kind: 'type', field } : undefined;
}

/** Reads what the user types for a missing setting. The client uses it too, to object while they type. */
import { parseAddress, parseCidr } from '../../kubernetes/cidr';
import { NAMESPACE_NAME } from '../../kubernetes/labels';
import type { MissingSetting } from './view';

type ReadAnswer = { readonly value: string | readonly string[] } | { readonly problem: string };

/** Reads an answer. Undefined for an empty one, which skips the question. */
export function readAnswer({ type }: MissingSetting, typed: string): ReadAnswer | undefined {
  const text = typed.trim();
  if (text === '') return undefined;
  return type === 'namespace' ? readNamespace(text) : readAddresses(text);
}

function readNamespace(text: string): ReadAnswer {
  if (NAMESPACE_NAME.test(text)) return { value: text };
  return { problem: 'A namespace has up to 63 lower-case letters, digits and dashes, with no dash at either end.' };
}

function readAddresses(text: string): ReadAnswer {
  const words = text.split(/[\s,]+/).filter(Boolean);
  if (words.length > 0 && words.every((word) => parseCidr(word) ?? parseAddress(word))) return { value: words };
  return {
    problem: 'Give IP addresses or CIDRs, such as 10.0.0.1, 10.0.8.0/28. A policy cannot name a host or a URL.',
  };
}

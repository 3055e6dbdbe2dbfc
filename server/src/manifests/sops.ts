/** SOPS encrypts single values, and keeps its own records under a `sops` key that decrypting removes. */
import { sha256 } from '../util/digest';
import { Field } from './field';
import { findEntry, type Node } from './nodes';

export const ENCRYPTED_VALUE = String.raw`ENC\[AES256_GCM,[^\s[\]]*\]`;

export function isCiphertext(text: string): boolean {
  return text.startsWith('ENC[');
}

/** A short name for an encrypted value, which tells it from others without repeating it. */
export function nameCiphertext(text: string): string {
  return `encrypted ${sha256(text).slice(0, 6)}`;
}

/** Whether SOPS has encrypted a document. A checksum then covers all its values, so only SOPS can change it. */
export function isEncrypted(root: Node | undefined): boolean {
  return findEntry(findEntry(root, 'sops')?.value, 'mac') !== undefined;
}

export function withoutSopsKey(root: Field): Field {
  const { node } = root;
  if (node?.kind !== 'map' || !isEncrypted(node)) return root;
  return Field.root({ ...node, entries: node.entries.filter(({ key }) => key !== 'sops') });
}

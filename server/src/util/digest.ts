import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';

/** Starts a SHA-256 hash. `crypto` is loaded on first use, as it is slow to load and few runs need it. */
export function startHash(): Crypto.Hash {
  const { createHash } = createRequire(process.execPath)('node:crypto') as typeof Crypto;
  return createHash('sha256');
}

/** The SHA-256 digest of some data, in hexadecimal. */
export function sha256(data: string | Uint8Array): string {
  return startHash().update(data).digest('hex');
}

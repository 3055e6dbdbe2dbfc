import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';

/** The hash of a text, in hexadecimal. `crypto` is loaded on first use, as it is slow to load and few runs need it. */
export function sha256(text: string): string {
  const { createHash } = createRequire(process.execPath)('node:crypto') as typeof Crypto;
  return createHash('sha256').update(text).digest('hex');
}

import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';

/** In hexadecimal. Few runs need one, and `crypto` takes longer to load than any other part of Node that is used. */
export function sha256(text: string): string {
  const { createHash } = createRequire(process.execPath)('node:crypto') as typeof Crypto;
  return createHash('sha256').update(text).digest('hex');
}

/**
 * The id-token of the auth-provider `oidc`. Renewing one uses up the refresh token, whose successor has to be saved in
 * the kubeconfig. That file is kubectl's to write, so kubectl does the renewal.
 */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as z from 'zod';
import { requireContext, type ResolvedContext } from './contexts';
import type { LoginOptions } from './login-console';
import { findProgram } from './search-path';

/** How long before its end a token counts as expired, as in client-go. */
const MARGIN_MS = 10_000;

const CLAIMS = z.object({ exp: z.number() });

export async function obtainIdToken(resolved: ResolvedContext, { signal, timeout = 0 }: LoginOptions): Promise<string> {
  const { name } = resolved.context;
  // The kubeconfig is only read again once its token has expired, since an earlier call may have had it renewed.
  const stored = findValidToken(resolved) ?? findValidToken(requireContext(name));
  if (stored !== undefined) return stored;
  const kubectl = findProgram('kubectl');
  if (!kubectl) throw new Error('its id-token has expired, and kubectl, which renews it, is not on PATH');
  const args = [`--context=${name}`, 'get', '--raw', '/version'];
  // kubectl renews before it calls, so only the kubeconfig tells whether that worked. Its output may hold a token.
  await promisify(execFile)(kubectl, args, { signal, timeout: timeout * 1000 }).catch(() => signal.throwIfAborted());
  const renewed = findValidToken(requireContext(name));
  if (renewed === undefined) throw new Error('its id-token has expired, and kubectl did not renew it');
  return renewed;
}

function findValidToken({ user }: ResolvedContext): string | undefined {
  const token = user['auth-provider']?.config['id-token'] ?? '';
  try {
    const { exp } = CLAIMS.parse(JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()));
    return exp * 1000 - MARGIN_MS > Date.now() ? token : undefined;
  } catch {
    return undefined;
  }
}

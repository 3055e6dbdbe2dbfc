/** Downloads one file, such as the manifests of a release, which neither git nor Helm can get. */
import fs from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { LIMITS } from '../../manifests/limits';
import { REMOTE_FILE, withoutLogin, type FileRemote } from '../../rendering/remote';
import { sha256 } from '../../util/digest';
import type { Download } from './cache';
import type { DownloadContext } from './program';

/** A whole version or a commit in the path, as in `/releases/download/v1.2.3/`. */
const NAMES_RELEASE = /(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)|\/[0-9a-f]{40}\//;

export async function downloadFile({ url }: FileRemote, { scratch, signal }: DownloadContext): Promise<Download> {
  const { username, password, pathname } = new URL(url);
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  // `fetch` drops this header on a redirect to another host.
  const headers: Record<string, string> = username + password === '' ? {} : { authorization: `Basic ${login}` };
  const response = await fetch(withoutLogin(url), { headers, signal }).catch((error: unknown) => {
    throw error instanceof TypeError && error.cause instanceof Error && error.cause.message ? error.cause : error;
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`the server answered ${response.status} ${response.statusText}`);
  }
  const bytes = await readBody(response);
  if (/^\s*<(!doctype html|html)/i.test(bytes.toString('latin1', 0, 200)))
    throw new Error('the server answered with a web page');
  const folder = path.join(scratch, 'file');
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, REMOTE_FILE), bytes);
  const revision = sha256(bytes);
  return { folder, revision, label: '', isPinned: NAMES_RELEASE.test(pathname) };
}

async function readBody({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > LIMITS.fileBytes) throw new Error(`it is larger than ${LIMITS.fileBytes / 2 ** 20} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

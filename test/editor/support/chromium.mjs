import { chromium } from 'playwright-core';
import { findProgram } from '../../../scripts/lib/programs.mjs';
import { CHROMIUM_NAMES } from '../../../scripts/lib/tools.mjs';
import { PATIENCE } from './patience.mjs';

const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
];

export function findChromium() {
  return findProgram(...CHROMIUM_NAMES);
}

/** A page in a headless browser that can reach nothing but this machine. */
export async function openPage() {
  const browser = await chromium.launch({ executablePath: findChromium(), args: OFFLINE, timeout: PATIENCE });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(PATIENCE);
  return { browser, page };
}

/** The address that opens a folder in code-server. `paths` are VS Code's start-up options that name a path. */
export function workbenchAddress(address, folder, paths) {
  const { host } = new URL(address);
  const payload = Object.entries(paths).map(([option, file]) => [option, `vscode-remote://${host}${encodeURI(file)}`]);
  return `${address}?${new URLSearchParams({ folder, payload: JSON.stringify(payload) })}`;
}

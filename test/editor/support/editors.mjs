import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { root } from '../../../scripts/lib/paths.mjs';
import { findProgram } from '../../../scripts/lib/programs.mjs';
import { findChromium } from './chromium.mjs';

/** Where the application lies, seen from the folder of its `code` launcher, on Linux, Windows and macOS. */
const APPLICATIONS = ['../code', '../Code.exe', '../../../MacOS/Code', '../../../MacOS/Electron'];

export function canRunInBrowser() {
  return process.platform !== 'win32' && findProgram('code-server') !== undefined && findChromium() !== undefined;
}

/** An executable that @vscode/test-electron can start, or undefined. A download is the last resort. */
export async function findEditor() {
  if (canRunInBrowser()) return path.join(root, 'test/editor/support/browser-as-vscode.mjs');
  const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (!hasDisplay) return undefined;
  return installedVsCode() ?? (await downloadedVsCode());
}

function installedVsCode() {
  const launcher = findProgram('code');
  if (!launcher) return undefined;
  return APPLICATIONS.map((file) => path.resolve(path.dirname(realpathSync(launcher)), file)).find(existsSync);
}

async function downloadedVsCode() {
  try {
    return await downloadAndUnzipVSCode();
  } catch (error) {
    console.error(`Could not download VS Code: ${error.message}`);
    return undefined;
  }
}

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { findProgram, searchPath } from './programs.mjs';

/** An editor that shows only the workspace, and contacts nobody. */
export const QUIET_SETTINGS = {
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'files.enableTrash': false,
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

/**
 * Starts code-server on a free loopback port, with a throw-away profile that leaves the user's own alone.
 * It runs until `stop()` is called or this process exits.
 */
export async function startCodeServer({ folder, vsix, settings = {}, trusted = true, env = {}, extensions = [] }) {
  const program = findProgram('code-server');
  if (!program) throw new Error('code-server is neither on PATH nor in .tools/*/bin.');

  const profile = mkdtempSync(path.join(tmpdir(), 'jobnet-profile-'));
  writeSettings(path.join(profile, 'data'), { ...QUIET_SETTINGS, ...settings });
  const options = { env: { ...environment(program, profile), ...env } };
  const common = [
    ...['--user-data-dir', path.join(profile, 'data'), '--extensions-dir', path.join(profile, 'extensions')],
    ...['--disable-telemetry', '--disable-update-check'],
  ];
  // The editor adopts the unpacked extensions that it finds when it first looks.
  for (const each of extensions)
    cpSync(each, path.join(profile, 'extensions', path.basename(each)), { recursive: true });
  if (vsix) {
    // The launcher from conda-forge splits arguments at spaces, which the checkout's path may hold.
    const install = ['--install-extension', path.basename(vsix)];
    await promisify(execFile)(program, [...common, ...install], { ...options, cwd: path.dirname(vsix) });
  }

  const serve = ['--bind-addr', '127.0.0.1:0', '--auth', 'none', '--disable-proxy'];
  if (trusted) serve.push('--disable-workspace-trust');
  // The launcher does not pass signals on, so it gets a process group that can be ended as a whole.
  const child = spawn(program, [...common, ...serve, folder], { ...options, detached: true, stdio: 'pipe' });
  const stop = atExit(() => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  });
  return { address: await listeningAddress(child), exited: once(child, 'exit'), stop };
}

export function writeSettings(userDataFolder, settings) {
  mkdirSync(path.join(userDataFolder, 'User'), { recursive: true });
  writeFileSync(path.join(userDataFolder, 'User/settings.json'), JSON.stringify(settings, null, 2));
}

/** Runs `cleanUp` however this process ends, Ctrl+C included. The returned function runs it now instead. */
function atExit(cleanUp) {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const exit = (signal) => process.exit(128 + constants.signals[signal]);
  const runOnce = () => {
    for (const signal of signals) process.off(signal, exit);
    process.off('exit', runOnce);
    cleanUp();
  };
  for (const signal of signals) process.on(signal, exit);
  process.on('exit', runOnce);
  return runOnce;
}

function environment(program, profile) {
  // From an editor's terminal, these would make code-server hand the folder to that editor.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VSCODE|CODE_SERVER)_/.test(name));
  return {
    ...Object.fromEntries(inherited),
    // code-server needs the Node that is installed beside it.
    PATH: [path.dirname(realpathSync(program)), searchPath()].join(path.delimiter),
    EXTENSIONS_GALLERY: '{}',
    XDG_CONFIG_HOME: path.join(profile, 'config'),
    XDG_DATA_HOME: path.join(profile, 'share'),
  };
}

function listeningAddress(child) {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk) => {
      output += chunk;
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    child.once('error', reject);
    child.once('exit', () => reject(new Error(`code-server stopped before it listened:\n${output}`)));
  });
}

// The GitHub Action of action.yml. It runs in a bare checkout, so it can import nothing from node_modules.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { root } from './lib/paths.mjs';
import { run } from './lib/run.mjs';

const CLI = path.join(root, 'dist/cli.js');
const FAILURE = 2;
/** GitHub drops a summary of more than 1 MiB as a whole. */
const SUMMARY_BYTES = 1_000_000;

const folder = readInput('working-directory') || '.';
const paths = readInput('paths')
  .split('\n')
  .map((line) => line.trim())
  .filter(Boolean);
const [isStrict, fetches] = [readSwitch('strict'), readSwitch('fetch')];
if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) stop('The input "working-directory" is no folder.');

if (!existsSync(CLI)) build();
setOutput('cli', CLI);
// What could not be fetched is a gap, which the check then names.
if (fetches) runJobnet(['fetch', '--', ...paths]);
process.exitCode = Math.max(check(), summariseDiff(readInput('diff-base')));

function build() {
  const steps = ['scripts/install-libraries.mjs', 'scripts/build.mjs'];
  if (!steps.every((script) => run(process.execPath, [script]))) stop('JobNet could not be built.');
}

function check() {
  const baseline = readInput('baseline');
  // Values are joined to their flags and paths follow "--", so that no input can be read as another flag.
  const args = [
    `--fail-on=${readInput('fail-on') || 'error'}`,
    ...(baseline === '' ? [] : [`--baseline=${baseline}`]),
    ...(isStrict ? ['--strict'] : []),
    '--',
    ...paths,
  ];
  const { status } = runJobnet(['check', '--format=github', ...args]);
  // Code scanning would close the alerts that an incomplete log lacks.
  if (status === FAILURE) return status;
  // Code scanning ignores SARIF's suppressions, and would open an alert for each.
  const sarif = runJobnet(['check', '--format=sarif', '--no-suppressed', ...args], 'pipe');
  if (sarif.status === FAILURE) return FAILURE;
  const file = path.join(mkdtempSync(path.join(process.env.RUNNER_TEMP, 'jobnet-')), 'jobnet.sarif');
  writeFileSync(file, sarif.stdout);
  setOutput('sarif-file', file);
  return status;
}

function summariseDiff(base) {
  if (base === '') return 0;
  // A diff takes one path, and a flow can cross any two, so several are compared as the folder that holds them.
  const only =
    paths.length === 1 ? path.relative(folder, path.resolve(folder, paths[0])).replaceAll(path.sep, '/') : '';
  const older = `${base}:./${only}`;
  const isOld = only !== '' && spawnSync('git', ['cat-file', '-e', '--', older], { cwd: folder }).status === 0;
  const sides = isOld ? [older, `./${only}`] : [`${base}:./`, '.'];
  const { status, stdout } = runJobnet(['diff', '--format=markdown', '--', ...sides], 'pipe');
  if (status === FAILURE) {
    console.log(
      '::error title=JobNet::The diff failed. If "diff-base" is missing, raise "fetch-depth" in the checkout.',
    );
    return status;
  }
  const fits = stdout.length <= SUMMARY_BYTES;
  const shown = fits ? stdout : stdout.subarray(0, stdout.lastIndexOf('\n', SUMMARY_BYTES) + 1);
  const note = fits ? '' : '\nThe rest is too long for a summary. Run `jobnet diff` to see it.\n';
  appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${shown.toString()}${note}`);
  return status;
}

/** Runs the command line without a shell. A run that was killed counts as failed. */
function runJobnet(args, output = 'inherit') {
  const options = { cwd: folder, stdio: ['ignore', output, 'inherit'], maxBuffer: Infinity };
  const { status, stdout } = spawnSync(process.execPath, [CLI, ...args], options);
  return { status: status === 0 || status === 1 ? status : FAILURE, stdout };
}

function readInput(name) {
  return (process.env[`INPUT_${name.toUpperCase().replaceAll('-', '_')}`] ?? '').trim();
}

function readSwitch(name) {
  const value = readInput(name).toLowerCase();
  if (!['true', 'false', ''].includes(value)) stop(`The input "${name}" takes true or false.`);
  return value === 'true';
}

function setOutput(name, value) {
  appendFileSync(process.env.GITHUB_OUTPUT, `${name}=${value}\n`);
}

function stop(message) {
  console.log(`::error title=JobNet::${message}`);
  process.exit(FAILURE);
}

// Usage: npm run bench [-- FOLDER...]    Each folder is a real repository to measure as well.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { cpus, tmpdir } from 'node:os';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { noCache } from '../../scripts/lib/paths.mjs';
import { startServer } from './server.mjs';
import {
  asCilium,
  FAULT_EVERY,
  writeBundle,
  writeCallersInOverlay,
  writeOneFile,
  writeOverlays,
  writeTenants,
  writeUnrelatedRoots,
  writeWorkspace,
} from './workspace.mjs';

Object.assign(process.env, noCache);

/** The large workspaces take long, and their targets are far off, so they get fewer rounds. */
const [ROUNDS, REPOSITORY_ROUNDS, LONG_ROUNDS] = [21, 7, 3];
const EDITS = 5000;
/** What yaml-language-server waits after each edit before it validates. */
const YAML_SERVER_DELAY_MS = 200;

const here = (name) => path.join(import.meta.dirname, name);
const probed = (script) => ['--require', here('probe.cjs'), script];
const JOBNET = probed(here('../../dist/cli.js'));
const BASELINE = probed(here('baseline.cjs'));

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const ratio = (measure, a, b, target) =>
  row(
    measure,
    `${(a / b).toPrecision(a < b ? 2 : 3)} times (${a.toPrecision(3) * 1} ms, ${b.toPrecision(3) * 1} ms)`,
    target,
  );

function runOnce({ args, cwd, env, faults, rule = 'job-traffic-blocked', worstStatus = 1 }) {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    stdio: ['ignore', 'pipe', worstStatus > 1 ? 'ignore' : 'inherit', 'pipe'],
  });
  const time = performance.now() - start;
  const found = output[1].split(rule).length - 1;
  if (status > worstStatus || (faults !== undefined && found !== faults))
    throw new Error(`${args.join(' ')} exited with ${status} and ${found} faults in ${cwd}`);
  return { time, peak: Number(output[3]) };
}

/** The commands take turns, so that a change in the machine's load falls on all of them. */
function measure(count, ...commands) {
  const rounds = Array.from({ length: count }, () => commands.map(runOnce));
  return commands.map((_, at) => ({
    time: median(rounds.map((round) => round[at].time)),
    peak: Math.max(...rounds.map((round) => round[at].peak)),
  }));
}

async function measureEdits(folder, jobs) {
  const server = await startServer(JOBNET, folder, jobs);
  try {
    await server.indexed;
    const times = [await server.edit()];
    const before = await server.memory();
    while (times.length < EDITS) times.push(await server.edit());
    return { latency: median(times), before, after: await server.memory() };
  } finally {
    server.stop();
  }
}

async function measureAnswers(subject, folder, jobs, jobsFolder) {
  const server = await startServer(JOBNET, folder, jobs, jobsFolder);
  try {
    const start = performance.now();
    const times = await server.askWhileIndexing();
    const indexing = performance.now() - start;
    ratio(`Median answer while indexing ${subject}, against the indexing`, median(times), indexing, 'none');
    ratio('The slowest of those answers', Math.max(...times), indexing, 'none');
  } finally {
    server.stop();
  }
}

/** Each round has a new server, since only its first picture counts. */
async function measureFirstPicture(subject, folder, region) {
  const outfile = path.join(scratch, 'drawing.cjs');
  buildSync({
    entryPoints: [here('../../client/src/preview/drawing/svg-file.ts')],
    bundle: true,
    platform: 'node',
    outfile,
  });
  const { toSvg } = createRequire(import.meta.url)(outfile);
  const [indexing, picture] = [[], []];
  while (picture.length < LONG_ROUNDS) {
    const start = performance.now();
    const server = await startServer(JOBNET, folder, 1000);
    try {
      await server.indexed;
      indexing.push(performance.now() - start);
      picture.push(await server.drawOverview(region, toSvg));
    } finally {
      server.stop();
    }
  }
  ratio(`First picture of ${subject}, against the indexing`, median(picture), median(indexing), 'at most 1');
}

const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'jobnet-bench-')));
try {
  const workspace = (jobs, namespace) =>
    writeWorkspace(path.join(scratch, `${namespace ?? 'teams'}-${jobs}`), jobs, namespace);
  const check = (cwd, jobs, ...more) => ({
    args: [...JOBNET, 'check', ...more],
    cwd,
    faults: jobs && jobs / FAULT_EVERY,
  });
  const [tiny, small, large] = [100, 1000, 10_000].map((jobs) => workspace(jobs));

  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`);
  row('Measure', 'Result', 'Target');
  row('---', '---', '---');
  const underCilium = writeWorkspace(path.join(scratch, 'cilium'), 1000, undefined, asCilium);
  const [baseline, text, json, cilium, withRoots] = measure(
    ROUNDS,
    { args: BASELINE, cwd: small },
    check(small, 1000),
    check(small, 1000, '--format', 'json'),
    check(underCilium, 1000),
    check(writeUnrelatedRoots(path.join(scratch, 'roots'), 1000, 200), 1000),
  );
  ratio('Cold check of 1,000 jobs, against the baseline', text.time, baseline.time, 'at most 1.6');
  ratio('The same as JSON', json.time, baseline.time, 'none');
  ratio('The same under Cilium policies, against NetworkPolicy', cilium.time, text.time, 'at most 1.25');
  ratio('The same jobs beside 200 Kustomize roots, against none', withRoots.time, text.time, 'at most 2');
  const tenants = (isPromised) => ({
    ...check(writeTenants(path.join(scratch, `tenants-${isPromised}`), 1000, isPromised), isPromised ? 1000 : 0),
    rule: 'forbidden-flow-open',
  });
  const [promised, unpromised] = measure(REPOSITORY_ROUNDS, tenants(true), tenants(false));
  ratio('1,000 namespaces under one tenant promise, against none', promised.time, unpromised.time, 'at most 2');
  for (const folder of process.argv.slice(2)) {
    const withoutHelm = { ...check(folder), env: { ...process.env, PATH: '' }, worstStatus: 2 };
    const [ours, theirs] = measure(REPOSITORY_ROUNDS, withoutHelm, { args: BASELINE, cwd: folder, worstStatus: 0 });
    const name = `\`${path.basename(folder)}\``;
    ratio(`Cold check of ${name}, against the baseline`, ours.time, theirs.time, 'at most 2, or 0.5 if mostly CRDs');
    row(`Peak memory for ${name}`, megabytes(ours.peak), 'under 500 MB');
  }
  const [little, big] = measure(LONG_ROUNDS, check(small, 1000), check(large, 10_000));
  ratio('10,000 jobs against 1,000', big.time, little.time, 'at most 12');
  const [few, many] = measure(
    LONG_ROUNDS,
    check(workspace(1000, 'shared'), 1000),
    check(workspace(10_000, 'shared'), 10_000),
  );
  ratio('The same with all jobs in one namespace', many.time, few.time, 'at most 12');

  const layouts = {
    'a file each': (folder, jobs) => writeWorkspace(folder, jobs),
    'one file': writeBundle,
    'a base under two overlays': (folder, jobs) => writeOverlays(folder, jobs, 2),
    'one overlay of two': (folder, jobs) => writeCallersInOverlay(folder, jobs / FAULT_EVERY),
  };
  for (const [layout, write] of Object.entries(layouts)) {
    const fix = (faults) => ({
      args: [...JOBNET, 'fix', '--dry-run'],
      cwd: write(path.join(scratch, `${layout} ${faults}`), faults * FAULT_EVERY),
      faults,
      rule: ': Allow ',
    });
    const [twenty, hundreds] = measure(LONG_ROUNDS, fix(20), fix(200));
    ratio(`Fixing 200 findings against 20, in ${layout}`, hundreds.time, twenty.time, 'at most 12');
  }

  const [light, heavy] = [await measureEdits(tiny, 100), await measureEdits(large, 10_000)];
  row(
    'Peak memory at 10,000 jobs',
    `${megabytes(big.peak)} to check, ${megabytes(heavy.after.peak)} in the server`,
    'under 500 MB',
  );
  row(
    `Live heap of the server over ${EDITS.toLocaleString('en')} edits`,
    `${megabytes(heavy.before.heap)}, then ${megabytes(heavy.after.heap)}`,
    'flat',
  );
  ratio('Edit to diagnostics at 10,000 jobs, against 100', heavy.latency, light.latency, 'at most 2');
  ratio("The same against yaml-language-server's fixed delay", heavy.latency, YAML_SERVER_DELAY_MS, 'under 0.25');

  await measureFirstPicture('1,000 jobs in 100 namespaces', small, {});
  await measureFirstPicture('1,000 jobs in one namespace', workspace(1000, 'shared'), { namespace: 'shared' });

  await measureAnswers('10,000 jobs', large, 10_000);
  await measureAnswers(
    '1,000 jobs under four overlays',
    writeOverlays(path.join(scratch, 'overlays'), 1000, 4),
    1000,
    'base',
  );
  const overloaded = writeOneFile(path.join(scratch, 'overloaded'), 30_000);
  const [skipping, parsing] = measure(
    LONG_ROUNDS,
    { ...check(overloaded), faults: 1, rule: 'input-skipped', worstStatus: 2 },
    { args: BASELINE, cwd: overloaded },
  );
  ratio('Skipping one file of 30,000 jobs, against the baseline', skipping.time, parsing.time, 'none');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

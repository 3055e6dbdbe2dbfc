// Packs the last commit for the Marketplace, Open VSX and npm, under a given address and publisher. It uploads nothing.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { LISTED_PAGES, resolveLinks } from './lib/links.mjs';
import { root } from './lib/paths.mjs';
import { findProgram } from './lib/programs.mjs';
import { run } from './lib/run.mjs';

const USAGE = 'Usage: npm run release -- --repository URL --publisher NAME [--pages URL] [--images URL]';
const OUTPUT = 'out/release';

/** What the command line keeps of package.json. The rest describes the extension and the build. */
const NPM_FIELDS = 'name version description license keywords repository homepage bugs bin'.split(' ');

const clone = mkdtempSync(path.join(tmpdir(), 'jobnet-release-'));
try {
  const commit = runGit(root, 'rev-parse', 'HEAD');
  const inputs = readInputs(commit);
  runGit(root, 'clone', '--quiet', '--no-checkout', root, clone);
  runGit(clone, 'checkout', '--quiet', commit);
  printNextSteps(packRelease(inputs), commit);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(clone, { recursive: true, force: true });
}

function readInputs(commit) {
  const text = { type: 'string' };
  const { values } = parseArgs({ options: { repository: text, publisher: text, pages: text, images: text } });
  if (!values.repository || !values.publisher) throw new Error(USAGE);
  if (!/^[a-z\d][a-z\d-]*$/i.test(values.publisher)) throw new Error('--publisher takes letters, digits and hyphens.');
  const repository = readAddress('repository', values.repository).replace(/\.git$/, '');
  return {
    repository,
    publisher: values.publisher,
    // Links name the commit, so that the pages of a release keep describing that release.
    pages: readAddress('pages', values.pages ?? `${repository}/blob/${commit}`),
    images: readAddress('images', values.images ?? `${repository}/raw/${commit}`),
  };
}

function readAddress(flag, text) {
  if (!/^https:\/\/[^/@\s]+\/[^\s()?#]+$/.test(text))
    throw new Error(`--${flag} takes an https address with a path, and with no login or query.`);
  return text.replace(/\/+$/, '');
}

function packRelease({ repository, publisher, pages, images }) {
  for (const page of LISTED_PAGES) writeInClone(page, resolveLinks(readInClone(page), { pages, images }));
  const manifest = {
    ...JSON.parse(readInClone('package.json')),
    publisher,
    repository: { type: 'git', url: `git+${repository}.git` },
    homepage: repository,
    bugs: { url: `${repository}/issues` },
  };
  const stem = `${OUTPUT}/${manifest.name}-${manifest.version}`;
  rmSync(path.join(root, OUTPUT), { recursive: true, force: true });
  mkdirSync(path.join(root, OUTPUT), { recursive: true });

  // The Marketplace shows the repository's address as a link, so it gets one that a browser opens.
  writeManifest({ ...manifest, repository: { type: 'git', url: `${repository}.git` } });
  runNpm('run', 'package', '--', '--out', path.join(root, `${stem}.vsix`));
  const npmFields = Object.fromEntries(NPM_FIELDS.map((field) => [field, manifest[field]]));
  writeManifest({ ...npmFields, engines: { node: manifest.engines.node } });
  runNpm('pack', '--loglevel=warn', '--pack-destination', path.join(root, OUTPUT));
  return { stem, version: manifest.version };
}

function printNextSteps({ stem, version }, commit) {
  console.log(`
Nothing was uploaded. Push ${commit.slice(0, 10)}, which the links lead to, and then publish with:

    npx vsce publish --packagePath ${stem}.vsix
    npx ovsx publish ${stem}.vsix
    npm publish ./${stem}.tgz`);
  const heading = /^## (.*)/m.exec(readInClone('CHANGELOG.md'))?.[1] ?? '';
  if (!heading.split(' ').includes(version))
    console.error(`\nWarning: the newest section of CHANGELOG.md is "${heading}", but the version is ${version}.`);
}

function readInClone(file) {
  return readFileSync(path.join(clone, file), 'utf8');
}

function writeInClone(file, text) {
  writeFileSync(path.join(clone, file), text);
}

function writeManifest(manifest) {
  writeInClone('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
}

function runGit(cwd, ...args) {
  return execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

function runNpm(...args) {
  if (!run(findProgram('npm') ?? 'npm', args, { cwd: clone })) throw new Error(`npm ${args[0]} failed.`);
}

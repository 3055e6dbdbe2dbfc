// The README's commands in a fresh clone, on Nodes that some of the libraries do not list as supported.
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { root, vsixFile } from '../../scripts/lib/paths.mjs';
import { locateNode, OLD_NODES } from '../../scripts/lib/tools.mjs';
import { describeWithPrograms } from '../support/programs';
import { cloneInto, expectWorkingInstall, makeScratchFolder, runWith } from './support';

/** Between them, these load every bundle that runs on Node, write files, start programs and use the network. */
const SAMPLE = [
  'test/cli/fix.test.ts',
  'test/cli/match-conditions.test.ts',
  'test/protocol/fetch.test.ts',
  'test/protocol/cluster.test.ts',
];

for (const version of Object.values(OLD_NODES)) {
  const node = locateNode(version);

  describeWithPrograms(`Node ${version}`, [node], () => {
    const [scratch, run] = [makeScratchFolder(), runWith(node, { NO_COLOR: '1' })];
    const clone = path.join(scratch, 'clone');

    test('installs the libraries, builds, and passes a sample of the tests', async () => {
      await cloneInto(clone);
      expect(await run(clone, 'npm', 'exec', '--call', 'node --version')).toBe(`v${version}\n`);
      expect(await run(clone, 'npm', 'test', '--', ...SAMPLE)).toContain(`Test Files  ${SAMPLE.length} passed`);
    });

    if (version === OLD_NODES.lowest) {
      test('installs from a git URL', async () => {
        const project = path.join(scratch, 'project');
        mkdirSync(project);
        writeFileSync(path.join(project, 'package.json'), '{ "private": true }');

        await run(project, 'npm', 'install', `git+${pathToFileURL(root)}`);
        const modules = path.join(project, 'node_modules');
        await expectWorkingInstall(path.join(modules, 'jobnet'), path.join(modules, '.bin/jobnet'), run);
      });
    } else {
      test('packs the extension and the command line', async () => {
        await run(clone, 'npm', 'run', 'package');
        expect(statSync(path.join(clone, path.basename(vsixFile))).size).toBeLessThan(2_000_000);

        const [prefix, archive] = [path.join(scratch, 'global'), await run(clone, 'npm', 'pack', '--silent')];
        await run(clone, 'npm', 'install', '--global', '--prefix', prefix, `./${archive.trim()}`);
        await expectWorkingInstall(path.join(prefix, 'lib/node_modules/jobnet'), path.join(prefix, 'bin/jobnet'), run);
      });
    }
  });
}

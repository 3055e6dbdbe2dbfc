// Usage: test.mjs SUITE [FILTER…]. Installs the programs that a suite needs, runs it, and lists any still missing.
import { run, runVitest } from './lib/run.mjs';
import { installTools } from './lib/tools.mjs';

const [name, ...filters] = process.argv.slice(2);

const runEditorTests = () => run(process.execPath, ['test/editor/run.mjs', ...filters]);
const runSpecs = (folder) => runVitest(['--config', `test/${folder}/vitest.config.mjs`, ...filters]);

const SUITES = {
  main: {
    tools: ['editor', 'rendering', 'cluster', 'fetching', 'GitHub Action'],
    run: () => (filters.length > 0 ? runVitest(filters) : runVitest([]) && runEditorTests()),
  },
  editor: { tools: ['editor'], run: runEditorTests },
  // Without root the packet tests skip themselves, and Ray and PyTorch are too large to install for nothing.
  packets: { tools: process.getuid?.() === 0 ? ['packet'] : [], run: () => runSpecs('packets') },
  install: { tools: ['editor', 'install'], run: () => runSpecs('install') },
};

const missing = installTools(SUITES[name].tools);
process.exitCode = SUITES[name].run() ? 0 : 1;
if (missing.length > 0) {
  const lines = missing.map((line) => `  ${line}`);
  console.error(['', 'These programs are missing, so the tests that need them did not run:', ...lines].join('\n'));
}

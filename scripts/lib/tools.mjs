import { rmSync } from 'node:fs';
import path from 'node:path';
import { manifest, toolsFolder } from './paths.mjs';
import { findProgram } from './programs.mjs';
import { run } from './run.mjs';

/** The lowest Node that package.json allows, and a release of Node 22 from before `require` could load ES modules. */
export const OLD_NODES = { lowest: manifest.engines.node.replace('>=', ''), 22: '22.11.0' };

/** Where an old Node is installed: a level deeper than other programs, so that it never joins the search path. */
export const locateNode = (version) => path.join(toolsFolder, 'node', version, 'bin/node');

export const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

const fromCondaForge = (name, ...packages) => ({ name, packages, folder: path.join(toolsFolder, name) });

/**
 * The programs that tests drive. One with `packages` can be installed from conda-forge into its `folder`.
 * `names` lists what to look for, where that is not just its `name`.
 */
const TOOLS = {
  editor: [fromCondaForge('code-server', 'code-server=4.114'), { name: 'chromium', names: CHROMIUM_NAMES }],
  rendering: [fromCondaForge('helm', 'kubernetes-helm=4'), fromCondaForge('kustomize', 'kustomize=5')],
  cluster: [
    fromCondaForge('kube-apiserver', 'kubernetes-server=1.34'),
    fromCondaForge('etcd', 'etcd=3'),
    fromCondaForge('kubectl', 'kubernetes-client=1.34'),
    fromCondaForge('pwsh', 'powershell=7'),
    ...['openssl', 'script', 'unshare'].map((name) => ({ name })),
  ],
  fetching: [{ name: 'git' }, { name: 'tar' }],
  'GitHub Action': [fromCondaForge('actionlint', 'actionlint=1'), { name: 'bash' }],
  packet: [
    fromCondaForge('ray', 'python=3.12', 'ray-default=2.52', 'pytorch-cpu=2.7'),
    ...['ip', 'nft', 'nsenter', 'unshare'].map((name) => ({ name })),
  ],
  install: [
    fromCondaForge('pre-commit', 'pre-commit=4'),
    ...Object.values(OLD_NODES).map((version) => ({
      ...fromCondaForge(`node/${version}`, `nodejs=${version}`),
      names: [locateNode(version)],
    })),
  ],
};

/** Installs what some groups of `TOOLS` lack. Returns a line for each program still missing, with its remedy. */
export function installTools(groups) {
  return groups.flatMap((group) =>
    TOOLS[group].flatMap((tool) => {
      const remedy = isInstalled(tool) ? undefined : installTool(tool);
      return remedy ? `${tool.name}, for the ${group} tests: ${remedy}` : [];
    }),
  );
}

function isInstalled({ name, names = [name] }) {
  return findProgram(...names) !== undefined;
}

/** Installs a tool. Returns what the user can do if that fails. */
function installTool(tool) {
  const { name, packages, folder } = tool;
  if (!packages) return "install it with your system's package manager.";
  const micromamba = findProgram('micromamba');
  if (!micromamba) return 'put micromamba on PATH, and the next run installs it.';

  console.error(`Installing ${packages.join(', ')} from conda-forge into ${folder}…`);
  const options = ['--yes', '--quiet', '--prefix', folder, '--override-channels', '--channel', 'conda-forge'];
  // micromamba refuses the folder that an interrupted run leaves.
  rmSync(folder, { recursive: true, force: true });
  if (run(micromamba, ['create', ...options, ...packages]) && isInstalled(tool)) return undefined;
  // A half-installed program would pass for a whole one on the next run.
  rmSync(folder, { recursive: true, force: true });
  return `micromamba could not install ${packages.join(', ')}. Put ${name} on PATH yourself.`;
}

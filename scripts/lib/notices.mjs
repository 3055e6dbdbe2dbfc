import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { root } from './paths.mjs';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i;
const RULE = '-'.repeat(80);

/** The licences of every library that has code in the bundles which the esbuild metafiles describe. */
export function thirdPartyNotices(metafiles) {
  const folders = metafiles
    .flatMap((metafile) => Object.values(metafile.outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([file]) => PACKAGE_FOLDER.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => notice(path.resolve(root, folder)));
  return ['JobNet includes the following libraries.', ...new Set(notices.sort())].join(`\n\n${RULE}\n`) + '\n';
}

function notice(folder) {
  const read = (file) => readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, but states no licence.`);
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

import { buildSync } from 'esbuild';
import { temporaryFolder } from '../../support/folder';
import { OFFLINE_SETTINGS, YAML_SERVER } from '../../support/yaml-server';

const MANIFEST = {
  name: 'yaml',
  publisher: 'test',
  version: '1.0.0',
  engines: { vscode: '^1.80.0' },
  main: 'main.js',
  activationEvents: ['onLanguage:yaml'],
};

const SOURCE = `
const { LanguageClient } = require('vscode-languageclient/node');
const server = { command: ${JSON.stringify(process.execPath)}, args: [${JSON.stringify(YAML_SERVER)}, '--stdio'] };
const configuration = ({ items }) =>
  items.map(({ section }) => (section === 'yaml' ? ${JSON.stringify(OFFLINE_SETTINGS)} : {}));
const options = { documentSelector: [{ language: 'yaml' }], middleware: { workspace: { configuration } } };
exports.activate = () => new LanguageClient('yaml', server, options).start();
`;

/** Returns the folder of an extension that runs the real yaml-language-server, with schemas from modelines only. */
export function buildYamlExtension() {
  const { outputFiles } = buildSync({
    stdin: { contents: SOURCE, resolveDir: import.meta.dirname },
    bundle: true,
    platform: 'node',
    external: ['vscode'],
    write: false,
  });
  return temporaryFolder({ 'package.json': JSON.stringify(MANIFEST), 'main.js': outputFiles[0].text });
}

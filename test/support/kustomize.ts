import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Workspace } from '../../server/src/analysis/workspace';
import { Inputs } from '../../server/src/rendering/inputs';
import { buildKustomization, readKustomization } from '../../server/src/rendering/kustomize/build';
import { runToEnd } from '../../server/src/util/steps';

const FIXTURES = join(import.meta.dirname, '../fixtures/kustomize');

/** Files by path, from text in which `#- /path` starts each. */
export function splitFiles(text: string): Map<string, string> {
  const parts = text.split(/^#- (\S+)\n/m).slice(1);
  return new Map(parts.flatMap((path, at) => (at % 2 === 0 ? [[path, parts[at + 1]]] : [])));
}

/** Each has a kustomization in `/overlay`, and may use the one in `/base`. */
export function kustomizeFixtures() {
  const read = (name: string) => readFileSync(join(FIXTURES, name), 'utf8').replaceAll('\r\n', '\n');
  return readdirSync(FIXTURES)
    .filter((name) => name !== 'shared.txt')
    .map((name) => ({ name, files: splitFiles(read('shared.txt') + read(name)) }));
}

export function buildRoot(texts: ReadonlyMap<string, string>) {
  const workspace = new Workspace({ roots: ['/'] });
  for (const [path, text] of texts) workspace.setFile(path, text);
  const inputs = new Inputs(workspace.buildFiles);
  const kustomization = readKustomization(inputs, inputs.find('/overlay/kustomization.yaml')!);
  const objects = kustomization ? runToEnd(buildKustomization(inputs, kustomization)) : [];
  return { objects, read: inputs.read, failures: inputs.failures };
}

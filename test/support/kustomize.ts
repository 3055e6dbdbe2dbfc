import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifests } from '../../server/src/manifests/read';
import { buildKustomization } from '../../server/src/rendering/kustomize/build';
import { Deferred, finish } from '../../server/src/util/steps';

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
  const files = new Map([...texts].map(([path, text]) => [path, { path, text }]));
  return finish(
    buildKustomization(files.get('/overlay/kustomization.yaml')!, {
      file: (path) => files.get(path),
      manifests: (file) => Deferred.of(readManifests(file, { defaultNamespace: 'default' })),
    }),
  );
}

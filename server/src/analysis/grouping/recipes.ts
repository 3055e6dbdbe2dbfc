import { posix } from 'node:path';
import type { Deployer, Reference } from '../../gitops/deployer';
import { describeResource, type Resource } from '../../manifests/resource';
import { renderChart } from '../../rendering/helm/chart';
import { CHART_FILE, makeReleaseKey, type Release } from '../../rendering/helm/release';
import { buildKustomization, readKustomization, toResources } from '../../rendering/kustomize/build';
import { getDefaultNamespaceFor, locateFirstLine, type GroupedFiles } from './files';
import type { Recipe } from './part';

/** The objects that an entry point refers to, by `makeReferenceKey`. */
export type Referents = ReadonlyMap<string, Resource | undefined>;

export function makeKustomizationRecipe(path: string, files: GroupedFiles): Recipe {
  const folder = posix.dirname(path);
  return {
    key: `kustomization ${path}`,
    title: `the kustomization in ${files.getRoot(path).toRelative(folder) || '.'}`,
    remedy: (inputs) => `Make "kustomize build ${inputs.getFolderArgument(folder)}" work`,
    *build(inputs) {
      const file = inputs.find(path);
      const kustomization = file && readKustomization(inputs, file);
      const objects = kustomization ? yield* buildKustomization(inputs, kustomization) : [];
      return yield* toResources(objects, getDefaultNamespaceFor(path, files));
    },
  };
}

export function makeChartRecipe(release: Release, files: GroupedFiles): Recipe {
  const path = posix.join(release.chart, CHART_FILE);
  return {
    key: `chart ${makeReleaseKey(release)}`,
    title: `the chart in ${files.getRoot(path).toRelative(release.chart) || '.'}`,
    remedy: (inputs) => `Make "helm template ${inputs.getFolderArgument(release.chart)}" work`,
    *build(inputs) {
      const file = inputs.find(path);
      return file ? yield* renderChart(inputs, release, locateFirstLine(file, /^name:.*/m)) : [];
    },
  };
}

export function makeFileRecipe(path: string, files: GroupedFiles): Recipe {
  return {
    key: `file ${path}`,
    title: `the file ${files.getRoot(path).toRelative(path)}`,
    remedy: () => 'Correct it',
    *build(inputs) {
      const file = inputs.find(path);
      return file ? (yield* inputs.getManifests(file)).resources : [];
    },
  };
}

export function makeEntryPointRecipe(
  key: string,
  { entry, deployer, referents }: { entry: Resource; deployer: Deployer; referents: Referents },
  files: GroupedFiles,
): Recipe {
  const title = `the ${describeResource({ ...entry, kind: deployer.name })}`;
  const find = (reference: Reference): Resource | undefined => referents.get(makeReferenceKey(reference));
  return {
    key,
    basis: [entry, ...referents.values()],
    title,
    namespace: deployer.namespace?.(entry),
    remedy: () => `Correct ${title} or what it deploys`,
    build: (inputs) =>
      deployer.deploy(entry, { inputs, find, defaultNamespace: getDefaultNamespaceFor(entry.file.path, files) }),
  };
}

export function makeReferenceKey({ type, namespace, name }: Reference): string {
  return `${type}/${namespace}/${name}`;
}

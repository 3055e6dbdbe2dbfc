/** Turns the fields of a kustomization into steps of the build. */
import type { Field } from '../../manifests/field';
import type { Steps } from '../../util/steps';
import type { BuildContext } from './build-context';
import { listFieldSpecs } from './configuration';
import { readFieldSpecs, type FieldSpec } from './field-specs';
import { generateObjects } from './generators';
import { addChart } from './helm-charts';
import { setImage } from './images';
import { readSetting, readSettingItems } from './kustomization';
import { addAffix, addPairs, setNamespace, setReplicas } from './metadata';
import { applyMergePatch, applyPatch } from './patches';
import { applyReplacements } from './replacements';

export function* runGenerators(context: BuildContext, kustomization: Field): Steps {
  const { inputs } = context;
  const options = readSetting(kustomization, 'generatorOptions');
  const runAll = (kind: 'ConfigMap' | 'Secret'): Steps =>
    inputs.runEach(readSettingItems(kustomization, `${kind}Generator`), (entry) =>
      generateObjects(context, kind, entry, options),
    );
  yield* runAll('ConfigMap');
  const earlier = inputs.failures.length;
  yield* runAll('Secret');
  inputs.failures.push(...inputs.failures.splice(earlier).map((failure) => ({ ...failure, kind: 'secret' as const })));
  yield* inputs.runEach(readSettingItems(kustomization, 'helmCharts', 'helmChartInflationGenerator'), (entry) =>
    addChart(context, entry, readSetting(kustomization, 'helmGlobals')),
  );
}

/** Runs the transformers of a kustomization, in Kustomize's order. */
export function* runTransformers(context: BuildContext, kustomization: Field): Steps {
  const { inputs, gathered } = context;
  const { configurations } = gathered;
  const each = (names: readonly string[], stepsFor: (entry: Field) => Steps): Steps =>
    inputs.runEach(readSettingItems(kustomization, ...names), stepsFor);
  const once = (
    name: Parameters<typeof listFieldSpecs>[1],
    stepsFor: (value: Field, specs: FieldSpec[]) => Steps,
  ): Steps => inputs.run(stepsFor(readSetting(kustomization, name), listFieldSpecs(configurations, name)));

  yield* each(['patchesStrategicMerge'], (entry) => applyMergePatch(context, entry));
  yield* each(['patches'], (entry) => applyPatch(context, entry));
  yield* once('namespace', (value, specs) => setNamespace(gathered.objects, value, specs));
  yield* once('namePrefix', (value, specs) => addAffix(gathered.objects, 'prefixes', value, specs));
  yield* once('nameSuffix', (value, specs) => addAffix(gathered.objects, 'suffixes', value, specs));
  yield* each(['labels'], (entry) => addPairs(gathered.objects, entry.get('pairs'), listLabelSpecs(context, entry)));
  yield* once('commonLabels', (value, specs) => addPairs(gathered.objects, value, specs));
  yield* once('commonAnnotations', (value, specs) => addPairs(gathered.objects, value, specs));
  yield* each(['patchesJson6902'], (entry) => applyPatch(context, entry));
  yield* each(['replicas'], (entry) =>
    setReplicas(gathered.objects, entry, listFieldSpecs(configurations, 'replicas')),
  );
  yield* each(['images', 'imageTags'], (entry) =>
    setImage(gathered.objects, entry, listFieldSpecs(configurations, 'images')),
  );
  yield* each(['replacements'], (entry) => applyReplacements(context, entry));
}

function listLabelSpecs({ gathered: { configurations } }: BuildContext, entry: Field): FieldSpec[] {
  const includes = (what: string): boolean => readSetting(entry, `include${what}`).boolean() === true;
  return [
    ...readFieldSpecs(entry.get('fields')),
    ...listFieldSpecs(configurations, 'labels'),
    ...(includes('Selectors') ? listFieldSpecs(configurations, 'commonLabels') : []),
    ...(includes('Templates') ? listFieldSpecs(configurations, 'templateLabels') : []),
    { path: 'metadata/labels', create: true },
  ];
}

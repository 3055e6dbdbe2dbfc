/** The objects that `generators` and `transformers` name. Only those that configure a part of Kustomize itself run. */
import type { Field } from '../../manifests/field';
import type { Steps } from '../../util/steps';
import { Unsupported } from '../failure';
import type { BuildContext } from './build-context';
import { readFieldSpecs, type FieldSpec } from './field-specs';
import { generateObjects } from './generators';
import { addChart } from './helm-charts';
import { setImage } from './images';
import { readSetting } from './kustomization';
import { addAffix, addPairs, setNamespace, setReplicas } from './metadata';
import { applyMergePatch, applyPatch } from './patches';
import { applyReplacements } from './replacements';

type Transformer = (context: BuildContext, config: Field, specs: readonly FieldSpec[]) => Steps;

const addAffixes: Transformer = function* ({ gathered }, config, specs) {
  yield* addAffix(gathered.objects, 'prefixes', config.get('prefix'), specs);
  yield* addAffix(gathered.objects, 'suffixes', config.get('suffix'), specs);
};

const BUILT_IN = new Map(
  Object.entries<Transformer>({
    ConfigMapGenerator: (context, config) => generateObjects(context, 'ConfigMap', config),
    SecretGenerator: (context, config) => generateObjects(context, 'Secret', config),
    HelmChartInflationGenerator: (context, config) => addChart({ ...context, namespace: undefined }, config),
    PatchTransformer: applyPatch,
    PatchJson6902Transformer: applyPatch,
    PatchStrategicMergeTransformer: (context, config) => {
      const patches = [...config.get('paths').items(), config.get('patches')].filter(({ exists }) => exists);
      return context.inputs.runEach(patches, (entry) => applyMergePatch(context, entry));
    },
    NamespaceTransformer: ({ gathered }, config, specs) =>
      setNamespace(gathered.objects, config.get('metadata', 'namespace'), specs, config),
    PrefixTransformer: addAffixes,
    SuffixTransformer: addAffixes,
    PrefixSuffixTransformer: addAffixes,
    LabelTransformer: ({ gathered }, config, specs) => addPairs(gathered.objects, config.get('labels'), specs),
    AnnotationsTransformer: ({ gathered }, config, specs) =>
      addPairs(gathered.objects, config.get('annotations'), specs),
    ReplicaCountTransformer: ({ gathered }, config, specs) =>
      setReplicas(gathered.objects, config.get('replica'), specs),
    ImageTagTransformer: ({ gathered }, config, specs) =>
      setImage(gathered.objects, readSetting(config, 'imageTag'), specs),
    ReplacementTransformer: (context, config) =>
      context.inputs.runEach(config.get('replacements').items(), (entry) => applyReplacements(context, entry)),
  }),
);

export function* runPlugin(context: BuildContext, config: Field): Steps {
  const kind = config.get('kind');
  const plugin = config.get('apiVersion').text() === 'builtin' ? BUILT_IN.get(kind.text() ?? '') : undefined;
  if (!plugin) throw new Unsupported(kind.span, `${kind.text() ?? 'this'} is a plugin, and JobNet runs none`);
  yield* plugin(context, config, readFieldSpecs(readSetting(config, 'fieldSpecs')));
}

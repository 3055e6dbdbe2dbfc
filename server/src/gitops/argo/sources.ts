/** Chooses the tool that builds a source of an Application, as Argo CD's repository server does. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { BuildError, Unsupported } from '../../rendering/failure';
import { CHART_FILE } from '../../rendering/helm/release';
import { listDocuments, listRoots } from '../../rendering/kustomize/documents';
import { findKustomizationIn } from '../../rendering/kustomize/references';
import type { Steps } from '../../util/steps';
import { fillNamespace } from './destination';
import { readDirectory } from './directory';
import { renderHelmSource } from './helm';
import { buildKustomizeSource } from './kustomize';
import { locateFolder } from './locations';
import type { ApplicationContext, SourceContext } from './source-context';
import { mergeNodes, withoutEmpty } from './yaml';

const TOOLS = ['kustomize', 'helm', 'directory', 'plugin'] as const;
type Tool = (typeof TOOLS)[number];

export function listSources(spec: Field): Field[] {
  const several = spec.get('sources').items();
  if (several.length > 0) return several;
  return [spec.get('sourceHydrator', 'drySource'), spec.get('source')].filter(({ exists }) => exists).slice(0, 1);
}

/** @throws BuildError */
export function* deploySource(written: Field, application: ApplicationContext): Steps<Resource[]> {
  if (written.get('ref').text() && !written.get('path').text() && !written.get('chart').text()) return [];
  const location = locateFolder(application.inputs, written);
  const source = applyOverrides(written, location.folder, application);
  return fillNamespace(yield* runTool({ ...application, ...location, source }), application.namespace);
}

function runTool(context: SourceContext): Steps<readonly Resource[]> {
  const { source } = context;
  switch (findNamedTool(source) ?? detectTool(context)) {
    case 'kustomize':
      return buildKustomizeSource(context);
    case 'helm':
      return renderHelmSource(context, listSources(context.entry.root.get('spec')));
    case 'directory':
      return readDirectory(context);
    case 'plugin':
      throw new Unsupported(
        source.get('plugin').span,
        'JobNet does not run the plugins of Argo CD',
        'Pipe the output of "argocd app manifests" into "jobnet check -"',
      );
  }
}

/**
 * The tool that a source's options choose. Empty options choose none, but an empty `plugin` asks Argo CD to find one.
 */
function findNamedTool(source: Field): Tool | undefined {
  const [first, second] = TOOLS.filter((tool) =>
    tool === 'plugin' ? source.get(tool).exists : withoutEmpty(source.get(tool).node),
  );
  if (first && second) throw new BuildError(source.get(second).span, `a source has both "${first}" and "${second}"`);
  return first;
}

function detectTool({ inputs, folder, source }: SourceContext): Tool {
  if (source.get('chart').text()) return 'helm';
  if (findKustomizationIn(inputs, folder)) return 'kustomize';
  return inputs.find(posix.join(folder, CHART_FILE)) ? 'helm' : 'directory';
}

function applyOverrides(source: Field, folder: string, { inputs, entry }: ApplicationContext): Field {
  const overrides = ['.argocd-source.yaml', `.argocd-source-${entry.name}.yaml`]
    .flatMap((name) => inputs.find(posix.join(folder, name)) ?? [])
    .flatMap((file) => listRoots(listDocuments(file)));
  return source.node && overrides.length > 0 ? Field.root(overrides.reduce(mergeNodes, source.node)) : source;
}

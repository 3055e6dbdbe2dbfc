/** A source that Helm renders. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import { deriveNode, type Node } from '../../manifests/nodes';
import type { Resource } from '../../manifests/resource';
import { BuildError, Unsupported } from '../../rendering/failure';
import { renderChart } from '../../rendering/helm/chart';
import { CHART_FILE } from '../../rendering/helm/release';
import { setValue } from '../../rendering/helm/set-value';
import { isDefined } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { compileGlob, getFixedFolder } from './globs';
import { joinWithin, locateMatches, requireLiteral } from './locations';
import { expandVariables, expandVariablesIn, type SourceContext } from './source-context';
import { parseInlineYaml } from './yaml';

/** @param sources All the sources of the Application, since values files may lie in another. @throws BuildError */
export function* renderHelmSource(context: SourceContext, sources: readonly Field[]): Steps<Resource[]> {
  const { inputs, entry, folder, source } = context;
  const [options, named] = [source.get('helm'), source.get(source.get('chart').text() ? 'chart' : 'path')];
  if (!inputs.find(posix.join(folder, CHART_FILE)))
    throw new BuildError(named.span, `"${named.text() ?? ''}" is no folder with a ${CHART_FILE}`);
  const release = {
    chart: folder,
    name: options.get('releaseName').text() || entry.name,
    namespace: options.get('namespace').text() || context.namespace,
    values: gatherValues(context, sources),
    apiVersions: options.get('apiVersions').texts(),
    kubeVersion: options.get('kubeVersion').text(),
    skipsCrds: options.get('skipCrds').boolean() === true,
  };
  return yield* renderChart(inputs, release, named.span);
}

/** The layers of values, weakest first. Without them the chart is not rendered, so a failure here names the chart. */
function gatherValues(context: SourceContext, sources: readonly Field[]): (string | Node)[] {
  const options = context.source.get('helm');
  try {
    const files = options
      .get('valueFiles')
      .items()
      .flatMap((item) => findValueFiles(item, context, sources));
    const object = options.get('valuesObject');
    const inline = object.exists ? object.node : parseInlineYaml(options.get('values'));
    return [...files, inline, applyParameters(inline, context, sources)].filter(isDefined);
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    throw new BuildError(error.at, error.message, { ...error.details, chart: context.folder });
  }
}

function findValueFiles(item: Field, context: SourceContext, sources: readonly Field[]): string[] {
  const { inputs, source } = context;
  const path = resolveFile(item, context, sources);
  const paths = /[*?[]/.test(item.text() ?? '')
    ? inputs.listFilesBelow(getFixedFolder(path)).filter(compileGlob(path, { crossesFolders: false }))
    : [path].filter((each) => inputs.find(each));
  if (paths.length > 0 || source.get('helm', 'ignoreMissingValueFiles').boolean() === true) return paths;
  throw new BuildError(item.span, `"${item.text() ?? ''}" does not exist or cannot be read`);
}

/**
 * Resolves a values file: from the chart, from the repository's top after `/`, or from another source after `$name/`.
 */
function resolveFile(item: Field, context: SourceContext, sources: readonly Field[]): string {
  const text = expandVariables(item.text() ?? '', context);
  if (/^[\w+-]+:\/\//.test(text))
    throw new Unsupported(item.span, 'JobNet does not read Helm values from a URL', 'Keep them in the repository');
  // The YAML reader has turned a `$NAME` in capitals into a placeholder.
  const [, masked, name = masked, rest = ''] = /^(?:‹\$\{(\w+)\}›|\$([\w-]+))\/(.*)$/s.exec(text) ?? [];
  const other = name === undefined ? undefined : sources.find((source) => source.get('ref').text() === name);
  if (!other) return joinWithin(context.top, context.folder, requireLiteral(item, text), item);
  const path = requireLiteral(item, rest);
  const { inputs } = context;
  const hasFile = (top: string): boolean => inputs.peek(posix.join(top, path)) !== undefined;
  const top = locateMatches(inputs, other.get('repoURL'), other.get('targetRevision'), path, hasFile);
  return joinWithin(top, top, path, item);
}

/**
 * Applies `parameters` and `fileParameters` on top of the inline values, so that an index keeps a list's other items.
 */
function applyParameters(
  inline: Node | undefined,
  context: SourceContext,
  sources: readonly Field[],
): Node | undefined {
  const options = context.source.get('helm');
  let values: Node | undefined;
  const set = (parameter: Field, value: Node, asString: boolean): void => {
    values = setValue(parameter.get('name').text() ?? '', value, { asString, into: values ?? inline });
  };
  for (const parameter of options.get('parameters').items()) {
    const value = parameter.get('value').node ?? deriveNode('', parameter.span);
    set(parameter, expandVariablesIn(value, context), parameter.get('forceString').boolean() === true);
  }
  for (const parameter of options.get('fileParameters').items()) {
    const path = parameter.get('path');
    const file = context.inputs.find(resolveFile(path, context, sources));
    if (!file) throw new BuildError(path.span, `"${path.text() ?? ''}" does not exist or cannot be read`);
    set(parameter, deriveNode(file.text, path.span), true);
  }
  return values;
}

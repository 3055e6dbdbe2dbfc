/** A source that is a folder of plain manifests. */
import { posix } from 'node:path';
import type { Resource } from '../../manifests/resource';
import { BuildError, Unsupported } from '../../rendering/failure';
import { unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { compileGlob } from './globs';
import { requireLiteral } from './locations';
import type { SourceContext } from './source-context';
import { withoutEmpty } from './yaml';

type Filter = (path: string) => boolean;

const SKIP_MARK = '+argocd:skip-file-rendering';

/** @throws BuildError */
export function* readDirectory(context: SourceContext): Steps<Resource[]> {
  const { inputs, folder, source } = context;
  const paths = inputs.listFilesBelow(folder);
  const isTaken = compileFilter(context);
  const taken = paths.filter(isTaken);
  if (usesJsonnet(context, taken, isTaken)) inputs.attempt(() => refuseJsonnet(context));
  else if (paths.length === 0 && inputs.listNamesIn(folder).length === 0)
    throw new BuildError(source.get('path').span, `"${source.get('path').text() ?? ''}" does not exist or is empty`);
  const resources: (readonly Resource[])[] = [];
  for (const path of taken) {
    const file = inputs.find(path);
    if (file && !file.text.includes(SKIP_MARK)) resources.push((yield* inputs.getManifests(file)).resources);
    yield;
  }
  return resources.flat();
}

function compileFilter({ folder, source }: SourceContext): Filter {
  const options = source.get('directory');
  const [include, exclude] = ['include', 'exclude'].map((key) => {
    const pattern = requireLiteral(options.get(key));
    return pattern ? compileGlob(pattern, { crossesFolders: true }) : undefined;
  });
  const recurses = options.get('recurse').boolean() === true;
  return (path) => {
    const below = posix.relative(folder, path);
    return (recurses || !below.includes('/')) && !exclude?.(below) && (include?.(below) ?? true);
  };
}

/**
 * Whether a source uses Jsonnet. Deep listings show only YAML and JSON, so it is sought beside those and at the top.
 */
function usesJsonnet({ inputs, folder, source }: SourceContext, taken: readonly string[], isTaken: Filter): boolean {
  if (withoutEmpty(source.get('directory', 'jsonnet').node)) return true;
  return unique([folder, ...taken.map((path) => posix.dirname(path))]).some((each) =>
    inputs.listNamesIn(each).some((name) => name.endsWith('.jsonnet') && isTaken(posix.join(each, name))),
  );
}

function refuseJsonnet({ source }: SourceContext): never {
  const remedy = 'Pipe the output of "jsonnet" into "jobnet check -"';
  throw new Unsupported(source.get('path').span, 'JobNet does not run Jsonnet', remedy);
}

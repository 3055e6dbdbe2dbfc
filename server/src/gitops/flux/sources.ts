/** The objects of Flux's source controller, and the folders that they stand for. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { BuildError, Unsupported } from '../../rendering/failure';
import type { DeployContext, Reference } from '../deployer';
import { locateSource } from '../repositories';

/** `flux bootstrap` gives this name to its namespace, its folder, its GitRepository and its Kustomization. */
export const BOOTSTRAP_NAME = 'flux-system';
export const BOOTSTRAP_FILE = 'gotk-sync.yaml';

/** The files that Flux takes from a source. */
export interface Artifact {
  readonly top: string;
  /** The source's own patterns of files to leave out. */
  readonly ignore: string;
}

/** The object that a `sourceRef` or a `chartRef` names. */
export function getSourceReference(ref: Field, { namespace }: Resource): Reference {
  return {
    type: `${ref.get('kind').text() ?? ''}.source.toolkit.fluxcd.io`,
    namespace: ref.get('namespace').text() || namespace,
    name: ref.get('name').text() ?? '',
  };
}

/**
 * Finds the files of a source.
 * @param path What `holder` expects in the source.
 * @throws BuildError unless the source is this repository, or has been fetched.
 */
export function locateArtifact(ref: Field, holder: Resource, path: Field, { inputs, find }: DeployContext): Artifact {
  const [kind, name] = [ref.get('kind').text(), ref.get('name').text()];
  if (!kind || !name) throw refuseSource(ref, 'is in no file');
  const expected = findKnownText(path) ?? '';
  const spec = find(getSourceReference(ref, holder))?.root.get('spec');
  // An image or a bucket is often filled from this repository, which only the path can show.
  const url = kind === 'GitRepository' ? spec?.get('url').text() : undefined;
  const at = spec?.get('url').span ?? ref.span;
  const isBootstrap = name === BOOTSTRAP_NAME;
  const source = {
    url: url && isLiteral(posix.basename(url)) ? url : undefined,
    version: getGitVersion(spec),
    at,
    isBootstrap,
  };
  const isMoving = !spec || ['commit', 'semver', 'tag'].every((key) => !spec.get('ref', key).exists);
  const top =
    (isBootstrap && isMoving ? findBootstrapTop(at.file) : undefined) ?? locateSource(inputs, source, expected);
  if (top !== undefined) return { top, ignore: spec?.get('ignore').string() ?? '' };
  throw refuseSource(ref, !spec ? 'is in no file' : url ? 'has a URL that is not known' : 'cannot be fetched');
}

/** The source that a reference names. @throws BuildError if it is in no file. */
export function requireSource(ref: Field, holder: Resource, { find }: DeployContext): Resource {
  const source = find(getSourceReference(ref, holder));
  if (!source) throw refuseSource(ref, 'is in no file');
  return source;
}

/** The text of a field. @throws BuildError if a variable has yet to fill it in. */
export function findKnownText(field: Field): string | undefined {
  if (!field.unknown) return field.text();
  const remedy = 'Write the value in the file, or define its variable in a ConfigMap';
  throw new Unsupported(field.span, `${field.path} is not known: ${field.text() ?? ''}`, remedy);
}

function refuseSource(ref: Field, reason: string): BuildError {
  const [kind = '', name = ''] = [ref.get('kind').text(), ref.get('name').text()];
  if (!kind || !name) return new BuildError(ref.span, 'no source is named here');
  return new Unsupported(ref.span, `the ${kind} "${name}" ${reason}`, 'Keep it, or what it holds, in the repository');
}

/** The top of a repository, told from the file that `flux bootstrap` writes, which names its own path. */
function findBootstrapTop(file: SourceFile): string | undefined {
  const path = /^kind: Kustomization$[^]*?^ {2}path: ["']?([^\s"']+)/m.exec(file.text)?.[1];
  const ending = posix.join('/', path ?? '', BOOTSTRAP_NAME, BOOTSTRAP_FILE);
  return path !== undefined && file.path.endsWith(ending) ? file.path.slice(0, -ending.length) || '/' : undefined;
}

/** The version that a GitRepository asks for. The keys are listed in their order of precedence. */
function getGitVersion(spec: Field | undefined): string {
  return ['commit', 'name', 'semver', 'tag', 'branch'].map((key) => spec?.get('ref', key).text()).find(Boolean) ?? '';
}

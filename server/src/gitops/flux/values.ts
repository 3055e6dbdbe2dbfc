/** The values of a HelmRelease: those of `valuesFrom` in order, and then its own. */
import type { Field } from '../../manifests/field';
import { deriveNode, toJson, type Node, type ScalarNode } from '../../manifests/nodes';
import type { Document } from '../../manifests/parse';
import { makePlaceholder } from '../../manifests/placeholders';
import { describeResource, type Resource } from '../../manifests/resource';
import { BuildError, Unsupported } from '../../rendering/failure';
import { VALUES_FILE } from '../../rendering/helm/release';
import { setValue } from '../../rendering/helm/set-value';
import { listDocuments, listInlineDocuments } from '../../rendering/kustomize/documents';
import { isAbsent, makeEmptyMap, mapChildren, mergeMaps, rewriteScalar } from '../../rendering/tree';
import type { DeployContext } from '../deployer';
import { getDataReference } from './variables';

const MAKE_READABLE = 'Keep the values that are not secret in a ConfigMap in the repository';

/** Merges the values of a release. Those that cannot be read are left out, and recorded as a failure. */
export function readValues(release: Resource, { inputs, find }: DeployContext): Node {
  const spec = release.root.get('spec');
  let values: Node = makeEmptyMap(spec.span);
  const own = spec.get('values');
  inputs.attemptEach(spec.get('valuesFrom').items(), (item) => {
    const source = find(getDataReference(item, release));
    const more = item.get('targetPath').text() ? readOneValue(item, source, values) : readDocument(item, source);
    values = mergeValues(values, more);
  });
  return withTemplateText(own.node?.kind === 'map' ? mergeValues(values, own.node) : values);
}

/** Reads an item with a `targetPath`. A value that is secret or in no file is unknown; the rest stays certain. */
function readOneValue(item: Field, source: Resource | undefined, into: Node): Node | undefined {
  const path = item.get('targetPath');
  const written = source && !source.incomplete ? findDataIn(item, source) : path.node;
  if (!written) return undefined;
  if (source?.kind !== 'ConfigMap' || source.incomplete || written.kind !== 'scalar') {
    const unknown = makePlaceholder(
      `${makeKey(item)} of ${item.get('kind').text() ?? ''} ${item.get('name').text() ?? ''}`,
    );
    return setValue(path.text() ?? '', deriveNode(unknown, path.span), { asString: true, into });
  }
  const text = String(written.value ?? '');
  const isLiteral = item.get('literal').boolean() === true;
  const unquoted = isLiteral ? text : (/^(["'])(.*)\1$/s.exec(text)?.[2] ?? text);
  return setValue(path.text() ?? '', rewriteScalar(written, unquoted), {
    asString: isLiteral || unquoted !== text,
    into,
  });
}

/** @throws BuildError */
function readDocument(item: Field, source: Resource | undefined): Node | undefined {
  const name = item.get('name');
  const refuse = (reason: string): BuildError =>
    new Unsupported(
      name.span,
      `the values in ${item.get('kind').text() ?? ''} "${name.text() ?? ''}" ${reason}`,
      MAKE_READABLE,
    );
  if (!source) throw refuse('are in no file');
  if (source.incomplete) throw refuse('could not be read whole');
  const text = findDataIn(item, source);
  if (!text) return undefined;
  if (source.kind === 'Secret') throw refuse('are secret, and JobNet does not read them');
  const document = text.kind === 'scalar' ? parseFirstDocument(text) : undefined;
  if (document?.error) throw new BuildError(document.error.at, `this is not valid YAML (${document.error.message})`);
  if (!document) return undefined;
  if (document.incomplete || document.root?.kind !== 'map') throw refuse('are encrypted or not filled in');
  return document.root;
}

/**
 * Parses the values in a string. They keep their spans in a copied file and in a literal block that no variable
 * changed.
 */
function parseFirstDocument(text: ScalarNode): Document | undefined {
  const firstOf = (documents: readonly Document[]): Document | undefined =>
    documents.find(({ root, incomplete }) => incomplete || !isAbsent(root));
  if (text.value === text.file.text) return firstOf(listDocuments(text.file));
  if (!text.derived && text.file.text[text.start] === '|') return firstOf(listInlineDocuments(text));
  // Kustomize's reader of other texts would take `no` for text, where Helm has a boolean.
  const document = firstOf(listDocuments({ path: text.file.path, text: String(text.value ?? '') }));
  const { root, error } = document ?? {};
  return (
    document && { ...document, root: root && deriveNode(toJson(root), text), error: error && { ...error, at: text } }
  );
}

/** The data that an item of `valuesFrom` names. @throws BuildError if the key is missing, and not optional. */
function findDataIn(item: Field, source: Resource): Node | undefined {
  const key = makeKey(item);
  const node = source.root.get('stringData', key).node ?? source.root.get('data', key).node;
  if (node ?? item.get('optional').boolean() === true) return node;
  throw new BuildError(item.get('valuesKey').span, `${describeResource(source)} has no key "${key}"`);
}

function makeKey(item: Field): string {
  return item.get('valuesKey').text() || VALUES_FILE;
}

/** Maps merge at any depth. Anything else replaces, and a null stays so that Helm drops the chart's default. */
function mergeValues(below: Node | undefined, above: Node): Node;
function mergeValues(below: Node, above: Node | undefined): Node;
function mergeValues(below: Node | undefined, above: Node | undefined): Node | undefined {
  return below?.kind === 'map' && above?.kind === 'map' ? mergeMaps(below, above) : (above ?? below);
}

/** Turns `{{ … }}` placeholders back into text. Flux runs no template engine, and the chart may pass them to `tpl`. */
function withTemplateText(node: Node): Node {
  if (node.kind !== 'scalar') return mapChildren(node, withTemplateText);
  if (typeof node.value !== 'string' || !node.value.includes('‹{{')) return node;
  return { ...node, value: node.value.replace(/‹(\{\{[^›]*)›/g, '$1') };
}

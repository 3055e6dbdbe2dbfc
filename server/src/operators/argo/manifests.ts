/** A `resource` template holds whole objects, which are analysed as if they stood alone. */
import type { Field } from '../../manifests/field';
import { runWithinLimits } from '../../manifests/limits';
import { deriveNode, toJson, type Node } from '../../manifests/nodes';
import { parseBlock, parseFile, type Document } from '../../manifests/parse';
import { ANY } from '../../manifests/placeholders';
import { readResources, type Resource } from '../../manifests/resource';
import { getSpec, isWorkflow, withInlined } from './workflow';

const CREATING = ['create', 'apply', 'replace'];

export function listCreatedObjects(resource: Resource): Resource[] {
  if (!isWorkflow(resource)) return [];
  const { provenance } = resource;
  const defaultNamespace = resource.namespace || ANY;
  return listCreatingTemplates(resource)
    .map((template) => template.get('manifest'))
    .flatMap((manifest) =>
      listDocumentsIn(manifest).flatMap(({ root, incomplete }) =>
        root ? readResources(manifest.holding(root), { defaultNamespace, provenance, incomplete }) : [],
      ),
    )
    .map((object) =>
      object.namespace === '‹{{ workflow.namespace }}›' ? { ...object, namespace: defaultNamespace } : object,
    );
}

/** The `resource` of each template in the file that brings an object into being. */
export function listCreatingTemplates(resource: Resource): Field[] {
  return getSpec(resource)
    .get('templates')
    .items()
    .flatMap(withInlined)
    .map((template) => template.get('resource'))
    .filter((each) => CREATING.includes(each.get('action').text() ?? ''));
}

export function listDocumentsIn(manifest: Field): Pick<Document, 'root' | 'incomplete'>[] {
  const [node, text] = [manifest.node, manifest.string()];
  if (!node || text === undefined) return [];
  const parse = (): Pick<Document, 'root' | 'incomplete'>[] =>
    isEditable(node)
      ? parseBlock(node)
      : parseFile({ path: node.file.path, text: text.replace(/[‹›]/g, '') }).map(({ root, incomplete }) => ({
          root: root && deriveNode(toJson(root), manifest.keySpan),
          incomplete,
        }));
  return runWithinLimits(parse) ?? [];
}

/**
 * Whether an embedded manifest can be parsed in place: it is a literal block, and not in the output of Helm, where
 * Argo's expressions would be read as YAML.
 */
function isEditable({ file, start, derived, alias }: Node): boolean {
  return file.text[start] === '|' && !derived && !alias && file.template === undefined;
}

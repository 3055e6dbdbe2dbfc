/** An OpenShift Template holds whole objects, which are analysed as `oc process` would print them. */
import { Field } from '../manifests/field';
import { deriveNode, findEntry, type Node, type Scalar } from '../manifests/nodes';
import { makePlaceholder } from '../manifests/placeholders';
import { getType, readResources, type Resource } from '../manifests/resource';
import type { System } from './system';

/** Before OpenShift 3.6 the kind had no group, and `oc` still reads that form. */
const TYPES = ['Template.template.openshift.io', 'Template'];

/** `${NAME}` and `${{NAME}}`, as they are written or as the placeholders that the parser makes of them. */
const REFERENCE = /‹?\$\{\{?\s*(\w+)\s*\}?\}›?/g;

/** The values of a Template's parameters, by name. One with no default, or a generated one, has no value. */
type Parameters = ReadonlyMap<string, string | undefined>;

export const openShiftTemplates: System = {
  id: 'openshift-templates',
  name: 'OpenShift',
  kinds: Object.fromEntries(TYPES.map((type) => [type, () => ({})])),
  expand: processTemplate,
};

function processTemplate(resource: Resource): Resource[] {
  const { root, namespace: defaultNamespace, provenance } = resource;
  if (resource.kind !== 'Template' || !TYPES.includes(getType(resource)) || !root.node) return [];
  const parameters: Parameters = new Map(
    root
      .get('parameters')
      .items()
      .map((parameter) => [parameter.get('name').text() ?? '', parameter.get('value').text() || undefined]),
  );
  const processed = Field.root(substituteParameters(root.node, parameters));
  const labels = processed.get('labels').node;
  return processed
    .get('objects')
    .items()
    .map((object) => (object.get('kind').text() === 'Pod' ? withLabels(object, labels) : object))
    .flatMap((object) => readResources(object, { defaultNamespace, provenance }));
}

function substituteParameters(node: Node, parameters: Parameters): Node {
  switch (node.kind) {
    case 'list':
      return { ...node, items: node.items.map((item) => substituteParameters(item, parameters)) };
    case 'map': {
      const entries = node.entries.map((entry) => ({
        ...entry,
        key: String(fillIn(entry.key, parameters)),
        value: substituteParameters(entry.value, parameters),
      }));
      return { ...node, entries };
    }
    case 'scalar': {
      const value = typeof node.value === 'string' ? fillIn(node.value, parameters) : node.value;
      // A derived value is never edited, so no fix writes over a reference.
      return value === node.value ? node : deriveNode(value, node);
    }
  }
}

/** Fills parameters into a text. A lone `${{NAME}}` gives a number or a boolean, where `${NAME}` always gives text. */
function fillIn(text: string, parameters: Parameters): Scalar {
  const filled = text.replace(REFERENCE, (reference, name: string) =>
    parameters.has(name) ? (parameters.get(name) ?? makePlaceholder(`\${${name}}`)) : reference,
  );
  if (!/^‹?\$\{\{[^{}]*\}\}›?$/.test(text)) return filled;
  if (/^-?\d+$/.test(filled)) return Number(filled);
  return filled === 'true' || filled === 'false' ? filled === 'true' : filled;
}

/** Adds a Template's labels to a bare Pod. A Template labels its objects, and not their pod templates. */
function withLabels(pod: Field, labels: Node | undefined): Field {
  const [root, metadata] = [pod.node, findEntry(pod.node, 'metadata')];
  if (labels?.kind !== 'map' || root?.kind !== 'map' || metadata?.value.kind !== 'map') return pod;
  const own = findEntry(metadata.value, 'labels');
  const kept = own?.value.kind === 'map' ? own.value.entries.filter(({ key }) => !findEntry(labels, key)) : [];
  const value = { ...labels, entries: [...kept, ...labels.entries], derived: true };
  const entries = [...metadata.value.entries.filter((entry) => entry !== own), { ...metadata, key: 'labels', value }];
  const labelled = { ...metadata, value: { ...metadata.value, entries } };
  return Field.root({ ...root, entries: root.entries.map((entry) => (entry === metadata ? labelled : entry)) });
}

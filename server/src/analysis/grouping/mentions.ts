/** What the text of an object names, whatever its kind. */
import type { Node } from '../../manifests/nodes';
import type { Resource } from '../../manifests/resource';

export interface Mentions {
  /** The namespaces that the object names, other than its own. */
  readonly namespaces: string[];
  /** The names of objects that may be cluster-scoped. */
  readonly names: string[];
  /** The API groups in the rules of a webhook. */
  readonly interceptedGroups: string[];
  /** The words of the keys of labels and annotations, as `istio` is of `sidecar.istio.io/inject`. */
  readonly words: Set<string>;
}

const NAMESPACE_KEY = /namespaces?$|^matchNames$/i;
const NAME_KEY = /^resourceNames$|ClassName$/;
/** The namespace in a host: `api.ml.svc`, or `api.ml` after a scheme or before a port. */
const HOST = /\.([a-z0-9-]+)\.svc\b|\/\/[a-z0-9-]+\.([a-z0-9-]+)(?![\w.-])|^[a-z0-9-]+\.([a-z0-9-]+):\d+$/g;
/** Kinds that are not searched, since they are large and name nothing that bears on traffic. */
const SILENT_KINDS = ['CustomResourceDefinition', 'Secret'];

export function listMentionsIn({ kind, root, namespace }: Resource): Mentions {
  const mentions: Mentions = { namespaces: [], names: [], interceptedGroups: [], words: new Set() };
  const hearText = (text: string, key: string, parent: string): void => {
    // What an entry point deploys counts by itself.
    if (parent === 'destination' || key === 'targetNamespace') return;
    if (NAMESPACE_KEY.test(key)) mentions.namespaces.push(text);
    else if (NAME_KEY.test(key) || (key === 'name' && parent.endsWith('Ref'))) mentions.names.push(text);
    else if (key === 'apiGroups' && kind.endsWith('WebhookConfiguration')) mentions.interceptedGroups.push(text);
    else if (key === 'schedulerName') mentions.words.add(text);
    else if (text.includes('.'))
      for (const match of text.matchAll(HOST)) mentions.namespaces.push(match[1] ?? match[2] ?? match[3] ?? '');
  };
  const visit = (node: Node, key: string, parent: string): void => {
    if (node.kind === 'list') for (const item of node.items) visit(item, key, parent);
    else if (node.kind === 'scalar' && typeof node.value === 'string') hearText(node.value, key, parent);
    if (node.kind !== 'map') return;
    for (const entry of node.entries) {
      if (key === 'labels' || key === 'annotations')
        for (const word of entry.key.split(/[-./]/)) mentions.words.add(word);
      visit(entry.value, entry.key, key);
    }
  };
  if (root.node && !SILENT_KINDS.includes(kind)) visit(root.node, '', '');
  return { ...mentions, namespaces: mentions.namespaces.filter((each) => each !== namespace) };
}

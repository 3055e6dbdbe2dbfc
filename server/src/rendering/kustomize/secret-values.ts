import type { Field } from '../../manifests/field';
import { deriveNode, type Node } from '../../manifests/nodes';
import { makePlaceholder } from '../../manifests/placeholders';
import type { BuildObject } from './objects';

const SECRET_PATH = /^\.?(data|stringData|metadata\.annotations.*last-applied)\b/;

/**
 * What a replacement or a variable copies from an object. A Secret's value becomes unknown, since it would be shown
 * wherever it lands, as a label or a host.
 * @param part Tells the pieces of one value apart.
 */
export function getValueToCopy(value: Node, source: BuildObject, path: Field, part = ''): Node {
  const written = path.text() ?? '';
  if (source.id.kind !== 'Secret' || !SECRET_PATH.test(written)) return value;
  const unknown = (key: string): string =>
    makePlaceholder([`Secret ${source.id.name}`, written, key, part].filter(Boolean).join(' '));
  const entries = value.kind === 'map' ? value.entries.map(({ key }) => [key, unknown(key)] as const) : undefined;
  return deriveNode(entries ? Object.fromEntries(entries) : unknown(''), path.span);
}

import type { Edit } from '../../../server/src/manifests/edits/edit';
import { toSplices } from '../../../server/src/manifests/edits/splices';
import { Field } from '../../../server/src/manifests/field';
import { parseFile } from '../../../server/src/manifests/parse';
import { readManifests } from '../../../server/src/manifests/read';
import type { Provenance } from '../../../server/src/manifests/resource';
import { applySplices, type Span } from '../../../server/src/manifests/source-file';

export const fileOf = (text: string) => ({ path: '/test.yaml', text });

export const rootsOf = (text: string) => parseFile(fileOf(text)).map(({ root }) => Field.root(root!));

export const rootOf = (text: string) => rootsOf(text)[0]!;

export const read = (text: string, provenance: Provenance = 'file') =>
  readManifests(fileOf(text), { defaultNamespace: 'default', provenance });

export const spanText = ({ file, start, end }: Span) => file.text.slice(start, end);

/** The text after some edits, or undefined if the writer refuses them. */
export function applied(text: string, edits: readonly Edit[]) {
  const splices = toSplices(edits);
  return splices && applySplices(text, splices);
}

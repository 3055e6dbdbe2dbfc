import { posix } from 'node:path';
import type { Label } from '../../kubernetes/labels';
import { positionAt, visibleSpan } from '../../manifests/source-file';
import { code, link, md, type Markdown } from '../markdown';

/** A label, and where it comes from. */
export function labelLine({ key, value, origin, optional }: Label): Markdown {
  const label = code(`${key}: ${value}`);
  if (typeof origin === 'string') return md`${label} ${optional ? 'sometimes added' : 'added'} by ${origin}`;
  const { file, start } = visibleSpan(origin.keySpan);
  return md`${label} from ${link(`${posix.basename(file.path)}:${positionAt(file, start).line + 1}`, origin.keySpan)}`;
}

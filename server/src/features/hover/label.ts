import { posix } from 'node:path';
import type { Label } from '../../kubernetes/labels';
import { toPosition, toVisibleSpan } from '../../manifests/source-file';
import { code, md, renderLink, type Markdown } from '../markdown';

/** A label, and where it comes from. */
export function renderLabel({ key, value, origin, optional }: Label): Markdown {
  const label = code(`${key}: ${value}`);
  if (typeof origin === 'string') return md`${label} ${optional ? 'sometimes added' : 'added'} by ${origin}`;
  const { file, start } = toVisibleSpan(origin.keySpan);
  return md`${label} from ${renderLink(`${posix.basename(file.path)}:${toPosition(file, start).line + 1}`, origin.keySpan)}`;
}

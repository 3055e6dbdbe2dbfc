/** What a finding says of ports that run code and are too open, and how sure it is. */
import type { Report } from '../../checking/rule';
import { describeResource } from '../../manifests/resource';
import type { Listener, PodGroup } from '../../model/endpoints';
import { describeListener, isUnguarded } from '../../model/ports';
import type { CallerAccess } from '../../reachability/query';
import { formatList } from '../../util/words';

export interface Exposure extends Pick<Report, 'severity' | 'doubts'> {
  readonly listeners: readonly Listener[];
  /** The ports and their owner, such as `Ray Client (10001) of RayCluster "demo"`. */
  readonly what: string;
  /** What a stranger could do, as a sentence. */
  readonly harm: string;
}

export function describeExposure(
  group: PodGroup,
  { access, doubts }: Pick<CallerAccess, 'access' | 'doubts'>,
): Exposure {
  const isSure = !access.sure.isEmpty;
  const open = isSure ? access.sure : access.possible;
  const listeners = group.listeners.filter((listener) => isUnguarded(listener) && open.has(listener.port));
  const isBare = listeners.some(({ mayBeAuthenticated }) => !mayBeAuthenticated);
  const guard = listeners.some(({ mayBeAuthenticated }) => mayBeAuthenticated)
    ? 'Unless something that the files do not show turns on authentication,'
    : 'No authentication covers that, so';
  return {
    listeners,
    what: `${formatList(listeners.map(describeListener))} of ${describeResource(group.resource)}`,
    harm: `${guard} whoever connects can run code in the job.`,
    severity: isBare && (isSure || doubts.length > 0) ? 'warning' : 'info',
    doubts: isSure ? [] : doubts,
  };
}

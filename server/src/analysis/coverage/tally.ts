import type { Resource } from '../../manifests/resource';
import type { Environment } from '../environment';

interface Count {
  environment: Environment;
  current: number;
  most: number;
}

/**
 * Counts things that come from resources, and counts once what several environments make from the same text. Overlays
 * rename objects, so it is the place of a resource that tells. Add the things of one environment after another.
 */
export class Tally {
  total = 0;
  private readonly byPath = new Map<string, Map<number | string, Count>>();

  add(environment: Environment, { file, root, provenance, kind }: Resource, things = 1): void {
    if (things === 0) return;
    const counts = this.byPath.get(file.path) ?? new Map<number | string, Count>();
    if (counts.size === 0) this.byPath.set(file.path, counts);
    // Other values move the objects within the output of a template.
    const key = provenance === 'helm' ? kind : (root.node?.start ?? 0);
    const count = counts.get(key) ?? { environment, current: 0, most: 0 };
    if (count.most === 0) counts.set(key, count);
    count.current = count.environment === environment ? count.current + things : things;
    count.environment = environment;
    if (count.current <= count.most) return;
    this.total += count.current - count.most;
    count.most = count.current;
  }
}

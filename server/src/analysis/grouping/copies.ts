/** Recognises loose files that repeat what a build makes, as a committed `install.yaml` does. */
import { isLiteral } from '../../manifests/placeholders';
import { getType, type Resource } from '../../manifests/resource';
import { stepThrough, type Steps } from '../../util/steps';
import { isAccessory, isOftenRepeated } from './clusters';
import type { Part } from './part';

/** The namespaces in which builds make each type and name. */
export class BuiltNames {
  private readonly namespaces = new Map<string, Map<string, number>>();
  private counted: ReadonlySet<Part> = new Set();

  /** Counts the objects of the current parts. Returns whether a name came or went. */
  *update(parts: readonly Part[]): Steps<boolean> {
    const [before, after] = [this.counted, new Set(parts)];
    let isChanged = false;
    const count = ({ resources }: Part, change: number): Steps =>
      stepThrough(resources, (resource) => (isChanged = this.count(resource, change) || isChanged));
    for (const part of after) if (!before.has(part)) yield* count(part, 1);
    for (const part of before) if (!after.has(part)) yield* count(part, -1);
    this.counted = after;
    return isChanged;
  }

  /** Whether most of the objects of a file are also built, and more than the accessories of a job. */
  isCopy(resources: readonly Resource[]): boolean {
    if (this.namespaces.size === 0) return false;
    const telling = resources.filter((resource) => !isOftenRepeated(resource));
    const built = telling.filter((resource) => this.isBuilt(resource, telling.length > 1));
    return built.length * 2 > telling.length && (telling.every(isAccessory) || !built.every(isAccessory));
  }

  /** Whether a build makes an object. A match in an unknown namespace only counts if the file has several objects. */
  private isBuilt(resource: Resource, isOneOfSeveral: boolean): boolean {
    const namespaces = this.namespaces.get(makeKey(resource));
    if (!namespaces) return false;
    const mayBeElsewhere = (): boolean =>
      !resource.root.get('metadata', 'namespace').exists || ![...namespaces.keys()].every(isLiteral);
    return namespaces.has(resource.namespace) || (isOneOfSeveral && mayBeElsewhere());
  }

  private count(resource: Resource, change: number): boolean {
    const key = makeKey(resource);
    const counts = this.namespaces.get(key) ?? new Map<string, number>();
    const count = (counts.get(resource.namespace) ?? 0) + change;
    if (count > 0) counts.set(resource.namespace, count);
    else counts.delete(resource.namespace);
    if (counts.size > 0) this.namespaces.set(key, counts);
    else this.namespaces.delete(key);
    return count === 0 || count === change;
  }
}

function makeKey(resource: Resource): string {
  return `${getType(resource)}/${resource.name}`;
}

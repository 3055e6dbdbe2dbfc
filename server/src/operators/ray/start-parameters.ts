import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { readCommandLine } from '../../model/containers';

const OVERWRITE_COMMAND = 'ray.io/overwrite-container-cmd';

/** The command line of a container that starts Ray in its own way, and so gets none of `rayStartParams`. */
export function findOwnStartCommand({ root }: Resource, group: Field, container: Field): string | undefined {
  const command = readCommandLine(container)
    .map((word) => word.text())
    .join(' ');
  const isOwn =
    command.includes('ray start') ||
    [root, group.get('template')].some(
      (each) => each.get('metadata', 'annotations', OVERWRITE_COMMAND).text() === 'true',
    );
  if (!isOwn || command.includes('KUBERAY_GEN_RAY_START_CMD')) return undefined;
  return command.slice(Math.max(command.indexOf('ray start'), 0));
}

export interface RayStart {
  readonly field: Field;
  readonly ownCommand: string | undefined;
}

/** An option that `ray start` gets. */
export function readStartParameter({ field, ownCommand }: RayStart, name: string): string | undefined {
  if (ownCommand === undefined) return field.get('rayStartParams', name).text();
  return new RegExp(`\\s--${name}[= ]+["']?([^\\s"';&]+)`).exec(ownCommand)?.[1];
}

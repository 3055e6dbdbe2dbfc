/** The objects that the templates of a chart spell out, whether Helm printed them or not. */
import { posix } from 'node:path';
import type { SourceFile, Span } from '../../manifests/source-file';
import { isWithin } from '../../util/paths';
import type { Inputs } from '../inputs';
import { findObstacles, type Facts, type Obstacle } from './conditions';
import { listGuardsAt, readStatements } from './statements';

export interface WrittenObject {
  readonly kind: string;
  readonly role: ObjectRole;
  /** The line that gives the object's kind. */
  readonly at: Span;
}

type ObjectRole = 'policy' | 'workload' | undefined;

export function getRole({ kind }: { readonly kind: string }): ObjectRole {
  if (kind.endsWith('NetworkPolicy')) return 'policy';
  return /^(Pod|Deployment|\w+Set)$|(Job|Cluster|Application)$/.test(kind) ? 'workload' : undefined;
}

export function findWrittenObjects(inputs: Inputs, chart: string): WrittenObject[] {
  const objectsIn = (file: SourceFile): WrittenObject[] =>
    Array.from(file.text.matchAll(/^kind: *["']?(\w+)/gm), ({ 0: line, 1: kind = '', index }) => ({
      kind,
      role: getRole({ kind }),
      at: { file, start: index, end: index + line.length },
    }));
  return inputs
    .listFilesBelow(posix.join(chart, 'templates'))
    .filter((path) => !isWithin(posix.join(chart, 'templates/tests'), path))
    .flatMap((path) => inputs.peek(path) ?? [])
    .flatMap(objectsIn);
}

/** What is known to keep an object out of the output. */
export function findObstaclesTo({ at }: WrittenObject, facts: Facts): Obstacle[] {
  return findObstacles(listGuardsAt(readStatements(at.file), at.start), facts) ?? [];
}

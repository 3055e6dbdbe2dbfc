import type { Subject } from '../model/model';

/** The predictions of an environment that were taken back since some moment, and those that were made. */
export class Journal {
  readonly removed = new Set<Subject>();
  readonly added = new Set<Subject>();

  replace(before: Subject | undefined, after: Subject | undefined): void {
    if (before && !this.added.delete(before)) this.removed.add(before);
    if (after) this.added.add(after);
  }
}

/** Remembers the labels that edits have replaced, since no file shows what a stale selector used to select. */
import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../../analysis/environment';
import { Journal } from '../../analysis/journal';
import { Labels, readLabels, toLabelMap, type LabelMap } from '../../kubernetes/labels';
import { getType } from '../../manifests/resource';
import type { Subject } from '../../model/model';
import { toSelectableService, type Selectable } from '../selectors/selectable';

/** The most earlier versions that are kept for each pod group, namespace or Service. */
const MOST_VERSIONS = 20;

export class LabelHistory {
  private readonly journals = new WeakMap<Environment, Journal>();
  private readonly versions = new Map<string, readonly LabelMap[]>();

  get isEmpty(): boolean {
    return this.versions.size === 0;
  }

  /** Starts to follow any of the environments that are new. */
  watch(environments: readonly Environment[]): void {
    for (const environment of environments) {
      const journal = this.journals.get(environment) ?? new Journal();
      this.journals.set(environment, journal);
      environment.journals.add(journal);
    }
  }

  /** Notes the labels that have changed since the last call. Whatever they were in between is passed over. */
  record(environments: readonly Environment[]): void {
    for (const environment of environments) {
      const { added, removed } = this.journals.get(environment) ?? new Journal();
      const current = new Map(listLabels(added, environment));
      for (const [key, labels] of listLabels(removed, environment)) {
        if (isDeepStrictEqual(labels, current.get(key))) continue;
        const older = (this.versions.get(key) ?? []).filter((each) => !isDeepStrictEqual(each, labels));
        this.versions.set(key, [labels, ...older].slice(0, MOST_VERSIONS));
      }
      added.clear();
      removed.clear();
    }
  }

  /** The labels that a target had before, the latest first. */
  listFormerLabels(target: Selectable, environment: Environment): readonly LabelMap[] {
    return this.versions.get(makeKey(target, environment)) ?? [];
  }
}

/** The written labels. Those that an operator adds follow from the others or from a name. */
export function toWrittenLabelMap(labels: Labels): LabelMap {
  return toLabelMap(labels.all.filter(({ origin }) => typeof origin !== 'string'));
}

function listLabels(subjects: Iterable<Subject>, environment: Environment): [string, LabelMap][] {
  return [...subjects]
    .flatMap(listSelectables)
    .map((target) => [makeKey(target, environment), toWrittenLabelMap(target.labels)]);
}

function listSelectables({ resource, prediction: { pods = [], services = [] } }: Subject): Selectable[] {
  if (getType(resource) !== 'Namespace') return [...pods, ...services.map(toSelectableService)];
  const labels = Labels.NONE.with(readLabels(resource.root.get('metadata', 'labels')));
  return [{ id: resource.name, labels, resource }];
}

/** A key for a target. It includes the file, which tells two definitions of one object apart. */
function makeKey({ id, resource }: Selectable, { name }: Environment): string {
  return JSON.stringify([name, resource?.file.path, id]);
}

/** The labels that `.jobnet.yaml` spells out. They describe pods and namespaces, in the workspace or outside it. */
import type { Environment } from '../../analysis/environment';
import type { Workspace } from '../../analysis/workspace';
import { Labels, writtenLabels } from '../../kubernetes/labels';
import { matches, readLabelSelector, type Selector } from '../../kubernetes/selector';
import { Field } from '../../manifests/field';
import { withinLimits } from '../../manifests/limits';
import { parseFile } from '../../manifests/parse';
import { ANY } from '../../manifests/placeholders';
import type { Pods } from '../../model/endpoints';
import { standIn } from '../../model/platform';
import { isDefined } from '../../util/collections';
import { knownNamespaces, matchesAmong, type Match, type Selectable } from '../selectable';
import { usesIn, type Use } from './uses';
import type { Word } from './words';

export class ConfiguredLabels {
  /** The pods that peers and destinations describe, with labels that know where they are written. */
  readonly peers: readonly Pods[];
  private readonly roots: readonly Field[];

  constructor(workspace: Workspace) {
    const paths = workspace.paths().filter((path) => workspace.rootOf(path).configPath === path);
    const files = paths.map((path) => workspace.file(path)).filter(isDefined);
    this.roots = files.flatMap((file) => {
      const root = withinLimits(() => parseFile(file))?.find((each) => each.root?.kind === 'map')?.root;
      return root ? [Field.root(root)] : [];
    });
    this.peers = this.podMaps().map((map) =>
      standIn(map.path, namespaceOf(map) ?? ANY, Labels.UNKNOWN.with(writtenLabels(map))),
    );
  }

  /** The entry of `cluster.namespaces` that gives a namespace a label. */
  namespaceLabel(namespace: string, key: string): Field | undefined {
    return this.roots.map((root) => root.get('cluster', 'namespaces', namespace, key)).find(({ exists }) => exists);
  }

  /** The labels that the described operators add to their pods. Their values may hold references. */
  addedByOperators(): Field[] {
    return this.section('operators')
      .flatMap((description) => [
        description.get('labels'),
        description.get('optionalLabels'),
        ...description
          .get('pods')
          .entries()
          .map((pods) => pods.get('labels')),
      ])
      .flatMap((map) => map.entries());
  }

  /** A path in the description of an operator that reads a label, as `$(metadata.labels.team)` does. */
  referenceTo(key: string): Field | undefined {
    const search = (field: Field): Field | undefined =>
      field
        .string()
        ?.split(/[():]/)
        .some((path) => path.endsWith(`.labels.${key}`))
        ? field
        : [...field.entries(), ...field.items()].map(search).find(Boolean);
    return this.section('operators').map(search).find(Boolean);
  }

  /** Each map of labels counts as a selector of what it describes, in case that is in the workspace too. */
  usesOf(word: Word, environments: readonly Environment[]): Use[] {
    const pods = environments.flatMap(({ model }) => model.allPods());
    const usesAmong = (targets: readonly Selectable[], map: Field): Use[] => {
      const find = (selector: Selector): Match[] => matchesAmong(targets, ({ labels }) => matches(selector, labels));
      return usesIn({ selector: readLabelSelector(map), find }, word);
    };
    const ofPods = this.podMaps().flatMap((map) => {
      const inScope = pods.filter(({ namespace }) => namespace === (namespaceOf(map) ?? namespace));
      return usesAmong(inScope, map);
    });
    const ofNamespaces = this.section('cluster', 'namespaces').flatMap((map) => {
      const named = environments.flatMap(({ model }) => knownNamespaces(model)).filter(({ id }) => id === map.key);
      return usesAmong(named, map);
    });
    return [...ofPods, ...ofNamespaces];
  }

  private podMaps(): Field[] {
    return [
      ...[...this.section('peers'), ...this.section('destinations')].flatMap(labelMapsBelow),
      ...this.section('operators').map((description) => description.get('operator', 'labels')),
    ];
  }

  private section(...steps: readonly string[]): Field[] {
    return this.roots.flatMap((root) => root.get(...steps).entries());
  }
}

function labelMapsBelow(field: Field): Field[] {
  return [...field.entries(), ...field.items()].flatMap((child) =>
    child.key === 'labels' ? [child] : labelMapsBelow(child),
  );
}

function namespaceOf(labels: Field): string | undefined {
  return labels.parent?.get('namespace').text();
}

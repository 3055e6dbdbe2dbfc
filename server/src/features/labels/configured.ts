/** The labels that `.jobnet.yaml` spells out. They describe pods and namespaces, in the workspace or outside it. */
import type { Environment } from '../../analysis/environment';
import type { Workspace } from '../../analysis/workspace';
import { Labels, readLabels } from '../../kubernetes/labels';
import { matches, readLabelSelector, type Selector } from '../../kubernetes/selector';
import { Field } from '../../manifests/field';
import { runWithinLimits } from '../../manifests/limits';
import { parseFile } from '../../manifests/parse';
import { ANY } from '../../manifests/placeholders';
import type { Pods } from '../../model/endpoints';
import { makeStandIn } from '../../model/platform';
import { isDefined } from '../../util/collections';
import { listKnownNamespaces, listMatchesAmong, type Match, type Selectable } from '../selectors/selectable';
import { listUsesIn, type LabelUse } from './uses';
import type { LabelWord } from './words';

export class ConfiguredLabels {
  /** The pods that peers and destinations describe, with labels that know where they are written. */
  readonly peers: readonly Pods[];
  private readonly roots: readonly Field[];

  constructor(workspace: Workspace) {
    const paths = workspace.listPaths().filter((path) => workspace.getRoot(path).configPath === path);
    const files = paths.map((path) => workspace.file(path)).filter(isDefined);
    this.roots = files.flatMap((file) => {
      const root = runWithinLimits(() => parseFile(file))?.find((each) => each.root?.kind === 'map')?.root;
      return root ? [Field.root(root)] : [];
    });
    this.peers = this.listPodMaps().map((map) =>
      makeStandIn(map.path, findNamespace(map) ?? ANY, Labels.UNKNOWN.with(readLabels(map))),
    );
  }

  /** The entry of `cluster.namespaces` that gives a namespace a label. */
  findNamespaceLabel(namespace: string, key: string): Field | undefined {
    return this.roots.map((root) => root.get('cluster', 'namespaces', namespace, key)).find(({ exists }) => exists);
  }

  /** The labels that the described operators add to their pods. Their values may hold references. */
  listOperatorLabels(): Field[] {
    return this.listEntriesAt('operators')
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
  findReferenceTo(key: string): Field | undefined {
    const search = (field: Field): Field | undefined =>
      field
        .string()
        ?.split(/[():]/)
        .some((path) => path.endsWith(`.labels.${key}`))
        ? field
        : [...field.entries(), ...field.items()].map(search).find(Boolean);
    return this.listEntriesAt('operators').map(search).find(Boolean);
  }

  /**
   * The uses of a word in the settings. Each map of labels counts as a selector, in case its pods are in the workspace.
   */
  listUses(word: LabelWord, environments: readonly Environment[]): LabelUse[] {
    const pods = environments.flatMap(({ model }) => model.listAllPods());
    const usesAmong = (targets: readonly Selectable[], map: Field): LabelUse[] => {
      const find = (selector: Selector): Match[] =>
        listMatchesAmong(targets, ({ labels }) => matches(selector, labels));
      return listUsesIn({ selector: readLabelSelector(map), find }, word);
    };
    const ofPods = this.listPodMaps().flatMap((map) => {
      const inScope = pods.filter(({ namespace }) => namespace === (findNamespace(map) ?? namespace));
      return usesAmong(inScope, map);
    });
    const ofNamespaces = this.listEntriesAt('cluster', 'namespaces').flatMap((map) => {
      const named = environments.flatMap(({ model }) => listKnownNamespaces(model)).filter(({ id }) => id === map.key);
      return usesAmong(named, map);
    });
    return [...ofPods, ...ofNamespaces];
  }

  private listPodMaps(): Field[] {
    return [
      ...[...this.listEntriesAt('peers'), ...this.listEntriesAt('destinations')].flatMap(listLabelMapsBelow),
      ...this.listEntriesAt('operators').map((description) => description.get('operator', 'labels')),
    ];
  }

  private listEntriesAt(...steps: readonly string[]): Field[] {
    return this.roots.flatMap((root) => root.get(...steps).entries());
  }
}

function listLabelMapsBelow(field: Field): Field[] {
  return [...field.entries(), ...field.items()].flatMap((child) =>
    child.key === 'labels' ? [child] : listLabelMapsBelow(child),
  );
}

function findNamespace(labels: Field): string | undefined {
  return labels.parent?.get('namespace').text();
}

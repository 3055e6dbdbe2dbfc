/** Where generated policies are saved, and the form that they need to come out of Kustomize as they were meant. */
import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { visibleSpan } from '../../manifests/source-file';
import { CHART_FILE } from '../../rendering/helm/release';
import { kustomizationDocument } from '../../rendering/kustomize/documents';
import { isKustomization, setting, settingItems } from '../../rendering/kustomize/kustomization';
import { isDefined, unique } from '../../util/collections';
import type { Environment } from '../environment';
import { isWithin } from '../files';
import type { AnyTarget, NamespaceTarget, Target } from '../targets';
import type { Workspace } from '../workspace';
import type { Outcome, Run } from './run';

export interface Placement {
  readonly outcome: Outcome;
  readonly folder: string;
  /** The kustomization that has to list the file. */
  readonly kustomization?: Field | undefined;
  readonly isTemplate?: boolean;
}

export class Placer {
  private readonly kustomizations = new Map<Environment, Field[]>();

  constructor(
    private readonly workspace: Workspace,
    private readonly run: Run,
  ) {}

  place(target: AnyTarget): Placement {
    const anchor = 'resource' in target ? target.resource : anchorOf(target);
    const [root] = this.workspace.rootKustomizations(target.environment);
    if (anchor?.provenance === 'kustomize' && root !== undefined) {
      return ('resource' in target ? this.besideSource(target) : undefined) ?? this.inOverlay(target, root);
    }
    const outcome = this.run.generate(target);
    if (!anchor || anchor.provenance === 'cluster') return { outcome, folder: this.workspace.rootOf('').folder };
    const path = pathOf(anchor);
    const isTemplate = anchor.provenance === 'helm';
    // The objects of a packed dependency are shown in Chart.yaml.
    const below = isTemplate && posix.basename(path) === CHART_FILE ? 'templates' : '';
    return { outcome, folder: posix.join(posix.dirname(path), below), isTemplate };
  }

  /** A job in a base serves every overlay, so policies go beside it only if they are the same in all. */
  private besideSource(target: Target): Placement | undefined {
    const path = pathOf(target.resource);
    const owner = this.kustomizationsOf(target.environment).find((each) => lists(each, path));
    if (!owner) return undefined;
    const twins = this.workspace.environmentsOf(path).flatMap((environment) =>
      environment
        .subjectsIn(path)
        .filter(({ resource }) => resource.root.node?.start === target.resource.root.node?.start)
        .map(({ resource }) => ({ environment, resource })),
    );
    const above = unique(twins.flatMap(({ environment }) => this.kustomizationsOf(environment)));
    const written = twins.map(({ resource }) => resource.root.get('metadata', 'namespace'));
    const namespace = written.find(({ node }) => node?.file.path === path)?.text() ?? null;
    const options = {
      style: { namespace, expressions: above.some(addsToSelectors) },
      isConfined: above.some((each) => twins.some(({ resource }) => namespaceIn(each) === resource.namespace)),
    };
    const outcome = this.run.generate(target, options);
    const text = printPolicies(outcome.policies);
    const isShared = twins.every((twin) => printPolicies(this.run.generate(twin, options).policies) === text);
    // Kustomize reads no file above the folder of a kustomization.
    const folder = isWithin(folderOf(owner), path) ? posix.dirname(path) : folderOf(owner);
    return isShared ? { outcome, folder, kustomization: owner } : undefined;
  }

  private inOverlay(target: AnyTarget, root: string): Placement {
    const kustomization = this.read(root);
    const outcome = this.run.generate(target, {
      style: { expressions: kustomization !== undefined && addsToSelectors(kustomization) },
      isConfined: kustomization !== undefined && namespaceIn(kustomization) !== undefined,
    });
    return { outcome, folder: posix.dirname(root), kustomization };
  }

  private kustomizationsOf(environment: Environment): Field[] {
    const { workspace } = this;
    const known =
      this.kustomizations.get(environment) ??
      workspace
        .paths()
        .filter((path) => isKustomization(path) && workspace.environmentsOf(path).includes(environment))
        .map((path) => this.read(path))
        .filter(isDefined);
    this.kustomizations.set(environment, known);
    return known;
  }

  private read(path: string): Field | undefined {
    const file = this.workspace.file(path);
    const root = file && kustomizationDocument(file)?.root;
    return root && Field.root(root);
  }
}

export function pathOf({ root }: Resource): string {
  return visibleSpan(root.span).file.path;
}

export function folderOf(kustomization: Field): string {
  return posix.dirname(kustomization.span.file.path);
}

export function lists(kustomization: Field, path: string): boolean {
  return settingItems(kustomization, 'resources').some(
    (entry) => posix.join(folderOf(kustomization), entry.text() ?? '') === path,
  );
}

/** What is built comes before what is loose, which other environments share. Then the Namespace comes first. */
export function anchorOf({ environment: { model }, namespace }: NamespaceTarget): Resource | undefined {
  const declared = model.objects.resolve(undefined, 'Namespace', '', namespace);
  const inside = model.allPods().filter((group) => group.namespace === namespace);
  const candidates = [declared, ...inside.map(({ resource }) => resource)].filter(isDefined);
  return candidates.find(({ provenance }) => provenance === 'kustomize' || provenance === 'helm') ?? candidates[0];
}

function namespaceIn(kustomization: Field): string | undefined {
  return setting(kustomization, 'namespace').text();
}

function addsToSelectors(kustomization: Field): boolean {
  return (
    setting(kustomization, 'commonLabels').exists ||
    settingItems(kustomization, 'labels').some((entry) => setting(entry, 'includeSelectors').boolean())
  );
}

import { Field } from '../../manifests/field';
import { identityOf, resourcesIn, type Resource } from '../../manifests/resource';
import { buildKustomization, type KustomizeBuild } from '../../rendering/kustomize/build';
import { isSameNode } from '../../rendering/kustomize/tree';
import { stepThrough, type Steps } from '../../util/steps';
import type { GroupedFiles, Omission, Part } from './part';

export class KustomizePart implements Part {
  resources: readonly Resource[] = [];
  private build: KustomizeBuild | undefined;

  /** @param key The path of the kustomization. */
  constructor(
    readonly key: string,
    private readonly files: GroupedFiles,
  ) {}

  get omissions(): readonly Omission[] {
    return this.build?.failures ?? [];
  }

  get inputs(): Iterable<string> {
    return this.build?.read.keys() ?? [];
  }

  reads(path: string): boolean {
    return this.build?.read.has(path) ?? false;
  }

  *update(): Steps {
    const file = this.files.file(this.key);
    const build = file && (yield* buildKustomization(file, this.files));
    const defaultNamespace = this.files.rootOf(this.key).config.defaultNamespace ?? 'default';
    const before = new Map(this.resources.map((resource) => [identityOf(resource), resource]));
    const resources: Resource[] = [];
    yield* stepThrough(build?.objects ?? [], ({ root, incomplete }) => {
      for (const resource of resourcesIn(Field.root(root), { defaultNamespace, provenance: 'kustomize', incomplete })) {
        const old = before.get(identityOf(resource));
        resources.push(old && isSameNode(root, old.root.node) ? old : resource);
      }
    });
    [this.build, this.resources] = [build, resources];
  }
}

import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { identityOf, resourcesIn, type Resource } from '../../manifests/resource';
import { contains, type Span } from '../../manifests/source-file';
import { buildKustomization, type KustomizeBuild } from '../../rendering/kustomize/build';
import { kustomizationDocument } from '../../rendering/kustomize/documents';
import type { BuildFailure } from '../../rendering/kustomize/failure';
import { isKustomization, setting } from '../../rendering/kustomize/kustomization';
import { isSameNode } from '../../rendering/kustomize/tree';
import { stepThrough, type Steps } from '../../util/steps';
import { folderArgument, type GroupedFiles, type Omission, type Part } from './part';

export class KustomizePart implements Part {
  resources: readonly Resource[] = [];
  omissions: readonly Omission[] = [];
  private build: KustomizeBuild | undefined;

  /** @param key The path of the kustomization. */
  constructor(
    readonly key: string,
    private readonly files: GroupedFiles,
  ) {}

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
    for (const path of build?.read.keys() ?? []) resources.push(...this.files.standInsFor(path, true));
    [this.build, this.resources] = [build, resources];
    this.omissions = build?.failures.map((failure) => this.describe(failure)) ?? [];
  }

  private describe({ at, cause, workaround }: BuildFailure): Omission {
    const remedy = workaround ?? `Make "kustomize build ${folderArgument(posix.dirname(this.key), this.files)}" work`;
    const kind = workaround === undefined ? 'failed' : 'unsupported';
    return { at, cause, remedy, kind: isInSecretGenerator(at) ? 'secret' : kind };
  }
}

function isInSecretGenerator({ file, start }: Span): boolean {
  const root = isKustomization(file.path) ? kustomizationDocument(file)?.root : undefined;
  const secrets = root && setting(Field.root(root), 'secretGenerator');
  return secrets?.exists === true && contains(secrets.fullSpan, file.path, start);
}

import { posix } from 'node:path';
import { readManifestsInSteps } from '../../manifests/read';
import type { Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { followEdits } from '../../rendering/helm/follow-edits';
import { CHART_FILE, namespaceOf, releaseKey, type HelmFailure, type Release } from '../../rendering/helm/release';
import type { RenderedFile } from '../../rendering/helm/template-map';
import type { Deferred, Steps } from '../../util/steps';
import { isWithin } from '../files';
import { firstLine, folderArgument, type GroupedFiles, type Omission, type Part } from './part';

/** What Helm made of the files on disk. */
export type Rendering = { readonly files: Deferred<readonly RenderedFile[]> } | HelmFailure;

/** Other folders of a chart, such as one of examples, hold ordinary manifests. */
const CHART_CONTENTS = /^(templates|charts|crds|files|ci|tests)\/|^(Chart|values[^/]*)\.\w+$/;

export function isChartContent(chart: string, path: string): boolean {
  return isWithin(chart, path) && CHART_CONTENTS.test(posix.relative(chart, path));
}

export class ChartPart implements Part {
  readonly key: string;
  resources: readonly Resource[] = [];
  omissions: readonly Omission[] = [];
  private readonly known = new WeakMap<RenderedFile, { template: SourceFile; resources: readonly Resource[] }>();

  constructor(
    readonly release: Release,
    private readonly files: GroupedFiles,
    private readonly renderings: ReadonlyMap<string, Rendering>,
  ) {
    this.key = releaseKey(release);
  }

  reads(path: string): boolean {
    return isChartContent(this.release.chart, path) || this.release.values.includes(path);
  }

  *update(): Steps {
    const rendering = this.renderings.get(this.key);
    if (rendering && 'files' in rendering) {
      const found: (readonly Resource[])[] = [];
      for (const file of yield* rendering.files) found.push(yield* this.resourcesOf(file));
      for (const file of this.definitions()) found.push((yield* this.files.manifests(file)).resources);
      this.resources = found.flat();
      this.omissions = [];
      return;
    }
    const chart = this.files.file(posix.join(this.release.chart, CHART_FILE));
    this.resources = [];
    this.omissions = chart ? [{ at: firstLine(chart, /^name:.*/m), ...this.describe(rendering) }] : [];
  }

  private describe(failure: HelmFailure | undefined): Omit<Omission, 'at'> {
    if (!failure) return { kind: 'pending', cause: 'the chart has not been rendered yet', remedy: 'Wait for Helm' };
    const folder = folderArgument(this.release.chart, this.files);
    const remedies = {
      'install-helm': 'Install Helm 3.16 or later',
      'build-dependencies': `Run "helm dependency build ${folder}"`,
      'trust-workspace': 'Trust the workspace',
    };
    const remedy = failure.remedy
      ? remedies[failure.remedy]
      : `Make "helm template ${folder}" work, name the values that it needs under "environments"`;
    return { kind: 'failed', cause: `the chart was not rendered, because ${failure.failure}`, remedy };
  }

  private *resourcesOf(rendered: RenderedFile): Steps<readonly Resource[]> {
    const template = this.files.file(rendered.path);
    if (!template) return [];
    const known = this.known.get(rendered);
    if (known?.template === template) return known.resources;
    const options = { defaultNamespace: namespaceOf(this.release), provenance: 'helm' } as const;
    const { resources } = yield* readManifestsInSteps(followEdits(rendered, template), options);
    this.known.set(rendered, { template, resources });
    return resources;
  }

  /** Helm installs the files in `crds/` as they are. */
  private definitions(): SourceFile[] {
    const { files, release } = this;
    return files
      .paths()
      .filter(
        (path) =>
          isWithin(release.chart, path) && /^(charts\/[^/]+\/)*crds\//.test(posix.relative(release.chart, path)),
      )
      .flatMap((path) => files.file(path) ?? []);
  }
}

/** A chart may install an object only where the cluster serves some API. That object is unknown, and not absent. */
import { getText, listDocumentSpans } from '../../manifests/documents';
import { Field } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { ANY } from '../../manifests/placeholders';
import { readResources, type Resource } from '../../manifests/resource';
import { formatList } from '../../util/words';
import { isBuiltInGroup } from '../kustomize/objects';
import { listBuiltInApiVersions } from './capabilities';
import { getNamespace, type Release } from './release';
import type { Chart } from './values';
import { findObstaclesTo, getRole, type WrittenObject } from './written-objects';

/**
 * Stand-ins for the policies and workloads that only a condition on the cluster's APIs keeps out. There is none for a
 * template that printed another object of the same role, since it has chosen among alternatives.
 */
export function standInForUnserved(
  release: Release,
  chart: Chart,
  written: readonly WrittenObject[],
  rendered: readonly Resource[],
): Resource[] {
  const serves = (version: string): boolean | undefined => {
    if (release.apiVersions?.includes(version) || listBuiltInApiVersions().includes(version)) return true;
    return isBuiltInGroup(version.split('/')[0] ?? '') && !version.startsWith('policy.networking') ? undefined : false;
  };
  return written.flatMap((object) => {
    const { role, at } = object;
    if (role === undefined || !at.file.text.includes('APIVersions.Has')) return [];
    if (rendered.some((each) => each.file.path === at.file.path && getRole(each) === role)) return [];
    const obstacles = findObstaclesTo(object, { values: chart.values, serves });
    const versions = obstacles.flatMap((each) => (each.kind === 'api' ? each.version : []));
    return versions.length > 0 && versions.length === obstacles.length
      ? listStandInsFor(object, versions, release)
      : [];
  });
}

function listStandInsFor({ kind, at }: WrittenObject, versions: readonly string[], release: Release): Resource[] {
  const text = getText([...listDocumentSpans(at.file)].findLast(({ start }) => start <= at.start) ?? at);
  const apiVersion = /^apiVersion: *["']?([\w./-]+)/m.exec(text)?.[1] ?? versions[0]?.split('/', 2).join('/');
  const namespace = /^metadata:(?:.*\n {2})*?.*\bnamespace: *["']?([a-z\d-]+)["']?\s*(?:[,}]|$)/m.exec(text)?.[1];
  const standsInFor = {
    cause: `A ${kind} of a chart was not checked: it is only installed where the cluster serves ${formatList(versions)}.`,
    remedy: 'If yours does, list that under "apiVersions" of the chart, under "environments" in .jobnet.yaml.',
    at,
  };
  const name = `${release.name}-${at.start}`;
  const root = Field.root(deriveNode({ apiVersion, kind, metadata: { name, namespace }, spec: ANY }, at));
  const options = { defaultNamespace: getNamespace(release), provenance: 'helm', incomplete: true } as const;
  return readResources(root, options).map((resource) => ({ ...resource, standsInFor }));
}

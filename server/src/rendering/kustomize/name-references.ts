/** Makes the fields that name an object follow it when it is renamed or moved. */
import { findEntry, type MapNode, type Node } from '../../manifests/nodes';
import { groupBy, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { findTextAt, mapItems, rewriteScalar, withValue } from '../tree';
import type { GatheredObjects } from './build-context';
import { listNameReferences } from './configuration';
import { updateFields, type NameReference } from './field-specs';
import { hasType, type BuildObject } from './objects';

type ReferentFinder = (name: string | undefined) => BuildObject[];

export function* followRenames({ objects, configurations }: GatheredObjects): Steps {
  const formerNames = objects.flatMap((object) =>
    unique(object.formerIds.map(({ name }) => name)).map((name) => ({ name, object })),
  );
  if (formerNames.length === 0) return;
  const byFormerName = groupBy(formerNames, ({ name }) => name);
  const references = listNameReferences(configurations);
  for (const referrer of objects) {
    const { originalId } = referrer;
    for (const reference of references.filter(({ spec }) => hasType(originalId, spec))) {
      const findReferents: ReferentFinder = (name = '') =>
        (byFormerName.get(name) ?? [])
          .map(({ object }) => object)
          .filter((object) => canRefer(referrer, reference, object));
      updateFields(referrer, [{ path: reference.spec.path }], {
        update: (node) => node && followReferences(node, referrer, findReferents),
      });
    }
    yield;
  }
}

function canRefer({ id, field }: BuildObject, { target, spec }: NameReference, object: BuildObject): boolean {
  const roleKind = spec.path.endsWith('roleRef/name') ? field.get('roleRef', 'kind').text() : undefined;
  if (!object.formerIds.some((former) => hasType(former, target) && hasType(former, { kind: roleKind }))) return false;
  const { namespace, kind } = object.id;
  if (id.namespace === '' || namespace === '' || namespace === id.namespace) return true;
  const subjects = field.get('subjects').items();
  return kind === 'ServiceAccount' && subjects.some((subject) => subject.get('namespace').text() === namespace);
}

function followReferences(node: Node, referrer: BuildObject, findReferents: ReferentFinder): Node {
  if (node.kind === 'list') return mapItems(node, (item) => followReferences(item, referrer, findReferents));
  if (node.kind === 'map') return followNameAndNamespace(node, referrer, findReferents);
  const object = chooseReferent(findReferents(findTextAt(node)), referrer);
  return object ? rewriteScalar(node, object.id.name) : node;
}

function followNameAndNamespace(map: MapNode, referrer: BuildObject, findReferents: ReferentFinder): Node {
  const [name, namespace] = [findEntry(map, 'name')?.value, findEntry(map, 'namespace')?.value];
  const written = findTextAt(namespace);
  const named = findReferents(findTextAt(name));
  const originally = named.filter(({ originalId }) => written === undefined || originalId.namespace === written);
  const object = chooseReferent(
    originally.length > 0 ? originally : named.filter(({ id }) => id.namespace === written),
    referrer,
  );
  if (!name || !object) return map;
  const renamed = withValue(map, 'name', rewriteScalar(name, object.id.name));
  const moved = findTextAt(object.root, 'metadata', 'namespace');
  return moved ? withValue(renamed, 'namespace', rewriteScalar(namespace ?? map, moved)) : renamed;
}

/**
 * The object that a reference means. Of a base that is used twice, it is the copy with the same prefixes and suffixes.
 */
function chooseReferent(candidates: readonly BuildObject[], referrer: BuildObject): BuildObject | undefined {
  if (candidates.length < 2) return candidates[0];
  const alike = (object: BuildObject, isLenient: boolean): boolean =>
    (['prefixes', 'suffixes'] as const).every((side) => {
      const [ours, theirs] = [referrer[side], object[side]];
      const shared = Math.min(ours.length, theirs.length);
      if (shared === 0) return isLenient || ours.length === theirs.length;
      return ours.slice(-shared).join('/') === theirs.slice(-shared).join('/');
    });
  const near = candidates.filter((object) => alike(object, true));
  return near.length > 1 ? near.find((object) => alike(object, false)) : near[0];
}

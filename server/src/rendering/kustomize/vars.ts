import type { Field } from '../../manifests/field';
import type { Node, Scalar } from '../../manifests/nodes';
import { splitApiVersion } from '../../manifests/resource';
import { stepThrough, type Steps } from '../../util/steps';
import { MissingTarget } from '../failure';
import { mapChildren, rewriteScalar } from '../tree';
import type { GatheredObjects } from './build-context';
import { listFieldSpecs } from './configuration';
import { findValueAt } from './field-paths';
import { updateFields } from './field-specs';
import { readSetting } from './kustomization';
import { hasType, readTypeFilter } from './objects';
import { getValueToCopy } from './secret-values';

export function declareVar({ objects, vars }: GatheredObjects, entry: Field): void {
  const reference = readSetting(entry, 'objRef');
  const apiVersion = readSetting(reference, 'apiVersion').text();
  const [group, version] = splitApiVersion(apiVersion ?? '');
  const type = { ...readTypeFilter(reference), ...(apiVersion ? { group, version } : {}) };
  const [name, namespace] = [reference.get('name').text(), reference.get('namespace').text()];
  const object = objects.find(({ ids }) =>
    ids.some((id) => hasType(id, type) && id.name === name && (!namespace || id.namespace === namespace)),
  );
  if (!object) throw new MissingTarget(reference.span, 'the object that this variable reads is not in the build');
  vars.set(entry.get('name').text() ?? '', { object, path: readSetting(readSetting(entry, 'fieldRef'), 'fieldPath') });
}

/** Replaces `$(NAME)` in the fields that may hold variables. */
export function* substituteVars({ objects, vars, configurations }: GatheredObjects): Steps {
  if (vars.size === 0) return;
  const values = new Map<string, Scalar>();
  for (const [name, { object, path }] of vars) {
    const written = findValueAt(object.root, path);
    const node = written && getValueToCopy(written, object, path);
    if (node?.kind === 'scalar') values.set(`$(${name})`, node.value);
  }
  const expand = (node: Node): Node => {
    if (node.kind !== 'scalar' || typeof node.value !== 'string') return node;
    const expandOne = (found: string): string => (found === '$$' ? '$' : String(values.get(found) ?? found));
    return rewriteScalar(node, values.get(node.value) ?? node.value.replace(/\$\$|\$\([^)]*\)/g, expandOne));
  };
  const specs = listFieldSpecs(configurations, 'varReference');
  yield* stepThrough(objects, (object) =>
    updateFields(object, specs, { update: (node) => node && mapChildren(expand(node), expand) }),
  );
}

import type { Resource } from '../../manifests/resource';
import { isTypoOf } from '../../util/words';
import { quoted, rejected, type Problem } from './problem';
import { changeTo } from './shapes';

/**
 * The fault of an object that is plainly meant to be of a built-in type, and is not. Nothing else would look at it, so
 * a policy with such a slip would seem to be in force.
 */
export function mistypedAs({ root, group, version, kind }: Resource, meant: string): Problem[] {
  const dot = meant.indexOf('.');
  const [meantKind, meantGroup] = [meant.slice(0, dot), meant.slice(dot + 1)];
  if (group !== meantGroup && kind !== meantKind) return [];
  const isKindWrong = group === meantGroup && isTypoOf(kind, meantKind);
  const isGroupWrong = group === '' || group === 'extensions' || isTypoOf(group, meantGroup);
  // An older cluster may still serve an alpha or beta version.
  const isVersionWrong = group === meantGroup && !/^v1((alpha|beta)\d)?$/.test(version);
  if (!isKindWrong && !(kind === meantKind && (isGroupWrong || isVersionWrong))) return [];
  const [field, value] = isKindWrong ? [root.get('kind'), meantKind] : [root.get('apiVersion'), `${meantGroup}/v1`];
  // The items of a typed list leave their type to the list.
  if (!field.exists) return [];
  return [rejected(field, `${quoted(field.text() ?? '')} must be ${value}`, { fix: changeTo(field, value) })];
}

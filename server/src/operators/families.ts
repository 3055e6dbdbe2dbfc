/** The kinds that `generate --any` takes. */
import type { Config } from '../config/schema';
import type { Model } from '../model/model';
import type { JobFamily } from './generation';
import { listSystemsFor } from './systems';

/** Every family. A description replaces the family of its kind, and a kind whose name is taken gets its API group. */
export function listFamiliesIn(config: Config): JobFamily[] {
  const all = listSystemsFor(config).flatMap(({ families = [] }) => families);
  const current = all.filter((family) => all.findLast(({ types }) => types[0] === family.types[0]) === family);
  return current.map((family) => {
    const isFirst = current.find(({ kind }) => kind === family.kind) === family;
    return isFirst ? family : { ...family, kind: family.types[0] };
  });
}

/** Finds a family by its name or by any kind that it covers, with or without the API group and in any letter case. */
export function findFamily(name: string, families: readonly JobFamily[]): JobFamily | undefined {
  const isName = (text: string | undefined): boolean => text?.toLowerCase() === name.toLowerCase();
  return (
    families.find(({ kind }) => isName(kind)) ??
    families.find(({ types }) => types.some((type) => isName(type) || isName(type.split('.')[0])))
  );
}

/** The families whose jobs mostly come from an SDK, and those of which the workspace holds a job or the operator. */
export function listLikelyFamilies({ config, objects }: Model): JobFamily[] {
  const installed = listSystemsFor(config)
    .filter(({ id }) => objects.listOperators(id, undefined).length > 0)
    .flatMap(({ kinds }) => Object.keys(kinds));
  return listFamiliesIn(config).filter(
    ({ isFromSdk, types }) =>
      isFromSdk === true || types.some((type) => installed.includes(type) || objects.ofType(type).length > 0),
  );
}

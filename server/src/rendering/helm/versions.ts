/**
 * Version ranges as Helm, Flux and Argo CD read them, such as `2.x.x`, `^1.4` and `>= 1.2, < 2`. They are npm's ranges,
 * but for commas, `!=`, versions with fewer than three numbers, and the rule for prereleases.
 */
import compareLoose from 'semver/functions/compare-loose';
import satisfies from 'semver/functions/satisfies';

const VERSION = /^v?(\d+(?:\.\d+){0,2})([-+].+)?$/;
const EXCLUSION = /!=\s*([^\s,]+)/g;

export function fitsRange(version: string, range: string): boolean {
  if (range.trim() === '') return true;
  return range.split('||').some((alternative) => {
    // A range that names one prerelease takes those of every version.
    const options = { loose: true, includePrerelease: /\d-\w/.test(alternative) };
    const fits = (part: string): boolean => satisfies(completeVersion(version), part, options);
    const excluded = Array.from(alternative.matchAll(EXCLUSION), ([, bound = '']) => bound);
    const bounds = alternative
      .replace(EXCLUSION, '')
      .replaceAll(',', ' ')
      .replaceAll('=>', '>=')
      .replaceAll('=<', '<=');
    return fits(bounds) && !excluded.some(fits);
  });
}

export function findHighestFitting(versions: readonly string[], range: string): string | undefined {
  return versions
    .filter((version) => VERSION.test(version) && fitsRange(version, range))
    .sort((a, b) => compareLoose(completeVersion(b), completeVersion(a)))[0];
}

/** Makes `1.2` into `1.2.0`. */
function completeVersion(version: string): string {
  return version.replace(
    VERSION,
    (_, numbers: string, rest?: string) => `${numbers}.0.0`.split('.', 3).join('.') + (rest ?? ''),
  );
}

/** The version ranges of chart dependencies, such as `2.x.x`, `^1.4` and `>= 1.2, < 2`. */
import { compareText } from '../../util/collections';

interface ChartVersion {
  /** Those before the first wildcard. */
  readonly numbers: readonly number[];
  readonly prerelease: string | undefined;
}

const VERSION = /^v?([\dxX*]+(?:\.[\dxX*]+){0,2})(?:-([\w.-]+))?(?:\+[\w.-]+)?$/;
const CONSTRAINT = /([<>=!~^]*)\s*([^\s,<>=!~^]+)/g;

export function fitsRange(version: string, range: string): boolean {
  const parsed = parseVersion(version);
  if (!parsed || range.trim() === '') return range.trim() === '';
  const actual = { ...parsed, numbers: [...parsed.numbers, 0, 0, 0].slice(0, 3) };
  return range.split('||').some((alternative) => {
    const constraints = Array.from(
      alternative.replace(/(?<!\S)(\S+) +- +(?=\S)/g, '>=$1 <=').matchAll(CONSTRAINT),
      ([, operator = '', text = '']) => ({ operator, bound: parseVersion(text) }),
    );
    // Only a range that names a prerelease takes one.
    if (actual.prerelease !== undefined && constraints.every(({ bound }) => !bound?.prerelease)) return false;
    return (
      constraints.length > 0 && constraints.every(({ operator, bound }) => bound && meets(actual, operator, bound))
    );
  });
}

function parseVersion(text: string): ChartVersion | undefined {
  const [, parts, prerelease] = VERSION.exec(text) ?? [];
  const numbers = parts?.split('.').map(Number);
  const wildcard = numbers?.findIndex(Number.isNaN) ?? -1;
  return numbers && { numbers: wildcard === -1 ? numbers : numbers.slice(0, wildcard), prerelease };
}

function meets(actual: ChartVersion, operator: string, bound: ChartVersion): boolean {
  const order = compareVersions(actual, bound);
  const shares = (count: number): boolean => bound.numbers.slice(0, count).every((n, at) => n === actual.numbers[at]);
  if (operator === '^') return order >= 0 && shares(bound.numbers.findIndex((n) => n > 0) + 1 || 3);
  if (operator.startsWith('~')) return order >= 0 && shares(2);
  if (operator === '!=') return order !== 0;
  return order === 0 ? operator === '' || operator.includes('=') : operator.includes(order > 0 ? '>' : '<');
}

/** What the bound leaves open counts as equal. */
function compareVersions(actual: ChartVersion, { numbers, prerelease }: ChartVersion): number {
  const difference = numbers.map((n, at) => (actual.numbers[at] ?? 0) - n).find((each) => each !== 0);
  if (difference !== undefined || numbers.length < 3) return difference ?? 0;
  const sortable = (text = '~'): string => text.replace(/\d+/g, (digits) => digits.padStart(20, '0'));
  return compareText(sortable(actual.prerelease), sortable(prerelease));
}

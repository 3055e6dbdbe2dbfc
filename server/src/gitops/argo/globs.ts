/** The patterns of paths that Argo CD takes. */
import { unique } from '../../util/collections';

export interface GlobOptions {
  /** Whether `*` and `?` match a slash. Otherwise only `**` does. */
  readonly crossesFolders: boolean;
}

/** Matches one piece of a pattern: from the offsets in a path where the piece may start, to those where it may end. */
type GlobMatcher = (path: string, starts: readonly number[]) => number[];

const TOKEN = /\\.|\*\*\/|\*+|\[[^\]]+\]|\{[^{}]*\}|[^]/g;

/** Compiles a glob to a test that never backtracks, so that a pattern with many stars is still fast. */
export function compileGlob(pattern: string, options: GlobOptions): (path: string) => boolean {
  const match = compileSequence(pattern, options);
  return (path) => match(path, [0]).includes(path.length);
}

/** The folders at the start of a pattern that hold no wildcard. */
export function getFixedFolder(pattern: string): string {
  return pattern.replace(/[*?[{\\].*/s, '').replace(/\/?[^/]*$/, '');
}

function compileSequence(pattern: string, options: GlobOptions): GlobMatcher {
  const pieces = (pattern.match(TOKEN) ?? []).map((token) => compileToken(token, options));
  return (path, starts) => pieces.reduce((ends, piece) => piece(path, ends), [...starts]);
}

function compileToken(token: string, options: GlobOptions): GlobMatcher {
  const { crossesFolders } = options;
  if (token.length > 1 && token.startsWith('{')) {
    const choices = token
      .slice(1, -1)
      .split(',')
      .map((choice) => compileSequence(choice, options));
    return (path, starts) => unique(choices.flatMap((choice) => choice(path, starts)));
  }
  if (token === '**/') {
    const folders = compileSequence('*/', { crossesFolders: true });
    return crossesFolders ? folders : (path, starts) => unique([...starts, ...folders(path, starts)]);
  }
  if (token.startsWith('*')) return (path, starts) => skipAny(path, starts, crossesFolders || token.length > 1);
  const fits = token === '?' ? (each: string) => crossesFolders || each !== '/' : compileCharacter(token);
  return (path, starts) => starts.filter((at) => at < path.length && fits(path.charAt(at))).map((at) => at + 1);
}

function skipAny(path: string, starts: readonly number[], crossesFolders: boolean): number[] {
  const ends = new Set(starts);
  for (const at of ends) if (at < path.length && (crossesFolders || path[at] !== '/')) ends.add(at + 1);
  return [...ends];
}

function compileCharacter(token: string): (character: string) => boolean {
  const [, negation, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return (character) => character === token.at(-1);
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gs)];
  return (character) => ranges.some(([, low = '', high = low]) => low <= character && character <= high) === !negation;
}
